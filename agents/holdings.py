"""The agents, keys and model providers of a member who is leaving or losing rights."""

from collections.abc import Callable

from django.db.models import F, Q, QuerySet

from agents.models import Agent, AgentKey, Assignment, Provider
from agents.permissions import is_in_force, may_manage
from hive.common.errors import Conflict
from hive.workspaces.holdings import KEPT, Holding, demoted, steward
from hive.workspaces.members import members_of
from hive.workspaces.models import ROLE_RANK, Membership
from tools.grants import may_grant
from tools.models import Secret, Visibility
from tools.permissions import may_see, may_use


def _agents(member: Membership) -> QuerySet[Agent]:
    return Agent.objects.filter(workspace_id=member.workspace_id, owner_id=member.user_id)


def _working_keys(member: Membership) -> list[AgentKey]:
    keys = AgentKey.objects.filter(agent__workspace_id=member.workspace_id, maker_id=member.user_id)
    return [key for key in keys.select_related("agent") if may_manage(member, key.agent)]


def _assignments(member: Membership) -> QuerySet[Assignment]:
    theirs = Q(agent__owner_id=member.user_id) | Q(attached_by_id=member.user_id)
    rows = Assignment.objects.live().filter(theirs, agent__workspace_id=member.workspace_id)
    return rows.select_related("agent", "tool").defer("agent__system_prompt", "agent__params")


def _providers(member: Membership | None) -> set[Provider]:
    """Those whose key is sent on this member's authority."""
    if member is None:
        return set()
    secrets = Secret.objects.filter(workspace_id=member.workspace_id).defer("value")
    granted = [secret.name for secret in secrets if may_grant(member, secret)]
    return set(
        Provider.objects.filter(workspace_id=member.workspace_id, saved_by=member.user_id, secret__in=granted)
    )


def _roster(member: Membership, after: Membership | None) -> Callable[[int], Membership | None]:
    """The workspace's members by user id, with `after` in the place of `member`."""
    return ({other.user_id: other for other in members_of(member)} | {member.user_id: after}).get


def _labels(keys: list[AgentKey]) -> list[str]:
    return sorted(f"{key.agent.name}: {key.name or '…' + key.hint}" for key in keys)


def describe(member: Membership, role: str | None, by: Membership) -> list[Holding]:
    after = demoted(member, role)
    before_change, after_change = _roster(member, member), _roster(member, after)
    losing = {
        item.agent.name
        for item in _assignments(member)
        if may_see(by, item.tool)
        and is_in_force(item, item.agent, before_change)
        and not is_in_force(item, item.agent, after_change)
    }
    keys = _working_keys(member)
    kept = {key.pk for key in keys if after and may_manage(after, key.agent)}
    return [
        Holding(
            "agents",
            sorted(_agents(member).values_list("name", flat=True)),
            KEPT if after and after.can_write else "Only admins can manage these.",
        ),
        Holding("agents that use tools by their right", sorted(losing), "These lose those tools."),
        Holding(
            "keys that would stop",
            _labels([key for key in keys if key.pk not in kept]),
            "Every call with these is refused.",
        ),
        Holding(
            "keys",
            _labels([key for key in keys if key.pk in kept]),
            f"These keep working, with at most the role {role}.",
        ),
        Holding(
            "model providers that they set up",
            sorted(provider.name for provider in _providers(member) - _providers(after)),
            "Chats with these fail until an admin saves the provider again.",
        ),
    ]


def transfer(member: Membership, heir: Membership, by: Membership) -> None:
    """What worked goes on working, and no agent or key gains a tool."""
    keys = _working_keys(member)
    _transfer_assignments(member, heir, by)
    providers = Provider.objects.filter(pk__in=[provider.pk for provider in _providers(member)])
    providers.update(saved_by_id=steward(heir, by).user_id)
    _agents(member).update(owner_id=heir.user_id, revision=F("revision") + 1)
    for key in keys:
        was_theirs = key.agent.owner_id == member.user_id
        maker = heir if was_theirs or may_manage(heir, key.agent) else steward(heir, by)
        private = key.agent.assignments.live().filter(
            tool__visibility=Visibility.PRIVATE, tool__author_id=maker.user_id
        )
        if private.exists():
            raise Conflict(
                f"A key of {key.agent.name} would reach more as {maker.user.email} than it does now. "
                "Revoke that key first, or choose someone else."
            )
        key.maker_id = maker.user_id
        key.role = min(key.role, member.role, key=ROLE_RANK.__getitem__)
    AgentKey.objects.bulk_update(keys, ["maker", "role"], batch_size=500)


def _transfer_assignments(member: Membership, heir: Membership, by: Membership) -> None:
    roster = _roster(member, member)
    dormant, moved = [], []
    for item in _assignments(member):
        if not is_in_force(item, item.agent, roster):
            if item.agent.owner_id == member.user_id:
                dormant.append(item.pk)
        elif item.tool.visibility != Visibility.PRIVATE and (
            item.attached_by_id == member.user_id or not may_use(roster(item.attached_by_id), item.tool)
        ):
            heir_may = item.tool.author_id == member.user_id or may_use(heir, item.tool)
            item.attached_by_id = (heir if heir_may else steward(heir, by)).user_id
            moved.append(item)
    Assignment.objects.filter(pk__in=dormant).delete()
    Assignment.objects.bulk_update(moved, ["attached_by"], batch_size=500)
