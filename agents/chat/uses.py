"""Keeps the calls that a model asked for in step with their executions."""

from django.db.models import QuerySet
from django.utils import timezone

from agents.chat import live
from agents.models import Conversation, Step, ToolUse, Turn
from agents.models.chat import ENDED
from agents.results import media_of
from hive.common import jsontext
from hive.common.lanes import writer
from hive.common.validation import storable
from tools.execution import ending, outcomes
from tools.models import Execution, Status

MAX_PREVIEW = 4000


def open_uses(turn_id: str) -> QuerySet[ToolUse]:
    return ToolUse.objects.filter(step__turn=turn_id).exclude(status__in=ENDED)


def record(use: ToolUse, execution: Execution) -> None:
    fields = ("tool_name", "status", "logged", "latency_ms", "error_code", "error_message", "result")
    changes = {name: getattr(execution, name) for name in fields}
    if execution.status == Status.SUCCESS:
        changes["preview"] = _preview(execution)
    with writer.transaction():
        ToolUse.objects.filter(pk=use.pk).update(execution_id=execution.id, erased=False, **changes)
    ending.mark_delivered(execution)


def _preview(execution: Execution) -> str:
    if media := media_of(execution):
        return storable(f"A file of the type {media['content_type'][:100]}.")
    text = execution.result if isinstance(execution.result, str) else jsontext.pretty(execution.result)
    return storable(outcomes.shorten(text, MAX_PREVIEW))


def collect_outcomes(turn_id: str) -> list[str]:
    """Returns the ids of the executions that are still pending."""
    uses = {use.execution_id: use for use in open_uses(turn_id).exclude(execution_id="").only("execution_id")}
    pending = list(Execution.objects.pending().filter(pk__in=uses).values_list("pk", flat=True))
    for execution_id in uses.keys() - set(pending):
        live.forget(turn_id, execution_id)
        use = uses[execution_id]
        if execution := Execution.objects.filter(pk=execution_id).first():
            record(use, execution)
        else:
            _give_up(
                ToolUse.objects.filter(pk=use.pk),
                "interrupted",
                f"The log no longer has the call. {ending.OUTCOME_UNKNOWN}",
            )
    return pending


def _give_up(uses: QuerySet[ToolUse], code: str, message: str) -> None:
    with writer.transaction():
        uses.update(status=Status.ERROR, error_code=code, error_message=message)


def close_turn(turn: Turn) -> None:
    """Once its status is final: ends its calls, and erases what is not to be kept. Safe to repeat."""
    agent = turn.conversation.agent
    # By message, to find a call too whose worker died before it could note the id.
    calls = Execution.objects.pending().filter(agent_id=agent.pk, message_id=turn.pk, parent_id="")
    for execution_id in list(calls.values_list("pk", flat=True)):
        ending.cancel(execution_id)
    collect_outcomes(turn.pk)
    _give_up(open_uses(turn.pk), "cancelled", "The turn ended before this call started.")
    with writer.transaction():
        now = timezone.now()
        changes = {"ended_at": now} | ({} if agent.log_executions else {"context": None})
        if not Turn.objects.filter(pk=turn.pk, status__in=ENDED).update(**changes):
            return
        unlogged = ToolUse.objects.filter(step__turn=turn.pk, logged=False)
        unlogged.exclude(error_code="").update(error_message=outcomes.NOT_LOGGED)
        if unlogged.update(erased=True, arguments=None, result=None, preview="") or not agent.log_executions:
            Step.objects.filter(turn=turn.pk).update(reasoning=None)
        Conversation.objects.filter(pk=turn.conversation_id).update(updated_at=now)
    live.announce(turn.pk)
