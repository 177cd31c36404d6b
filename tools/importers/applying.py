"""Carrying an import out."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from hive.common.errors import Invalid, Problem
from hive.common.jsontext import JSONObject
from hive.workspaces.changes import changing, require_role
from hive.workspaces.models import Membership, Role
from tools.definitions import scope_of
from tools.grants import uses_of
from tools.importers.found import Progress, Source
from tools.importers.planning import Planner, Step
from tools.importers.sources import Reader
from tools.kinds.base import Scope
from tools.models import Tool
from tools.saving import save_tool
from tools.secrets import set_secret

BATCH = 20  # Tools a transaction. Calls wait for SQLite's write lock while one is open.


@dataclass
class Outcome:
    created: list[str] = field(default_factory=list)
    updated: list[str] = field(default_factory=list)
    unchanged: list[str] = field(default_factory=list)
    skipped: list[JSONObject] = field(default_factory=list)
    missing_secrets: list[str] = field(default_factory=list)


def _unwatched(done: int, total: int) -> None:
    """Progress that nobody is shown."""


def import_tools(source: Source, *, by: Membership) -> Outcome:
    """Everything that the source offers, with no preview."""
    require_role(by, Role.MEMBER, "import tools")
    reader = Reader(source, by, _unwatched)
    found = reader.read()
    return apply_steps(Planner(found, by).steps(), found.source, reader.secrets.values, _unwatched, by=by)


def apply_steps(
    steps: list[Step], source: str, secret_values: Mapping[str, str], progress: Progress, *, by: Membership
) -> Outcome:
    """A tool that cannot be saved is skipped with the reason, and the rest go on."""
    require_role(by, Role.MEMBER, "import tools")
    outcome, scope = Outcome(), scope_of(by)
    used: set[str] = set()
    stored = set(scope.secrets)
    # These are saved outside a transaction, because their cases must run first.
    gated = set(
        Tool.objects.live(by.workspace_id).filter(require_passing_cases=True).values_list("pk", flat=True)
    )
    for step in steps:
        if step.tool_id in gated and (tool := _apply(step, source, scope, outcome, by)):
            used |= {use.name for use in uses_of(tool.latest)}
    for start in range(0, len(steps), BATCH):
        progress(start, len(steps))
        with changing(by.workspace_id):
            for step in steps[start : start + BATCH]:
                if step.tool_id not in gated and (tool := _apply(step, source, scope, outcome, by)):
                    used |= {use.name for use in uses_of(tool.latest)}
            # Only now, so that a tool which was skipped or unticked leaves no credential behind.
            for name in (used & secret_values.keys()) - stored:
                with suppress(Invalid):  # A value that no secret can hold is reported as missing.
                    set_secret(name, {"value": secret_values[name]}, by=by)
                    stored.add(name)
    outcome.missing_secrets = sorted(used - stored)
    return outcome


def _apply(step: Step, source: str, scope: Scope, outcome: Outcome, by: Membership) -> Tool | None:
    try:
        if step.reason:
            raise Problem(step.reason)
        if step.tool_id is None:
            tool = save_tool(step.fields, by=by, source=source, origin=step.origin, scope=scope)
            outcome.created.append(tool.name)
            return tool
        tool = save_tool(
            step.fields, by=by, tool=Tool.objects.get(pk=step.tool_id), revision=step.revision, scope=scope
        )
    except Problem as problem:
        outcome.skipped.append({"name": step.name, "reason": problem.message})
        return None
    if tool.origin != step.origin:
        Tool.objects.filter(pk=tool.pk).update(origin=step.origin)
    (outcome.unchanged if tool.revision == step.revision else outcome.updated).append(tool.name)
    return tool
