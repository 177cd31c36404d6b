"""Takes a turn as far as it can go without waiting for a tool or a person. The rows say where it stands."""

import logging
from contextlib import suppress

from django.db import DatabaseError, InterfaceError
from django.db.models import F

from agents.access import Access, access_of_key_id, access_of_member
from agents.calls import caller_of, start_call
from agents.chat import live
from agents.chat.asking import ask
from agents.chat.dialects.base import Reply, RequestedCall
from agents.chat.history import author
from agents.chat.holding import Hold, HoldLost
from agents.chat.providers import choose_model
from agents.chat.uses import close_turn, collect_outcomes, open_uses, record
from agents.models import Step, ToolUse, Turn
from agents.models.chat import ENDED
from hive.common import jsontext
from hive.common.capacity import Capacity
from hive.common.errors import Problem
from hive.common.jsontext import JSON
from hive.common.validation import storable
from hive.workspaces.models import Role
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.execution.redaction import Redactor
from tools.execution.vault import vault_of
from tools.limits import MAX_CALLS_PER_TURN, MAX_NESTING
from tools.models import Execution, Source, Status

logger = logging.getLogger("hive.chat")

MAX_STEPS = 25
REPLY_SECONDS = 600
_places = Capacity(24)  # Of the background worker's threads. The rest stay free for sweeps and alerts.


def advance(turn_id: str) -> None:
    turns = Turn.objects.filter(pk=turn_id).select_related("conversation__agent")
    if not (turn := turns.filter(ended_at=None).first()):
        return
    hold, party = Hold(turn_id), (turn.conversation.agent_id,)
    if not _places.take(party):
        return
    try:
        if hold.take():
            with suppress(HoldLost):
                _work(turn, hold)
    finally:
        _places.release(party)
    if ended := turns.filter(status__in=ENDED).first():
        close_turn(ended)


def _work(turn: Turn, hold: Hold) -> None:
    try:
        while not (pending := _run_calls(turn, hold)):
            if not _take_step(turn, hold):
                return
    except (HoldLost, DatabaseError, InterfaceError):
        raise  # The hold lapses, and the sweep has the turn carry on.
    except (CallError, Problem) as error:
        blocked = error.metadata if error.code == "blocked_host" and isinstance(error, CallError) else {}
        hold.renew(status=Status.ERROR, error={"code": error.code, "message": error.message, **blocked})
    except Exception:
        logger.exception("A turn of a chat failed")
        failure = {"code": "internal_error", "message": "Hive failed to go on. Its log has the cause."}
        hold.renew(status=Status.ERROR, error=failure)
    else:
        hold.release()
        live.wake_when_changed(turn.pk, pending)
        if Execution.objects.pending().filter(pk__in=pending).count() < len(pending):
            live.enqueue(turn.pk)  # One ended before anyone was listening.


def _access(turn: Turn) -> Access:
    """Asked afresh at each step, so that a revoked key or a removed tool counts at once."""
    conversation = turn.conversation
    workspace_id = conversation.agent.workspace_id
    if conversation.user_id:
        access = access_of_member(workspace_id, conversation.agent_id, conversation.user_id)
    else:
        access = access_of_key_id(workspace_id, conversation.key_id)
    if access is None or access.caller.role == Role.VIEWER:
        raise CallError("not_allowed", "Whoever sent this message may no longer use the agent.")
    return access


def _run_calls(turn: Turn, hold: Hold) -> list[str]:
    """Starts those of the last step that have not started. Returns the ids of those that are pending."""
    for use in list(open_uses(turn.pk).filter(execution_id="")):
        access = _access(turn)
        caller = caller_of(
            access,
            Source.CHAT.value,
            conversation_id=turn.conversation.handle,
            message_id=turn.pk,
            context=turn.context,
        )
        hold.renew()
        # The key makes a repeat after a crash find the first execution.
        key = f"{turn.pk}:{use.pk}"
        with start_call(access, caller, use.name, use.arguments, waits=False, idempotency_key=key) as watch:
            record(use, watch.execution)
    pending = collect_outcomes(turn.pk)
    live.announce(turn.pk)
    return pending


def _take_step(turn: Turn, hold: Hold) -> bool:
    """Asks the model. Returns whether it made calls."""
    access = _access(turn)
    provider, model = choose_model(access.agent)
    turn.refresh_from_db(fields=["requests"])
    if turn.requests >= MAX_STEPS:
        raise CallError(
            "step_limit", f"The model took the limit of {MAX_STEPS} steps without giving an answer."
        )
    hold.renew(requests=F("requests") + 1)
    reply, deadline, redactor = Reply(), Deadline(REPLY_SECONDS), vault_of(access.snapshot).redactor
    index, shown = turn.steps.count(), -1

    def show_draft() -> None:
        nonlocal shown
        if shown != (shown := len(reply.text)):
            live.set_draft(turn.pk, index, _text(reply, redactor))

    try:
        with hold.kept(deadline, show_draft):
            ask(access, provider, model, turn.conversation_id, deadline, reply)
        if len(reply.calls) > MAX_CALLS_PER_TURN:
            raise CallError(
                "call_limit", f"The model made more than {MAX_CALLS_PER_TURN} calls at once. None ran."
            )
    except CallError:
        if any(reply.text) or reply.output_tokens:
            with hold.writing():
                _save_step(turn, author(provider.kind, model), reply, redactor)
        raise
    with hold.writing(**({} if reply.calls else {"status": Status.SUCCESS})):
        step = _save_step(turn, author(provider.kind, model), reply, redactor)
        ToolUse.objects.bulk_create(_use(call, step, access, redactor) for call in reply.calls)
    return bool(reply.calls)


def _text(reply: Reply, redactor: Redactor) -> str:
    return storable(redactor.text("".join(reply.text))).strip()


def _save_step(turn: Turn, model: str, reply: Reply, redactor: Redactor) -> Step:
    tokens = {name: getattr(reply, name) for name in ("input_tokens", "output_tokens")}
    counts = {name: count for name, count in tokens.items() if isinstance(count, int) and 0 <= count < 2**31}
    return Step.objects.create(
        turn=turn, model=model, text=_text(reply, redactor), reasoning=reply.reasoning, **counts
    )


def _use(call: RequestedCall, step: Step, access: Access, redactor: Redactor) -> ToolUse:
    name = storable(redactor.text(call.name))[:100]
    return ToolUse(
        step=step,
        call_id=storable(call.id)[:200],
        name=name,
        tool_name=name,
        arguments=redactor.value(_read_arguments("".join(call.arguments))),
        signature=call.signature,
        logged=access.agent.log_executions,
    )


def _read_arguments(text: str) -> JSON:
    """What cannot be read stays text, and the call's refusal tells the model why."""
    try:
        arguments = jsontext.loads(text.strip() or "{}")
    except ValueError:
        return text
    return text if jsontext.deeper_than(arguments, MAX_NESTING) else arguments
