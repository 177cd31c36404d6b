"""Invitations are links, so they work without email."""

from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone

from hive.common.errors import Conflict, Forbidden, Invalid, NotFound
from hive.common.ids import digest, new_token
from hive.workspaces import mail
from hive.workspaces.accounts import clean_email, new_user
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.members import check_can_give, members_of
from hive.workspaces.models import Invitation, Membership, Role, User

LIFETIME = timedelta(days=7)


class SentInvitation(NamedTuple):
    invitation: Invitation
    link: str
    mailed: bool


def open_invitations() -> QuerySet[Invitation]:
    unexpired = Invitation.objects.filter(expires_at__gt=timezone.now())
    return unexpired.select_related("sender__user", "sender__workspace").order_by("pk")


def invitations_of(by: Membership) -> QuerySet[Invitation]:
    require_role(by, Role.ADMIN, "manage invitations")
    return open_invitations().filter(sender__workspace_id=by.workspace_id)


def invite(email: str, role: str, *, by: Membership) -> SentInvitation:
    """Replaces any earlier invitation of the same address."""
    check_can_give(role, by)
    email = clean_email(email)
    token = new_token("invite")
    with changing(by.workspace_id):
        if members_of(by).filter(user__email=email).exists():
            raise Invalid.field("email", f"{email} is already a member.")
        Invitation.objects.filter(sender__workspace_id=by.workspace_id, email=email).delete()
        invitation = Invitation.objects.create(
            sender=by, email=email, role=role, digest=digest(token), expires_at=timezone.now() + LIFETIME
        )
        audit(by, "member.invited", email, f"As {role}.")
    link = settings.HIVE_URL + reverse("invitation_accept", args=[token])
    return SentInvitation(invitation, link, mail.send("invitation", email, invitation=invitation, link=link))


def revoke_invitation(invitation_id: int, *, by: Membership) -> None:
    with changing(by.workspace_id):
        invitation = invitations_of(by).filter(pk=invitation_id).first()
        if invitation is None:
            raise NotFound("There is no such invitation. It may have been used already.")
        invitation.delete()
        audit(by, "invitation.revoked", invitation.email)


def find_invitation(token: str) -> Invitation:
    invitation = open_invitations().filter(digest=digest(token)).first()
    if invitation is None:
        raise NotFound("This invitation has been used, has expired or was withdrawn. Ask for a new one.")
    return invitation


def accept_invitation(token: str, *, user: User | None = None, password: str | None = None) -> Membership:
    """Join as the signed-in `user`, or as a new one with `password`."""
    with changing(find_invitation(token).sender.workspace_id):
        invitation = find_invitation(token)
        if user is None:
            # Whoever sent the link has seen it too, so it never opens an account that exists.
            if User.objects.filter(email=invitation.email).exists():
                raise Conflict(
                    f"{invitation.email} already has an account. Sign in, then open this link again."
                )
            user = new_user(invitation.email, password)
        elif user.email != invitation.email:
            raise Forbidden(f"This invitation is for {invitation.email}. Sign out, then open it again.")
        member, _ = Membership.objects.get_or_create(
            workspace_id=invitation.sender.workspace_id, user=user, defaults={"role": invitation.role}
        )
        invitation.delete()
        audit(
            member,
            "member.joined",
            user.email,
            f"As {member.role}, invited by {invitation.sender.user.email}.",
        )
    return member
