"""Tries a version on the calls that agents really made, before any agent depends on it."""

from typing import NamedTuple

from django.db.models import QuerySet

from hive.common import jsontext
from hive.common.errors import Forbidden, Invalid
from hive.workspaces.models import Membership
from tools.differences import Line, diff_lines
from tools.errors import CallError
from tools.execution.redaction import MARK
from tools.kinds.registry import kind_named
from tools.models import Execution, Source, Status, Tool, ToolVersion
from tools.schemas.arguments import Parameters
from tools.verdicts import run_and_end

RECENT_CALLS = 100
SAMPLE_SIZE = 10


class Refusal(NamedTuple):
    call: Execution
    reason: str


class Survey(NamedTuple):
    checked: int
    refusals: list[Refusal]
    sample: list[str]  # The ids of the newest calls with distinct arguments that could be run again.


class Rerun(NamedTuple):
    before: Execution
    after: Execution
    lines: list[Line]  # Empty when the outcome is the same.


def logged_calls(tool: Tool) -> QuerySet[Execution]:
    """Agents' calls that ran. One that was refused then says nothing about a change."""
    calls = Execution.objects.filter(tool_id=tool.pk, logged=True, latency_ms__isnull=False)
    return calls.exclude(source=Source.TEST).order_by("-id")


def survey(tool: Tool, version: ToolVersion) -> Survey:
    """Which recent calls the version's schema would refuse. Nothing is run."""
    parameters = Parameters(version.input_schema)
    calls = list(logged_calls(tool).defer("caller", "metadata", "detail", "result")[:RECENT_CALLS])
    refusals: list[Refusal] = []
    distinct: dict[str, str] = {}
    for call in calls:
        try:
            parameters.accept(call.arguments)
        except CallError as refusal:
            refusals.append(Refusal(call, refusal.message))
        else:
            sent = jsontext.dumps([call.arguments, call.context])
            if MARK not in sent and len(distinct) < SAMPLE_SIZE:  # The log lacks what was redacted.
                distinct.setdefault(sent, call.id)
    return Survey(len(calls), refusals, list(distinct.values()))


def rerun(call: Execution, version: ToolVersion, *, by: Membership, confirmed: bool = False) -> Rerun:
    if not confirmed and not kind_named(version.kind).hints(version.definition).read_only:
        raise Invalid(f"{version.name} may change things. Confirm that you want its calls to be made again.")
    again = run_and_end(version, call.arguments, call.context, by)
    if again.status == Status.AWAITING_APPROVAL:
        raise Forbidden(
            f"{version.name} needs approval, so only someone who could approve it can run its calls again."
        )
    before, after = (
        {"error": each.error_code, "message": each.error_message}
        if each.error_code
        else {"result": each.result}
        for each in (call, again)
    )
    return Rerun(call, again, [] if before == after else diff_lines(before, after))
