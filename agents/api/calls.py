"""Calling tools over REST, with an agent's key."""

from collections.abc import Iterator

from django.http import HttpResponse, StreamingHttpResponse
from ninja import Query, Router

from agents.api.auth import AgentKeyAuth, AgentRequest
from agents.calls import caller_of, find_call, start_call
from hive.common.api import documented, header, json_body, json_response
from hive.common.events import HEARTBEAT, event, event_stream
from hive.common.jsontext import JSONObject
from hive.common.validation import check_fields, object_schema
from tools.caller import Caller
from tools.execution import ending
from tools.execution.presenting import (
    EXECUTION_SCHEMA,
    execution_response,
    present_execution,
    present_progress,
)
from tools.execution.waiting import Watch
from tools.limits import MAX_CALL_SECONDS
from tools.models import Execution, Source

TAGS = ["Calls, with an agent's key"]
router = Router(auth=AgentKeyAuth(), tags=TAGS)

CALLER_FIELDS = {
    "conversation_id": {"type": ["string", "integer", "null"]},
    "message_id": {"type": ["string", "integer", "null"]},
    "context": {"type": ["object", "null"]},
}
CALL_FIELDS = {
    "tool": {"type": "string"},
    "arguments": {"description": "An object of the tool's parameters."},
    **CALLER_FIELDS,
    "wait": {"type": "boolean", "default": True},
}
CALL_SCHEMA = object_schema(CALL_FIELDS, "tool")


def request_caller(request: AgentRequest, body: JSONObject) -> Caller:
    return caller_of(
        request.auth,
        Source.API.value,
        conversation_id=body.get("conversation_id"),
        message_id=body.get("message_id"),
        context=body.get("context"),
        traceparent=request.META.get("HTTP_TRACEPARENT", ""),
    )


@router.post("/agent/calls", **documented(CALL_SCHEMA, EXECUTION_SCHEMA, also=202))
def call_tool(request: AgentRequest) -> HttpResponse:
    """Waits for the end, but answers 202 at once for an approval or with `"wait": false`. Honours `Idempotency-Key`."""
    body = json_body(request)
    waits = body.get("wait", True)
    # The schema takes longer than the rest of this function, so it only explains a body that is wrong.
    if not (
        isinstance(body.get("tool"), str) and isinstance(waits, bool) and body.keys() <= CALL_FIELDS.keys()
    ):
        check_fields(body, CALL_SCHEMA)
    caller, key = request_caller(request, body), header(request, "Idempotency-Key")
    with start_call(
        request.auth, caller, body["tool"], body.get("arguments"), waits=waits, idempotency_key=key
    ) as watch:
        execution = watch.wait() if waits else watch.execution
    ending.mark_delivered(execution)
    return execution_response(execution, present_execution(execution))


@router.get("/agent/calls/{execution_id}", **documented(returns=EXECUTION_SCHEMA, also=202))
def get_call(
    request: AgentRequest, execution_id: str, wait: float = Query(0, ge=0, le=MAX_CALL_SECONDS)
) -> HttpResponse:
    """Waits up to `wait` seconds for the end. 202 while the call is pending."""
    with Watch.of(find_call(request.auth, execution_id)) as watch:
        execution = watch.wait(wait, approval_seconds=wait)
    ending.mark_delivered(execution)
    return json_response(present_execution(execution), 200 if execution.ended else 202)


@router.get("/agent/calls/{execution_id}/events", **documented())
def follow_call(request: AgentRequest, execution_id: str) -> StreamingHttpResponse:
    """Server-sent events: `progress` with {progress, status}, and last `result` with the execution."""
    return event_stream(_events(find_call(request.auth, execution_id)))


def _events(execution: Execution) -> Iterator[str]:
    with Watch.of(execution) as watch:
        for report in watch.follow(approval_seconds=MAX_CALL_SECONDS):
            yield event("progress", present_progress(report)) if report else HEARTBEAT
    yield event("result", present_execution(watch.execution))
    ending.mark_delivered(watch.execution)


@router.post("/agent/calls/{execution_id}/cancel", **documented(returns=EXECUTION_SCHEMA, also=202))
def cancel_call(request: AgentRequest, execution_id: str) -> HttpResponse:
    """A call that has already ended stays as it is."""
    ending.cancel(find_call(request.auth, execution_id).id)
    return get_call(request, execution_id, 0)
