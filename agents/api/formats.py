"""An agent's tools for a program that talks to a model itself."""

from typing import Literal

from django.http import HttpResponse
from ninja import Router

from agents.api.auth import AgentKeyAuth, AgentRequest
from agents.api.calls import CALLER_FIELDS, TAGS, request_caller
from agents.calls import run_calls
from agents.formats import FORMATS, read_turn
from agents.tool_search import describe
from hive.common import jsontext
from hive.common.api import documented, encoded_response, header, json_body, json_response
from hive.common.errors import Invalid
from hive.common.validation import object_schema
from tools.execution import ending
from tools.limits import MAX_CALL_SECONDS, MAX_CALLS_PER_TURN

router = Router(auth=AgentKeyAuth(), tags=TAGS)

FormatName = Literal["openai", "openai-responses", "anthropic", "gemini"]
_OBJECTS = {"type": "array", "items": {"type": "object"}}
TURN_SCHEMA = object_schema(
    {
        "message": {"type": ["object", "array"], "description": "The model's turn, or the whole reply."},
        **CALLER_FIELDS,
        "approval_wait": {
            "type": "number",
            "minimum": 0,
            "maximum": MAX_CALL_SECONDS,
            "default": 0,
            "description": "How many seconds to wait for a person to approve a call.",
        },
    },
    "message",
)


@router.get("/agent/tools", **documented(returns=object_schema({"tools": _OBJECTS}, "tools")))
def list_agent_tools(request: AgentRequest, format: FormatName | None = None) -> HttpResponse:
    """Ready to pass to that provider. With no format, each has `name`, `description` and `input_schema`."""

    def encode() -> str:
        definitions = request.auth.definitions()
        tools = FORMATS[format].tools(definitions) if format else list(map(describe, definitions))
        return jsontext.dumps({"tools": tools})

    return encoded_response(request.auth.remember(("format", format), encode))


@router.post(
    "/agent/tool-calls",
    **documented(TURN_SCHEMA, object_schema({"messages": _OBJECTS, "executions": _OBJECTS}, "messages")),
)
def answer_turn(request: AgentRequest, format: FormatName) -> HttpResponse:
    """Runs the calls in a model's turn, all at once. Append the turn and then `messages` to the conversation."""
    body = json_body(request, TURN_SCHEMA)
    calls = read_turn(body["message"], format)
    if len(calls) > MAX_CALLS_PER_TURN:
        raise Invalid.field("message", f"has more than the limit of {MAX_CALLS_PER_TURN} calls. None ran.")
    executions = run_calls(
        request.auth,
        request_caller(request, body),
        [(call.name, call.arguments) for call in calls],
        approval_seconds=body.get("approval_wait", 0),
        idempotency_key=header(request, "Idempotency-Key"),
    )
    for execution in executions:
        ending.mark_delivered(execution)
    return json_response(
        {
            "messages": FORMATS[format].results(list(zip(calls, executions, strict=True))),
            "executions": [{"id": item.id, "status": item.status} for item in executions],
        }
    )
