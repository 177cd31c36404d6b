"""Creating, changing and deleting tools."""

from collections.abc import Collection, Iterable

from django.db import connection
from django.utils import timezone

from hive.common import jsontext
from hive.common.errors import Conflict, Forbidden, Invalid, NotFound
from hive.common.ids import digest
from hive.common.jsontext import JSONObject
from hive.workspaces.batches import Batch, planned
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role
from tools.cases import read_case
from tools.chains import callers_of, pin_callees
from tools.definitions import (
    POLICY_FIELDS,
    VERSIONED,
    read_policy,
    standard_spelling,
    tool_fields,
)
from tools.kinds.base import Definition
from tools.models import Case, Tool, ToolVersion, Visibility
from tools.permissions import private_to, require_edit
from tools.staging import Stage
from tools.verdicts import run_cases
from tools.versions import definition_text, draft_version, is_same


def save_tool(
    given: JSONObject,
    *,
    by: Membership,
    tool: Tool | None = None,
    based_on: ToolVersion | None = None,
    revision: int | None = None,
    source: str = "manual",
    origin: str = "",
    vetted: str = "",
) -> Tool:
    """Create a tool, or replace the top-level fields of `tool` that `given` names.

    `based_on` is the version that the text was copied from, when that is not the tool's newest.
    `revision` is the one that the editor saw.
    `vetted` is from `vet_change`, which a caller that holds a transaction must call before it opens that.
    """
    require_role(by, Role.MEMBER, "save a tool")
    if tool and not connection.in_atomic_block:
        vetted = vetted or vet_change(reload_tool(tool, revision), given, by=by, based_on=based_on)

    def plan(batch: Batch) -> Tool:
        if tool is None:
            return stage_new_tool(Stage(batch), given, based_on=based_on, source=source, origin=origin)
        return stage_change(
            Stage(batch), reload_tool(tool, revision), given, based_on=based_on, vetted=vetted
        )

    with planned(by, plan) as saved:
        return reload_tool(saved)


def stage_new_tool(
    stage: Stage,
    given: JSONObject,
    *,
    based_on: ToolVersion | None = None,
    pins: Iterable[ToolVersion] = (),
    withheld: Collection[str] = (),
    source: str = "manual",
    origin: str = "",
) -> Tool:
    """`pins` are the versions that it is to call, when those need not be the newest."""
    by = stage.by
    definition, policy = stage.read(given)
    if stage.is_taken(definition.name):
        raise Conflict(f"A tool named {definition.name} already exists.", {"name": "is already taken."})
    callees = pin_callees(definition, None, stage, pins)
    tool = stage.save(
        Tool(
            workspace_id=by.workspace_id,
            name=definition.name,
            author=by.user,
            source=source,
            origin=origin,
            **policy,
        )
    )
    tool.current = stage.add_version(definition, 1, tool, based_on, callees, withheld)
    stage.batch.audit("tool.created", tool.name, private_to=private_to(tool))
    return tool


def reload_tool(tool: Tool, revision: int | None = None) -> Tool:
    fresh = Tool.objects.live(tool.workspace_id).select_related("current").filter(pk=tool.pk).first()
    if fresh is None:
        raise NotFound(f"{tool.name} has been deleted.")
    if revision is not None and revision != fresh.revision:
        raise Conflict(
            f"Someone else saved {tool.name} while you were editing. Look at their change before you save."
        )
    return fresh


def _read_change(
    stage: Stage,
    tool: Tool,
    given: JSONObject,
    based_on: ToolVersion | None,
    pins: list[ToolVersion] | None = None,
) -> tuple[Definition, JSONObject, list[ToolVersion]]:
    definition, policy = stage.read(tool_fields(tool) | given)
    if pins is None:
        pins = stage.callees_of(based_on or tool.latest) if based_on or "config" not in given else []
    return definition, policy, pin_callees(definition, tool, stage, pins)


def requires_cases(tool: Tool, given: JSONObject) -> bool:
    return given.get("require_passing_cases", tool.require_passing_cases) is True


