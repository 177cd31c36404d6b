"""Stages a file's agents."""

from collections import Counter, defaultdict

from agents.models import Agent
from agents.saving import stage_agent
from hive.common.errors import Conflict
from hive.common.jsontext import JSONObject, same
from hive.common.progress import counted
from monitoring.configuration.document import about
from monitoring.configuration.exporting import AGENT_DEFAULTS
from monitoring.configuration.tool_placing import ToolPlacer
from tools.models import File


def place_agents(items: list[JSONObject], present: dict[str, JSONObject], placer: ToolPlacer) -> None:
    """Agents are matched by name. Several of one name are matched in the order in which they were made."""
    by, namesakes = placer.stage.by, defaultdict(list)
    for agent in Agent.objects.filter(workspace_id=by.workspace_id).order_by("pk"):
        namesakes[agent.name].append(agent)
    for name, count in Counter(item["name"] for item in items).items():
        if count < len(namesakes[name]):
            raise Conflict(
                f"{len(namesakes[name])} agents here are named {name}. Rename them, to tell them apart."
            )
    files = set(File.objects.in_workspace(by.workspace_id).values_list("name", flat=True))
    for item in counted(items, "Checking agents"):
        name = item["name"]
        old = namesakes[name].pop(0) if namesakes[name] else None
        if old and same(item, present[old.pk]):
            continue
        with about(f"Agent {name}"):
            wanted = item.get("files", [])
            placer.notes += [
                f"The agent {name} reads {file}, which is not here. Upload it, and apply this again."
                for file in wanted
                if file not in files
            ]
            given = AGENT_DEFAULTS | item | {"files": [file for file in wanted if file in files]}
            given["tools"] = _changed_tools(item, old, placer)
            if old is None or _differs(given, present[old.pk]):
                stage_agent(placer.stage, given, old)


def _differs(given: JSONObject, present: JSONObject) -> bool:
    now: JSONObject = AGENT_DEFAULTS | {"files": []} | present | {"tools": []}
    return given | {"files": sorted(given["files"])} != now


def _changed_tools(item: JSONObject, agent: Agent | None, placer: ToolPlacer) -> list[JSONObject]:
    """Entries for `stage_agent` that leave the agent with just the file's tools, and other people's private ones."""
    assignments = agent.assignments.live().select_related("pinned") if agent else []
    names = {tool.pk: name for name, tool in placer.tools.items()} if assignments else {}
    held = {names[each.tool_id]: each for each in assignments if each.tool_id in names}
    entries = []
    for listed in item.get("tools", []):
        entry: JSONObject = {"follow": False, "max_calls_per_conversation": None} | (
            {"tool_id": listed} if isinstance(listed, str) else listed
        )
        old = held.pop(entry["tool_id"], None)
        pin = old.pinned if old else None
        if isinstance(entry.get("version"), str):
            entry["version"] = placer.pinned(
                entry["tool_id"], entry["version"], pin, f"The agent {item['name']}"
            ).number
        elif pin and not entry["follow"]:
            entry.setdefault("version", pin.number)
        now = old and {
            "tool_id": entry["tool_id"],
            "follow": pin is None,
            "max_calls_per_conversation": old.max_calls_per_conversation,
        }
        if not now or entry != now | ({"version": pin.number} if pin else {}):
            entries.append(entry)
    return entries + [{"tool_id": name, "enabled": False} for name in held]
