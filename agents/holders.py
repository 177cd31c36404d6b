"""Which agents have a tool."""

from copy import copy

from django.db.models import QuerySet

from agents.models import Assignment
from agents.permissions import is_in_force
from hive.workspaces.snapshots import current_snapshot
from tools.models import Tool


def assignments_of(tool: Tool) -> QuerySet[Assignment]:
    return (
        tool.assignments.select_related("agent__owner", "pinned")
        .only("tool", "attached_by", "agent__name", "agent__owner__email", "pinned__number")
        .order_by("agent__name", "agent")
    )


def agents_losing(tool: Tool, visibility: str) -> list[str]:
    """The names of the agents that can call the tool now, and could not under that visibility."""
    member, changed = current_snapshot(tool.workspace_id).member, copy(tool)
    changed.visibility = visibility
    return [
        item.agent.name
        for item in assignments_of(tool)
        if is_in_force(item, item.agent, member)
        and not is_in_force(Assignment(tool=changed, attached_by_id=item.attached_by_id), item.agent, member)
    ]
