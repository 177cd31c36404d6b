"""What a person or a key does in a conversation. Each sees only their own."""

from django.db import IntegrityError, transaction
from django.db.models import QuerySet
from django.utils import timezone
from django.utils.text import Truncator

from agents.access import Access
from agents.calls import caller_of
from agents.chat import live
from agents.chat.providers import choose_model
from agents.chat.uses import close_turn
from agents.models import Conversation, Step, Turn
from hive.common.errors import Conflict, Forbidden, Invalid, NotFound
from hive.common.ids import digest, new_id
from hive.common.jsontext import JSON, JSONObject, dumps
from hive.common.validation import check_fields, text_schema
from hive.workspaces.models import Role
from tools.execution.vault import vault_of
from tools.models import Source, Status

MESSAGE_SCHEMA = text_schema(100_000, required=True)
STOPPED = {"code": "cancelled", "message": "The reply was stopped."}
BUSY = "The agent is still answering the last message. Wait for it, or stop it."


def _party(access: Access) -> JSONObject:
    key_id = access.caller.key_id
    return {
        "agent_id": access.agent.pk,
        "key_id": key_id,
        "user_id": None if key_id else access.caller.user_id,
    }


def conversations_of(access: Access) -> QuerySet[Conversation]:
    return Conversation.objects.filter(**_party(access))


def find_conversation(access: Access, handle: str) -> Conversation:
    if conversation := conversations_of(access).filter(handle=handle).first():
        return conversation
    raise NotFound(f"You have no conversation with the id {handle[:100]}.")


def find_turn(access: Access, turn_id: str) -> Turn:
    party = {f"conversation__{name}": value for name, value in _party(access).items()}
    if turn := Turn.objects.filter(pk=turn_id, **party).select_related("conversation").first():
        return turn
    raise NotFound(f"You have no message with the id {turn_id[:100]}.")


def _check_ready(access: Access) -> None:
    if access.caller.role == Role.VIEWER:
        raise Forbidden(
            f"Only the owner of {access.agent.name}, an admin, or a key above the role viewer can chat with it."
        )
    choose_model(access.agent)


def send_message(
    access: Access,
    text: str,
    *,
    conversation_id: JSON = None,
    context: JSON = None,
    idempotency_key: str = "",
) -> Turn:
    """An id that is new, or none, starts a conversation."""
    _check_ready(access)
    check_fields(text.strip(), MESSAGE_SCHEMA, "message")
    handle = caller_of(
        access, Source.CHAT.value, conversation_id=conversation_id, context=context
    ).conversation_id
    # A secret that someone pastes is neither kept nor sent to the provider.
    redactor = vault_of(access.snapshot).redactor
    text, context = redactor.text(text.strip().replace("\r\n", "\n")), redactor.value(context)
    repeat_key = idempotency_key and digest(dumps([_party(access), idempotency_key]))
    fresh = new_id("conv")
    try:
        with transaction.atomic():
            defaults = {"id": fresh, "title": Truncator(" ".join(text[:500].split())).chars(100)}
            conversation, _ = Conversation.objects.get_or_create(
                defaults, handle=handle or fresh, **_party(access)
            )
            conversation.save(update_fields=["updated_at"])
            turn = conversation.turns.create(
                id=new_id("msg"), text=text, context=context, repeat_key=repeat_key, held_until=timezone.now()
            )
    except IntegrityError:
        first = Turn.objects.filter(repeat_key=repeat_key).first() if repeat_key else None
        if first is None:
            raise Conflict(BUSY) from None
        if first.text != text or handle not in ("", first.conversation.handle):
            raise Conflict(
                f"This Idempotency-Key was already used for a different message, {first.pk}."
            ) from None
        return first
    live.enqueue(turn.pk)
    return turn


def stop_turn(turn: Turn) -> None:
    """Keeps what the model has written so far, and cancels the calls that have not ended."""
    with transaction.atomic():
        running = Turn.objects.filter(pk=turn.pk, status=Status.RUNNING)
        if not running.update(status=Status.ERROR, error=STOPPED, held_until=timezone.now()):
            return
        if text := live.draft(turn.pk, turn.steps.count()):
            Step.objects.create(turn=turn, text=text)
    close_turn(turn)


def resume_turn(access: Access, turn: Turn, context: JSON = None) -> None:
    """Asks the model again after a failure or the step limit. Calls that were made keep their results."""
    _check_ready(access)
    caller_of(access, Source.CHAT.value, context=context)
    if turn.conversation.turns.filter(pk__gt=turn.pk).exists():
        raise Invalid("Only the last message of a conversation can be tried again.")
    failed = Turn.objects.filter(pk=turn.pk, status=Status.ERROR, ended_at__isnull=False)
    afresh = {"error": None, "ended_at": None, "requests": 0, "worker": "", "held_until": timezone.now()}
    try:
        with transaction.atomic():
            if failed.update(
                status=Status.RUNNING, context=vault_of(access.snapshot).redactor.value(context), **afresh
            ):
                # The unfinished answer goes. Its tokens were spent, so the step stays.
                turn.steps.filter(uses=None).update(text="")
    except IntegrityError:
        raise Conflict(BUSY) from None
    live.enqueue(turn.pk)


def stop_conversation(conversation: Conversation) -> None:
    if turn := conversation.turns.filter(ended_at=None).first():
        stop_turn(turn)


def delete_conversation(conversation: Conversation) -> None:
    stop_conversation(conversation)
    conversation.delete()
