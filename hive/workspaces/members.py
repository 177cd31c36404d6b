"""Who is in a workspace, and in which role."""

from django.db import transaction
from django.db.models import QuerySet

from hive.common.errors import Conflict, Invalid, NotFound
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.holdings import Holding, holders
from hive.workspaces.models import Invitation, Membership, Role


def members_of(by: Membership) -> QuerySet[Membership]:
    members = Membership.objects.filter(workspace_id=by.workspace_id)
    return members.select_related("user").order_by("user__email")


def find_member(member_id: int, *, by: Membership) -> Membership:
    member = members_of(by).filter(pk=member_id).first()
    if member is None:
        raise NotFound("There is no such member in this workspace.")
    return member


def roles_given_by(by: Membership) -> list[str]:
    return [role for role in Role.values if by.at_least(role)]


def check_can_give(role: str, by: Membership) -> None:
    if role not in Role.values:
        raise Invalid.field("role", f"A role is one of {', '.join(Role.values)}.")
    require_role(by, Role.ADMIN, "give someone a role")
    require_role(by, role, f"make someone {role}")


def check_can_manage(member: Membership, by: Membership) -> None:
    require_role(by, Role.ADMIN, "manage members")
    require_role(by, member.role, f"manage {member.user.email}")


def _check_change(member: Membership, role: str | None, by: Membership) -> None:
    if role is not None:
        check_can_give(role, by)
    if role is not None or member != by:  # Anyone may leave.
        check_can_manage(member, by)
    others = members_of(by).filter(role=Role.OWNER).exclude(pk=member.pk)
    if member.role == Role.OWNER and role != Role.OWNER and not others.exists():
        raise Conflict(f"{member.user.email} is the last owner. Make someone else an owner first.")


def is_demotion(member: Membership, role: str | None) -> bool:
    return role is None or (role != member.role and member.at_least(role))


def consequences(member: Membership, role: str | None, *, by: Membership) -> list[Holding]:
    """What it would break to give `member` this role or, with None, to remove them."""
    _check_change(member, role, by)
    if not is_demotion(member, role):
        return []
    effect = f"These act as {role} from their next call." if role else "These stop working."
    tokens = Holding("API tokens", sorted(member.tokens.values_list("name", flat=True)), effect, False)
    held = [holding for holder in holders for holding in holder.describe(member, role, by)]
    return [holding for holding in [*held, tokens] if holding.names]


def possible_heirs(member: Membership, *, by: Membership) -> QuerySet[Membership]:
    """A key acts as the person who holds it, so nobody hands one to someone above themselves."""
    if not by.is_admin:
        return Membership.objects.none()
    # Some admin must stay behind the grants that an admin gave.
    lowest = (Role.VIEWER, Role.MEMBER) if member == by else (Role.VIEWER,)
    return members_of(by).filter(role__in=roles_given_by(by)).exclude(role__in=lowest).exclude(pk=member.pk)


def _transfer(member: Membership, heir_id: int, by: Membership) -> None:
    require_role(by, Role.ADMIN, "transfer what a member holds")
    heir = possible_heirs(member, by=by).filter(pk=heir_id).first()
    if heir is None:
        lowest = Role.ADMIN if member == by else Role.MEMBER
        raise Invalid.field("transfer_to", f"Choose someone else whose role is from {lowest} to {by.role}.")
    for holder in reversed(holders):  # An app sees those below it as they were.
        holder.transfer(member, heir, by)
    audit(by, "member.transferred", member.user.email, f"What they held went to {heir.user.email}.")


def change_role(member_id: int, role: str | None, *, transfer_to: int | None = None, by: Membership) -> None:
    """The role None removes the member."""
    with changing(by.workspace_id):
        by = find_member(by.pk, by=by)  # Two owners may be demoting each other at once.
        member = find_member(member_id, by=by)
        _check_change(member, role, by)
        if transfer_to is not None:
            if not is_demotion(member, role):
                raise Invalid.field("transfer_to", "A transfer goes with a removal or a lower role.")
            _transfer(member, transfer_to, by)
        if role is None:
            audit(by, "member.removed", member.user.email, f"Their role was {member.role}.")
            member.delete()
        elif role != member.role:
            audit(by, "role.changed", member.user.email, f"From {member.role} to {role}.")
            member.role = role
            member.save(update_fields=["role"])
            still_valid = roles_given_by(member) if member.is_admin else []
            Invitation.objects.filter(sender=member).exclude(role__in=still_valid).delete()


def vouch(member_id: int, vouched: bool, *, by: Membership) -> None:
    """Say that a member's address is really theirs, which makes `user.verified` true in this workspace."""
    with changing(by.workspace_id):
        member = find_member(member_id, by=by)
        check_can_manage(member, by)
        if member.vouched_for != vouched:
            member.vouched_for = vouched
            member.save(update_fields=["vouched_for"])
            audit(by, "member.vouched" if vouched else "member.unvouched", member.user.email)


@transaction.atomic
def change_member(
    member_id: int,
    *,
    role: str | None = None,
    vouched_for: bool | None = None,
    transfer_to: int | None = None,
    by: Membership,
) -> None:
    """Whatever is None stays as it is."""
    if vouched_for is not None:
        vouch(member_id, vouched_for, by=by)
    change_role(member_id, role or find_member(member_id, by=by).role, transfer_to=transfer_to, by=by)
