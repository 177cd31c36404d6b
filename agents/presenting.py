"""An agent as the API shows it."""

from django.db.models import Prefetch, QuerySet

from agents.models import Agent, Assignment
from agents.saving import SETTINGS
from hive.common.jsontext import JSONObject, timestamp
from hive.workspaces.models import Membership
from tools.models import File
from tools.permissions import may_see


def presentable(agents: QuerySet[Agent]) -> QuerySet[Agent]:
    """With all that `present_agent` reads."""
    assignments = (
        Assignment.objects.live()
        .select_related("tool__current", "pinned")
        .only(
            "agent",
            "max_calls_per_conversation",
            "tool__name",
            "tool__visibility",
            "tool__author",
            "tool__current__number",
            "pinned__number",
        )
        .order_by("tool__name")
    )
    return agents.select_related("owner").prefetch_related(
        Prefetch("assignments", assignments), Prefetch("files", File.objects.only("name").order_by("name"))
    )


def present_agent(agent: Agent, by: Membership) -> JSONObject:
    return {
        "id": agent.id,
        **{key: getattr(agent, key) for key in SETTINGS},
        "files": [file.name for file in agent.files.all()],
        "tools": [
            {
                "tool_id": item.tool.name,
                "version": item.version.number,
                "follow": item.pinned_id is None,
                "max_calls_per_conversation": item.max_calls_per_conversation,
            }
            for item in agent.assignments.all()
            if may_see(by, item.tool)
        ],
        "owner": agent.owner.email,
        "revision": agent.revision,
        "created_at": timestamp(agent.created_at),
    }
