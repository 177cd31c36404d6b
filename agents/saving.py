"""Creating, changing and deleting agents, and the tools that they have."""

from collections.abc import Iterable

from agents.models import Agent, Assignment
from agents.permissions import find_agent, require_manage
from hive.common.errors import Conflict, Forbidden, Invalid
from hive.common.ids import new_id
from hive.common.jsontext import JSONObject, same
from hive.common.validation import check_fields, check_size, object_schema, text_schema
from hive.workspaces.batches import Batch, planned
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from tools.errors import CallError
from tools.execution import ending
from tools.limits import MAX_STATE_BYTES
from tools.models import Execution, File, Status, Tool, ToolVersion, Visibility
from tools.permissions import require_use
from tools.staging import Stage

_CAP = {"type": ["integer", "null"], "minimum": 1, "maximum": 1_000_000}
SETTINGS = {
    "name": text_schema(100, required=True),
    "model": text_schema(200),
    "system_prompt": text_schema(200_000),
    "params": {"type": "object"},
    "require_approval": {"type": "boolean"},
    "log_executions": {"type": "boolean"},
    "max_calls_per_message": _CAP,
    "list_tools_in_prompt": {"type": "boolean"},
    "tool_search": {"type": "boolean"},
}
ENTRY_SCHEMA = object_schema(
    {
        "tool_id": text_schema(64) | {"description": "The tool's name."},
        "version": {
            "anyOf": [{"type": "integer", "minimum": 1, "maximum": 2**31 - 1}, {"enum": ["latest", None]}]
        },
        "follow": {"type": "boolean"},
        "enabled": {"type": "boolean"},
        "max_calls_per_conversation": _CAP,
    },
    "tool_id",
)
AGENT_SCHEMA = object_schema(
    SETTINGS
    | {
        "files": {"type": "array", "items": text_schema(255), "maxItems": 10_000},
        "tools": {"type": "array", "items": ENTRY_SCHEMA, "maxItems": 10_000},
    }
)
# Replies add these. They are ignored on the way in, so that a reply can be sent back as it is.
REPLY_FIELDS = {
    "id": {"type": "string"},
    "owner": {"type": "string"},
    "revision": {
        "type": "integer",
        "description": "Send it with a PATCH to get 409 if someone else saved first.",
    },
    "created_at": {"type": "string"},
}


def save_agent(
    given: JSONObject, *, by: Membership, agent: Agent | None = None, revision: int | None = None
) -> Agent:
    """Create an agent, or change the fields that `given` names. `tools` is merged by `tool_id`."""
    with planned(by, lambda batch: stage_agent(Stage(batch), given, agent, revision)) as saved:
        return saved


def stage_agent(stage: Stage, given: JSONObject, agent: Agent | None, revision: int | None = None) -> Agent:
    by, action = stage.by, "agent.changed" if agent else "agent.created"
    require_role(by, Role.MEMBER, "save an agent")
    given = {key: value for key, value in given.items() if key not in REPLY_FIELDS}
    if isinstance(given.get("name"), str):
        given["name"] = given["name"].strip()
    check_size(given.get("params"), "params", MAX_STATE_BYTES)
    check_fields(given, AGENT_SCHEMA | ({} if agent else {"required": ["name"]}))
    if agent is None:
        agent = Agent(id=new_id("agent"), workspace_id=by.workspace_id, owner=by.user)
    else:
        agent = find_agent(agent.pk, by)
        require_manage(by, agent)
        if revision not in (None, agent.revision):
            raise Conflict(
                f"Someone else saved {agent.name} while you were editing. Look at their change first."
            )
    changes = [key for key in SETTINGS if key in given and not same(given[key], getattr(agent, key))]
    for key in changes:
        setattr(agent, key, given[key])
    if "files" in given and _set_files(stage.batch, agent, given["files"]):
        changes.append("files")
    changes += _merge_tools(stage, agent, given.get("tools", []))
    if changes:
        agent.revision += 1
        stage.batch.save(agent)
        stage.batch.audit(action, agent.name, ", ".join(changes)[:2000])
    return agent