def vet_change(
    tool: Tool,
    given: JSONObject,
    *,
    by: Membership,
    based_on: ToolVersion | None = None,
    cases: list[JSONObject] | None = None,
) -> str:
    """Run the cases on a new version, if the tool requires that, and raise Invalid unless all pass.

    Returns `vetted` for `save_tool`. `cases` stand in for the saved ones when they are about to replace them.
    No worker can see into a transaction, so never call it in one.
    """
    given = standard_spelling(given)
    if not requires_cases(tool, given) or given.keys() <= POLICY_FIELDS.keys():
        return ""
    require_edit(by, tool)
    stage = Stage(Batch(by))
    definition, _, callees = _read_change(stage, tool, given, based_on)
    required = list(tool.cases.all()) if cases is None else [Case(**read_case(each)) for each in cases]
    if required and not is_same(tool.latest, definition, callees, stage):
        version = draft_version(definition, tool, based_on or tool.latest, callees, stage)
        verdicts = list(run_cases(tool, version, by=by, cases=required))
        if failed := [f"“{verdict.case}”: {verdict.reason}" for verdict in verdicts if not verdict.passed]:
            summary = f"{tool.name} was not saved, because {len(failed)} of its {len(verdicts)} cases failed."
            raise Invalid("\n".join([summary, *failed[:10]]))
    return digest(definition_text(definition))


def stage_change(
    stage: Stage,
    tool: Tool,
    given: JSONObject,
    *,
    based_on: ToolVersion | None = None,
    pins: list[ToolVersion] | None = None,
    withheld: Collection[str] = (),
    vetted: str = "",
) -> Tool:
    """Changes `tool` in place, unless it refuses. The tool must have been read for this stage."""
    by, given = stage.by, standard_spelling(given)
    rules_only = given.keys() <= POLICY_FIELDS.keys()
    if not (tool.is_builtin and rules_only and by.is_admin):
        require_edit(by, tool)
    if given.get("name", tool.name) != tool.name:
        raise Invalid.field(
            "name", "cannot change, because agents call the tool by it. Duplicate the tool instead."
        )
    if given.get("visibility") == Visibility.PRIVATE and tool.author_id != by.user_id:
        raise Forbidden(f"Only its author can make {tool.name} private.")
    held_off = _is_held_off(tool, given.get("enabled", tool.enabled), by)
    changes = []
    if rules_only:
        policy = read_policy(given)
    else:
        definition, policy, callees = _read_change(stage, tool, given, based_on, pins)
        if not is_same(tool.latest, definition, callees, stage):
            is_vetted = vetted == digest(definition_text(definition))
            if requires_cases(tool, given) and not is_vetted and tool.cases.exists():
                raise Conflict(
                    f"The cases of {tool.name} must pass first, and were not run on this change. Save it again."
                )
            number, base = tool.latest.number + 1, based_on or tool.latest
            tool.current = stage.add_version(definition, number, tool, base, callees, withheld)
            changes.append(f"version {number}")
    tool.held_off = held_off
    for key, value in policy.items():
        if getattr(tool, key) != value:
            setattr(tool, key, value)
            changes.append(f"{key} = {jsontext.dumps(value)}")
    if changes:
        tool.revision += 1
        stage.save(tool)
        stage.batch.audit("tool.changed", tool.name, "; ".join(changes), private_to=private_to(tool))
    return tool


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
        tool = reload_tool(tool)
        if not by.is_admin:
            require_edit(by, tool)
        # An admin's switch holds even on a tool that its author had already switched off.
        tool.held_off = _is_held_off(tool, enabled, by) or (by.is_admin and not enabled)
        tool.enabled, tool.revision = enabled, tool.revision + 1
        tool.save()
        audit(by, "tool.enabled" if enabled else "tool.disabled", tool.name, private_to=private_to(tool))


def _is_held_off(tool: Tool, enabled: bool, by: Membership) -> bool:
    """Whether only an admin can switch the tool on, once `by` has set its switch to `enabled`."""
    if enabled == tool.enabled:
        return tool.held_off
    if tool.held_off and not by.is_admin:
        raise Forbidden(f"An admin switched {tool.name} off, so only an admin or an owner can switch it on.")
    return not enabled and by.is_admin


def delete_tool(tool: Tool, *, by: Membership) -> None:
    with changing(by.workspace_id):
        tool = reload_tool(tool)
        require_edit(by, tool)
        if callers := callers_of(tool, by):
            raise Conflict(f"{tool.name} is called by {', '.join(callers)}. Remove that call first.")
        tool.deleted_at = timezone.now()
        tool.save()
        audit(by, "tool.deleted", tool.name, private_to=private_to(tool))
