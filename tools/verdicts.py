"""Running a tool's saved cases, and judging each call."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.utils import timezone

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject, timestamp
from hive.common.progress import counted
from hive.workspaces.models import Membership
from tools.cases import OWN_FAILURES
from tools.execution.ending import cancel
from tools.models import Case, Execution, Status, Tool, ToolVersion
from tools.testing import run_test


@dataclass(frozen=True)
class Verdict:
    case: str
    passed: bool
    reason: str  # Why it failed.
    execution_id: str
    version: int
    latency_ms: int | None
    at: str


def run_and_end(
    version: ToolVersion, arguments: JSON, context: JSONObject | None, by: Membership
) -> Execution:
    """A test that nobody watches, so it does not wait for an approval."""
    execution = run_test(version, arguments, by=by, context=context)
    if not execution.ended:
        cancel(execution.id)
    return execution


def run_case(case: Case, version: ToolVersion, *, by: Membership) -> Verdict:
    execution = run_and_end(version, case.arguments, case.context, by)
    reason = next(_faults(case, execution), "")
    verdict = Verdict(
        case.name,
        not reason,
        reason,
        execution.id,
        version.number,
        execution.latency_ms,
        timestamp(timezone.now()),
    )
    if case.pk and version.number:
        Case.objects.filter(pk=case.pk).update(last_run=vars(verdict))
    return verdict


def run_cases(
    tool: Tool, version: ToolVersion, *, by: Membership, cases: list[Case] | None = None
) -> Iterator[Verdict]:
    """One at a time and in order, since a case may depend on what an earlier one wrote."""
    listed = list(tool.cases.all()) if cases is None else cases
    return (run_case(case, version, by=by) for case in counted(listed, f"Running the cases of {tool.name}"))


def _faults(case: Case, execution: Execution) -> Iterator[str]:
    error = f"{execution.error_code}: {execution.error_message[:300]}"
    if execution.status == Status.AWAITING_APPROVAL:
        yield "It needs approval, so only someone who could approve it can run its cases."
    elif not execution.ended:
        yield "It did not end in time."
    elif case.should_succeed and execution.error_code:
        yield f"It should succeed, but ended in {error}"
    elif not case.should_succeed and not execution.error_code:
        yield "It should fail, but succeeded."
    elif not case.should_succeed and execution.error_code not in (
        [case.error_code] if case.error_code else OWN_FAILURES
    ):
        yield f"It failed for another reason, {error}"
    yield from filter(None, (_check_fault(expression, execution.result) for expression in case.checks))
    if case.max_latency_ms and (execution.latency_ms or 0) > case.max_latency_ms:
        yield f"It took {execution.latency_ms:,} ms, and may take {case.max_latency_ms:,}."


def _check_fault(expression: str, result: JSON) -> str:
    import jmespath

    try:
        value = jmespath.search(expression, result)
    except (ValueError, TypeError, ArithmeticError, RecursionError) as error:
        return f"The check {expression} does not fit the result: {str(error)[:200]}"
    # As in JMESPath itself, 0 is true.
    is_false = value is None or value is False or value in ("", [], {})
    return f"The check {expression} gave {jsontext.dumps(value)}." if is_false else ""