def _set_files(batch: Batch, agent: Agent, names: list[str]) -> bool:
    found = dict(
        File.objects.filter(workspace_id=agent.workspace_id, name__in=names).values_list("name", "pk")
    )
    if missing := [name for name in names if name not in found]:
        raise Invalid.field("files", f"there is no file named {missing[0]}.")
    attachment, wanted = Agent.files.through, set(found.values())
    held = {link.file_id: link for link in attachment.objects.filter(agent=agent)}
    for file_id in held.keys() - wanted:
        batch.delete(held[file_id])
    for file_id in wanted - held.keys():
        batch.save(attachment(agent=agent, file_id=file_id))
    return wanted != held.keys()


def _merge_tools(stage: Stage, agent: Agent, entries: list[JSONObject]) -> list[str]:
    """Returns what changed, in words."""
    by, wanted = stage.by, {entry["tool_id"]: entry for entry in entries}
    tools = stage.named(wanted)
    held = {item.tool_id: item for item in agent.assignments.filter(tool__in=tools.values())}
    asked = {entry["version"] for entry in entries if isinstance(entry.get("version"), int | float)}
    stored = ToolVersion.objects.filter(number__in=asked, tool__in=tools.values())
    version_ids = {
        (tool_id, number): pk for tool_id, number, pk in stored.values_list("tool", "number", "pk")
    }
    version_ids |= {
        (tool.pk, new.number): new.pk for tool in tools.values() for new in stage.versions[tool.pk]
    }
    changes = []
    for name, entry in wanted.items():
        if (tool := tools.get(name)) is None:
            raise Invalid.field("tools", f"there is no tool named {name}.")
        label = "a private tool" if tool.visibility == Visibility.PRIVATE else name
        old = held.get(tool.pk)
        if not entry.get("enabled", True):
            if old:
                stage.batch.delete(old)
                changes.append(f"removed {label}")
            continue
        pin = _pin(entry, tool, old, version_ids)
        cap = entry.get("max_calls_per_conversation", old.max_calls_per_conversation if old else None)
        if old and (old.pinned_id, old.max_calls_per_conversation) == (pin, cap):
            continue
        if old is None or old.pinned_id != pin:
            require_use(by, tool)
            if tool.visibility == Visibility.PRIVATE and agent.owner_id != by.user_id:
                raise Forbidden(f"{name} is private, so only your own agents can have it.")
        item = old or Assignment(agent_id=agent.pk, tool_id=tool.pk, attached_by_id=by.user_id)
        item.pinned_id, item.max_calls_per_conversation = pin, cap
        stage.batch.save(item)
        changes.append(f"{'changed' if old else 'added'} {label}")
    return changes


def _pin(
    entry: JSONObject, tool: Tool, old: Assignment | None, version_ids: dict[tuple[int, int], int]
) -> int | None:
    version = entry.get("version")
    if entry.get("follow", old is not None and old.pinned_id is None and version is None):
        return None
    if version is None:
        return (old and old.pinned_id) or tool.current_id
    if version == "latest":
        return tool.current_id
    if (tool.pk, version) not in version_ids:
        raise Invalid.field("tools", f"{tool.name} has no version {version}.")
    return version_ids[tool.pk, version]


def upgrade_agents(
    tool: Tool, agents: Iterable[Agent], *, by: Membership, version: int | str = "latest"
) -> None:
    """Move several agents to one version of a tool, all or none."""
    with changing(by.workspace_id):
        for agent in agents:
            save_agent({"tools": [{"tool_id": tool.name, "version": version}]}, by=by, agent=agent)


def delete_agent(agent: Agent, *, by: Membership) -> None:
    require_manage(by, agent)
    waiting = Execution.objects.pending().filter(status=Status.AWAITING_APPROVAL, agent_id=agent.pk)
    with changing(by.workspace_id):
        audit(by, "agent.deleted", agent.name)
        agent.delete()
    for execution in list(waiting):
        ending.end(execution, CallError("cancelled", "The agent was deleted while the call waited."))


def pinned_versions(workspace_id: int) -> Iterable[int]:
    pins = Assignment.objects.live().filter(agent__workspace_id=workspace_id, pinned__isnull=False)
    return pins.values_list("pinned", flat=True).distinct()
