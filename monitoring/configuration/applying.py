"""Makes a workspace agree with a configuration, all or nothing. It deletes no tool, agent or case."""

from django.db import transaction

from hive.common.errors import Invalid
from hive.common.jsontext import JSONObject
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role, Workspace
from monitoring.configuration.agent_placing import place_agents
from monitoring.configuration.document import about, read_document
from monitoring.configuration.exporting import Export
from monitoring.configuration.report import Report, changes_between, secret_notes, waiting_agents
from monitoring.configuration.tool_placing import ToolPlacer, api_fields, merged_cases
from tools.models import Tool
from tools.saving import vet_change
from tools.secrets import set_variable

Gated = dict[str, tuple[Tool, JSONObject]]  # Each tool as it is now and as the file has it, by name.


def apply_configuration(source: str | bytes, *, by: Membership, dry_run: bool = False) -> Report:
    """A dry run does the same work and rolls it back, so it meets the same refusals. It calls no tool."""
    require_role(by, Role.MEMBER, "apply a configuration")
    document = read_document(source)
    gated = _tools_that_require_cases(document, by)
    if gated and not dry_run:
        # Cases make real calls, and no worker can see into a transaction. So they run between two passes.
        for name in _apply(document, by, gated, dry_run=True)[1]:
            _run_cases(*gated[name], by)
    return _apply(document, by, gated, dry_run=dry_run)[0]


def _tools_that_require_cases(document: JSONObject, by: Membership) -> Gated:
    items = {item["name"]: item for item in document.get("tools", []) if item.get("require_passing_cases")}
    tools = Tool.objects.visible_to(by).filter(name__in=items).select_related("current")
    return {tool.name: (tool, items[tool.name]) for tool in tools}


def _run_cases(tool: Tool, item: JSONObject, by: Membership) -> None:
    with about(f"Tool {tool.name}"):
        if item.get("ungranted_secrets"):  # A draft in this member's name would be granted them.
            raise Invalid("Its cases must pass, and cannot run while it has ungranted_secrets.")
        vet_change(tool, api_fields(tool.name, item), by=by, cases=merged_cases(tool, item.get("cases", [])))


def _apply(document: JSONObject, by: Membership, gated: Gated, *, dry_run: bool) -> tuple[Report, list[str]]:
    """Also returns the tools whose cases must pass for this."""
    # The transaction holds up other writers, so what only reads stays out of it where it can.
    revision = Workspace.objects.filter(pk=by.workspace_id).values_list("revision", flat=True)
    seen, before = revision.get(), Export(by)
    with changing(by.workspace_id):
        if (started := revision.get()) != seen + 1:
            before = Export(by)
        for name, value in document.get("variables", {}).items():
            if before.variables.get(name.strip()) != value.strip():
                with about(f"Variable {name[:100]}"):
                    set_variable(name, value, by=by)
        placer = ToolPlacer(document, dict(before.tools), by)
        placer.place_all()
        place_agents(document.get("agents", []), before.agents, placer, by)
        notes = placer.notes
        after = before if revision.get() == started else Export(by)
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
