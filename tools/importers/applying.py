"""Carrying an import out."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from hive.common.errors import Invalid, Problem
from hive.common.jsontext import JSONObject
from hive.workspaces.batches import Batch, planned
from hive.workspaces.changes import require_role
from hive.workspaces.models import Membership, Role
from tools.grants import uses_of
from tools.importers.found import Progress, Source
from tools.importers.planning import Planner, Step
from tools.importers.sources import Reader
from tools.models import Tool
from tools.saving import reload_tool, requires_cases, stage_change, stage_new_tool, vet_change
from tools.secrets import set_secret
from tools.staging import Stage

BATCH = 100  # Tools a transaction, and between two reports of progress.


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
    outcome, missing = Outcome(), set[str]()
    for start in range(0, len(steps), BATCH):
        progress(start, len(steps))
        some = steps[start : start + BATCH]
        with planned(by, partial(_plan, some, _run_required_cases(some, by), source)) as (part, unset):
            # Only now, so that a tool which was skipped or unticked leaves no credential behind.
            for name in unset & secret_values.keys():
                with suppress(Invalid):  # A value that no secret can hold is reported as missing.
                    set_secret(name, {"value": secret_values[name]}, by=by)
                    unset.remove(name)
        for key, entries in vars(part).items():
            getattr(outcome, key).extend(entries)
        missing |= unset
    outcome.missing_secrets = sorted(missing)
    return outcome


def _run_required_cases(steps: list[Step], by: Membership) -> dict[str, str]:
    """What `vet_change` gave, by the tool's name. A step whose cases fail is skipped."""
    updates = {step.tool_id: step for step in steps if step.tool_id and not step.reason}
    vetted = {}
    for tool in Tool.objects.filter(pk__in=updates):
        step = updates[tool.pk]
        if requires_cases(tool, step.fields):
            try:
                vetted[tool.name] = vet_change(reload_tool(tool, step.revision), step.fields, by=by)
            except Problem as problem:
                step.skip(problem.message)
    return vetted


def _plan(steps: list[Step], vetted: dict[str, str], source: str, batch: Batch) -> tuple[Outcome, set[str]]:
    """Also returns the secrets that the saved tools use, and that are not set."""
    stage, outcome, used = Stage(batch), Outcome(), set()
    for step in steps:
        try:
            tool = _stage_step(stage, step, source, vetted.get(step.name, ""))
        except Problem as problem:
            outcome.skipped.append({"name": step.name, "reason": problem.message})
            continue
        existing = outcome.unchanged if tool.revision == step.revision else outcome.updated
        (existing if step.tool_id else outcome.created).append(tool.name)
        used |= {use.name for use in uses_of(tool.latest)}
    return outcome, used - stage.scope.secrets


def _stage_step(stage: Stage, step: Step, source: str, vetted: str) -> Tool:
    if step.reason:
        raise Problem(step.reason)
    if step.tool_id is None:
        return stage_new_tool(stage, step.fields, source=source, origin=step.origin)
    known = Tool(pk=step.tool_id, workspace_id=stage.by.workspace_id, name=step.name)
    tool = stage_change(stage, reload_tool(known, step.revision), step.fields, vetted=vetted)
    if tool.origin != step.origin:
        tool.origin = step.origin
        stage.save(tool)
    return tool
