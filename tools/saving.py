"""Creating, changing and deleting tools."""

from dataclasses import asdict

from django.utils import timezone

from hive.common import jsontext
from hive.common.errors import Conflict, Forbidden, Invalid, NotFound
from hive.common.jsontext import JSONObject
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from tools.chains import callers_of, pin_callees
from tools.definitions import (
    POLICY_FIELDS,
    VERSIONED,
    read_policy,
    read_tool,
    scope_of,
    standard_spelling,
    tool_fields,
)
from tools.grants import record_uses
from tools.kinds.base import Definition, Scope
from tools.models import Tool, ToolVersion, Visibility
from tools.permissions import private_to, require_edit


def save_tool(
    given: JSONObject,
    *,
    by: Membership,
    tool: Tool | None = None,
    based_on: ToolVersion | None = None,
    revision: int | None = None,
    source: str = "manual",
    origin: str = "",
    scope: Scope | None = None,
) -> Tool:
    """Create a tool, or replace the top-level fields of `tool` that `given` names.

    `based_on` is the version that the text was copied from, when that is not the tool's newest.
    `revision` is the one that the editor saw. `scope` saves looking it up for each of many tools.
    """
    require_role(by, Role.MEMBER, "save a tool")
    given = standard_spelling(given)
    with changing(by.workspace_id):
        if tool is None:
            definition, policy = read_tool(given, scope or scope_of(by))
            if Tool.objects.live(by.workspace_id).filter(name=definition.name).exists():
                raise Conflict(
                    f"A tool named {definition.name} already exists.", {"name": "is already taken."}
                )
            callees = pin_callees(definition, None, by)
            tool = Tool.objects.create(
                workspace_id=by.workspace_id,
                name=definition.name,
                author=by.user,
                source=source,
                origin=origin,
                **policy,
            )
            tool.current = add_version(definition, 1, tool, based_on, callees, by)
            tool.save(update_fields=["current"])
            audit(by, "tool.created", tool.name, private_to=private_to(tool))
            return tool
        return _update(_reload(tool, revision), given, by, based_on, scope)


def _reload(tool: Tool, revision: int | None = None) -> Tool:
    fresh = Tool.objects.live(tool.workspace_id).select_related("current").filter(pk=tool.pk).first()
    if fresh is None:
        raise NotFound(f"{tool.name} has been deleted.")
    if revision is not None and revision != fresh.revision:
        raise Conflict(
            f"Someone else saved {tool.name} while you were editing. Look at their change before you save."
        )
    return fresh


def _update(
    tool: Tool, given: JSONObject, by: Membership, based_on: ToolVersion | None, scope: Scope | None
) -> Tool:
    rules_only = given.keys() <= POLICY_FIELDS.keys()
    if not (tool.is_builtin and rules_only and by.is_admin):
        require_edit(by, tool)
    if given.get("name", tool.name) != tool.name:
        raise Invalid.field(
            "name", "cannot change, because agents call the tool by it. Duplicate the tool instead."
        )
    changes = []
    if rules_only:
        policy = read_policy(given)
    else:
        definition, policy = read_tool(tool_fields(tool) | given, scope or scope_of(by))
        pins = list(tool.latest.callees.all())
        keep = based_on.callees.all() if based_on else () if "config" in given else pins
        callees = pin_callees(definition, tool, by, keep)
        if _text(definition) != _text(tool.latest.definition) or set(callees) != set(pins):
            tool.current = add_version(
                definition, tool.latest.number + 1, tool, based_on or tool.latest, callees, by
            )
            changes.append(f"version {tool.latest.number}")
    if policy.get("visibility") == Visibility.PRIVATE and tool.author_id != by.user_id:
        raise Forbidden(f"Only its author can make {tool.name} private.")
    for key, value in policy.items():
        if getattr(tool, key) != value:
            setattr(tool, key, value)
            changes.append(f"{key} = {jsontext.dumps(value)}")
    if changes:
        tool.revision += 1
        tool.save()
        audit(by, "tool.changed", tool.name, "; ".join(changes), private_to=private_to(tool))
    return tool


def _text(definition: Definition) -> str:
    """Compared as text, because the order of parameters matters and 1 is not true."""
    return jsontext.dumps(asdict(definition) | {"timeout_seconds": float(definition.timeout_seconds)})


def add_version(
    definition: Definition,
    number: int,
    tool: Tool | None,
    base: ToolVersion | None,
    callees: list[ToolVersion],
    by: Membership,
) -> ToolVersion:
    writers = set(base.writers) if base else set()
    if base is None or (base.kind, base.config, base.auth) != (
        definition.kind,
        definition.config,
        definition.auth,
    ):
        writers.add(by.user_id)
    version = ToolVersion.objects.create(
        workspace_id=by.workspace_id,
        tool=tool,
        number=number,
        author=by.user,
        writers=sorted(writers),
        **asdict(definition),
    )
    version.callees.add(*callees)
    record_uses(version, base, by)
    return version


def find_version(tool: Tool, number: int | None) -> ToolVersion:
    if number is None:
        return tool.latest
    version = tool.versions.filter(number=number, number__gt=0).first()
    if version is None:
        raise NotFound(f"{tool.name} has no version {number}. Its newest is {tool.latest.number}.")
    return version


def restore_version(tool: Tool, number: int, *, by: Membership) -> Tool:
    """Save an old version again as the newest."""
    version = find_version(tool, number)
    old = tool_fields(tool, version)
    return save_tool({key: old[key] for key in VERSIONED}, by=by, tool=tool, based_on=version)


def duplicate_tool(tool: Tool, name: str, *, by: Membership) -> Tool:
    if tool.is_builtin:
        raise Forbidden(f"{tool.name} is built in, and cannot be duplicated.")
    return save_tool(tool_fields(tool) | {"name": name}, by=by, based_on=tool.latest)


def set_enabled(tool: Tool, enabled: bool, *, by: Membership) -> None:
    """The switch for everyone at once. An admin may use it on any tool, even a private one."""
    with changing(by.workspace_id):
        tool = _reload(tool)
        if not by.is_admin:
            require_edit(by, tool)
        tool.enabled, tool.revision = enabled, tool.revision + 1
        tool.save()
        audit(by, "tool.enabled" if enabled else "tool.disabled", tool.name, private_to=private_to(tool))


def delete_tool(tool: Tool, *, by: Membership) -> None:
    with changing(by.workspace_id):
        tool = _reload(tool)
        require_edit(by, tool)
        if callers := callers_of(tool, by):
            raise Conflict(f"{tool.name} is called by {', '.join(callers)}. Remove that call first.")
        tool.deleted_at = timezone.now()
        tool.save()
        audit(by, "tool.deleted", tool.name, private_to=private_to(tool))
