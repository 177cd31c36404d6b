"""The chat's loop, with an agent's key."""

from collections.abc import Iterator
from os.path import commonprefix

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query, Router

from agents.api.auth import AgentKeyAuth, AgentRequest
from agents.api.calls import CALLER_FIELDS
from agents.chat.conversations import MESSAGE_SCHEMA, find_turn, send_message, stop_turn
from agents.chat.following import Card, TurnState, follow
from agents.models import ToolUse, Turn
from hive.common.api import documented, header, json_body, json_response
from hive.common.errors import NotFound
from hive.common.events import HEARTBEAT, event, event_stream
from hive.common.jsontext import JSONObject, timestamp
from hive.common.validation import object_schema
from tools.limits import MAX_CALL_SECONDS
from tools.models import Status

router = Router(auth=AgentKeyAuth(), tags=["Chat, with an agent's key"])

SEND_SCHEMA = object_schema(
    {
        "message": MESSAGE_SCHEMA,
        "conversation_id": CALLER_FIELDS["conversation_id"],
        "context": CALLER_FIELDS["context"],
        "wait": {"type": "boolean", "default": True},
    },
    "message",
)
TURN_SCHEMA = object_schema(
    {
        "id": {"type": "string"},
        "conversation_id": {"type": "string"},
        "status": {"enum": ["running", "awaiting_approval", "success", "error"]},
        "text": {"type": "string", "description": "The answer, or as much of it as there is."},
        "calls": {"type": "array", "items": {"type": "object"}},
        "usage": {"type": "object"},
        "error": {"type": ["object", "null"]},
        "created_at": {"type": "string", "format": "date-time"},
    }
)


@router.post("/agent/messages", **documented(SEND_SCHEMA, TURN_SCHEMA, also=202))
def send(request: AgentRequest) -> HttpResponse:
    """Waits for the answer, but gives 202 for an approval or with `"wait": false`. Honours `Idempotency-Key`."""
    body = json_body(request, SEND_SCHEMA)
    turn = send_message(
        request.auth,
        body["message"],
        conversation_id=body.get("conversation_id"),
        context=body.get("context"),
        idempotency_key=header(request, "Idempotency-Key"),
    )
    return _respond(turn, MAX_CALL_SECONDS if body.get("wait", True) else 0, until=Status.AWAITING_APPROVAL)


@router.get("/agent/messages/{message_id}", **documented(returns=TURN_SCHEMA, also=202))
def get_message(
    request: AgentRequest,
    message_id: str,
    wait: float = Query(0, ge=0, le=MAX_CALL_SECONDS),
) -> HttpResponse:
    """Waits up to `wait` seconds for the end. 202 until then."""
    return _respond(find_turn(request.auth, message_id), wait)


@router.get("/agent/messages/{message_id}/events", **documented())
def follow_message(request: AgentRequest, message_id: str) -> StreamingHttpResponse:
    """Server-sent events: `text` with {step, offset, text}, `call` as each changes, and last `result`."""
    return event_stream(_events(find_turn(request.auth, message_id)))


@router.post("/agent/messages/{message_id}/cancel", **documented(returns=TURN_SCHEMA, also=202))
def cancel_message(request: AgentRequest, message_id: str) -> HttpResponse:
    """A message that has been answered stays as it is."""
    turn = find_turn(request.auth, message_id)
    stop_turn(turn)
    return _respond(turn, 0)


def _respond(turn: Turn, seconds: float, until: str = "") -> HttpResponse:
    state = None
    for state in follow(turn, seconds):
        if state.status == until:
            break
    if state is None:
        raise NotFound("The conversation has been deleted.")
    return json_response(_present(state), 200 if state.turn.ended_at else 202)


def _events(turn: Turn) -> Iterator[str]:
    texts: dict[int, str] = {}
    calls: dict[int, object] = {}
    state = None
    for state in follow(turn, MAX_CALL_SECONDS):
        yield HEARTBEAT
        for index, (text, cards) in enumerate(
            [*((step.text, cards) for step, cards in state.steps), (state.draft, [])]
        ):
            if text and text != texts.get(index):
                # After a restart the model writes a step again, so an offset can go back.
                offset = len(commonprefix([texts.get(index, ""), text]))  # noqa: RUF071
                texts[index] = text
                yield event("text", {"step": index, "offset": offset, "text": text[offset:]})
            for card in cards:
                if card.use.execution_id and calls.get(card.use.pk) != (card.status, card.progress):
                    calls[card.use.pk] = (card.status, card.progress)
                    yield event("call", _present_calls([card])[0])
    if state:
        yield event("result", _present(state))


def _present(state: TurnState) -> JSONObject:
    turn = state.turn
    answers = [step.text for step, cards in state.steps[-1:] if not cards]
    return {
        "id": turn.pk,
        "conversation_id": turn.conversation.handle,
        "status": state.status,
        "text": state.draft or "".join(answers),
        "calls": _present_calls(state.cards),
        "usage": state.usage,
        "error": {key: turn.error[key] for key in ("code", "message")}
        if turn.error and turn.ended_at
        else None,
        "created_at": timestamp(turn.created_at),
    }


def _present_calls(cards: list[Card]) -> list[JSONObject]:
    results = dict(ToolUse.objects.filter(pk__in=[card.use.pk for card in cards]).values_list("pk", "result"))
    return [
        {
            "id": card.use.execution_id or None,
            "tool": card.use.tool_name,
            "status": card.status,
            "arguments": card.use.arguments,
            "result": results.get(card.use.pk) if card.use.ended else None,
            "error": {"code": card.use.error_code, "message": card.use.error_message}
            if card.use.error_code
            else None,
            "progress": card.progress,
            "latency_ms": card.use.latency_ms,
        }
        for card in cards
    ]
