"""Who may do what with an agent. Everyone in a workspace sees all of its agents."""

from collections.abc import Callable

from agents.models import Agent, Assignment
from hive.common.errors import Forbidden, NotFound
from hive.workspaces.models import Membership
from tools.models import Visibility
from tools.permissions import may_use


def find_agent(agent_id: str, by: Membership) -> Agent:
    agent = Agent.objects.select_related("owner").filter(workspace_id=by.workspace_id, pk=agent_id).first()
    if agent is None:
        raise NotFound(f"There is no agent with the id {agent_id[:100]}.")
    return agent


def may_manage(member: Membership, agent: Agent) -> bool:
    return member.can_write and (member.is_admin or agent.owner_id == member.user_id)


def require_manage(by: Membership, agent: Agent) -> None:
    if not may_manage(by, agent):
        raise Forbidden(f"Only the owner of {agent.name} or an admin can do that.")


def is_in_force(assignment: Assignment, agent: Agent, member: Callable[[int], Membership | None]) -> bool:
    """An agent keeps a tool while its owner, or whoever ticked the tool for it, may use that tool."""
    tool = assignment.tool
    if may_use(member(agent.owner_id), tool):
        return True
    return tool.visibility != Visibility.PRIVATE and may_use(member(assignment.attached_by_id), tool)
