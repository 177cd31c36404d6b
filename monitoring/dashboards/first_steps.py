"""How far a newcomer has come on the way to an agent's first call."""

from typing import Any

from agents.models import Assignment
from hive.workspaces.models import Membership
from monitoring.directory import Directory
from monitoring.figures.reading import read, rollups
from monitoring.figures.tiers import ALL_TIME
from tools.models import Execution, Source, Tool
from tools.permissions import may_use


def was_ever_called(member: Membership, directory: Directory) -> bool:
    called = read(rollups(member.workspace_id, ALL_TIME, agent_id=""), "tool_id")
    return any(tool_id in directory for (tool_id,) in called)


def first_steps(member: Membership) -> dict[str, Any]:
    tool = Tool.objects.visible_to(member).exclude(source="builtin").order_by("-pk").first()
    given = Assignment.objects.live().filter(tool__in=Tool.objects.visible_to(member)).order_by("-pk")
    return {
        "tool": tool,
        "may_test": tool and may_use(member, tool),
        "tested": Execution.objects.visible_to(member).filter(source=Source.TEST).exists(),
        "agent_id": given.values_list("agent_id", flat=True).first(),
    }
