"""Makes a workspace agree with a configuration, all or nothing. It deletes no item that the file lacks."""

from collections.abc import Callable
from functools import partial

from django.db import transaction

from hive.common.errors import Invalid
from hive.common.jsontext import JSONObject, dumps
from hive.workspaces.batches import Batch, planned
from hive.workspaces.changes import audit, require_role, revision_of
from hive.workspaces.models import Membership, Role
from monitoring.configuration.agent_placing import place_agents
from monitoring.configuration.document import about, read_document
from monitoring.configuration.exporting import Export
from monitoring.configuration.providers import place_providers
from monitoring.configuration.report import Report, changes_between, secret_notes, waiting_agents
from monitoring.configuration.rules import place_rules
from monitoring.configuration.tool_placing import ToolPlacer, api_fields, merged_cases
from tools.definitions import read_tool
from tools.kinds.base import Definition, Scope
from tools.models import Tool
from tools.saving import vet_change
from tools.secrets import set_variable
from tools.staging import Reader, Stage

Gated = dict[str, tuple[Tool, JSONObject]]  # Each tool as it is now and as the file has it, by name.


def apply_configuration(source: str | bytes, *, by: Membership, dry_run: bool = False) -> Report:
    """A dry run does the same work and rolls it back, so it meets the same refusals. It calls no tool."""
    require_role(by, Role.MEMBER, "apply a configuration")
    document = read_document(source)
    gated = _tools_that_require_cases(document, by)
    plan = partial(_plan, document, _remembering_reader())
    if gated and not dry_run:
        # Cases make real calls, so they run only once the whole file is known to be sound.
        for name in _apply(document, plan, by, gated, dry_run=True)[1]:
            _run_cases(*gated[name], by)
    return _apply(document, plan, by, gated, dry_run=dry_run)[0]


def _tools_that_require_cases(document: JSONObject, by: Membership) -> Gated:
    items = {item["name"]: item for item in document.get("tools", []) if item.get("require_passing_cases")}
    tools = Tool.objects.visible_to(by).filter(name__in=items).select_related("current")
    return {tool.name: (tool, items[tool.name]) for tool in tools}


def _run_cases(tool: Tool, item: JSONObject, by: Membership) -> None:
    with about(f"Tool {tool.name}"):
        if item.get("ungranted_secrets"):  # A draft in this member's name would be granted them.
            raise Invalid("Its cases must pass, and cannot run while it has ungranted_secrets.")
        vet_change(tool, api_fields(tool.name, item), by=by, cases=merged_cases(tool, item.get("cases", [])))


def _remembering_reader() -> Reader:
    """Checking a tool is most of the work, and a plan may be made more than once."""
    known: dict[tuple[Scope, str], tuple[Definition, JSONObject]] = {}

    def read(given: JSONObject, scope: Scope) -> tuple[Definition, JSONObject]:
        if (key := (scope, dumps(sorted(given.items())))) not in known:
            known[key] = read_tool(given, scope)
        return known[key]

    return read


def _plan(document: JSONObject, reader: Reader, batch: Batch) -> tuple[Export, ToolPlacer]:
    before = Export(batch.by)
    placer = ToolPlacer(document, dict(before.tools), Stage(batch, reader))
    placer.place_all()
    place_agents(document.get("agents", []), before.agents, placer)
    return before, placer


def _apply(
    document: JSONObject,
    plan: Callable[[Batch], tuple[Export, ToolPlacer]],
    by: Membership,
    gated: Gated,
    *,
    dry_run: bool,
) -> tuple[Report, list[str]]:
    """Also returns the tools whose cases must pass for this."""
    with planned(by, plan) as (before, placer):
        started = revision_of(by.workspace_id)
        for name, value in document.get("variables", {}).items():
            if before.variables.get(name.strip()) != value.strip():
                with about(f"Variable {name[:100]}"):
                    set_variable(name, value, by=by)
        notes = placer.notes + place_rules(document.get("alert_rules", []), before.rules, by)
        notes += place_providers(document.get("providers", []), before.providers, by)
        is_untouched = placer.stage.batch.is_empty and revision_of(by.workspace_id) == started
        after = before if is_untouched else Export(by)
        changes = changes_between(before, after, placer.created)
        notes += waiting_agents(placer.created) + secret_notes(document, placer.created, after, by)
        versioned = sorted(gated.keys() & {version.name for version in placer.created})
        if dry_run:
            notes += [
                f"Applying runs the cases of {name} first, and stops unless they pass." for name in versioned
            ]
        if dry_run or not changes:
            transaction.set_rollback(True)
        else:
            audit(by, "configuration.applied", f"{len(changes)} change(s)")
    return Report(changes, list(dict.fromkeys(notes)), dry_run), versioned
