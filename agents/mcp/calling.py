"""tools/call, with its progress and cancellation."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

from django.http import HttpRequest, HttpResponseBase

from agents.access import Access
from agents.calls import caller_of, start_call, target_called
from agents.mcp.cancelling import cancellable
from agents.mcp.protocol import INVALID_PARAMS, Message
from agents.mcp.schemas import output_schema
from agents.mcp.shapes import call_result
from hive.common import jsontext
from hive.common.api import header, json_response
from hive.common.errors import Invalid
from hive.common.events import HEARTBEAT, event, event_stream
from hive.common.jsontext import JSON, JSONObject
from tools.caller import Caller
from tools.execution import ending
from tools.execution.waiting import Watch
from tools.kinds.base import Definition
from tools.models import Execution, Source

APPROVAL_WAIT_SECONDS = 50  # Some clients give up at 60.
MAX_EVENT_BYTES = 2**20 - 1024  # Some clients refuse an event of more than 1 MiB.


def call_tool(request: HttpRequest, access: Access, message: Message) -> HttpResponseBase:
    name = message.params.get("name")
    if not isinstance(name, str):
        raise message.error(INVALID_PARAMS, "params.name must be the name of a tool.")
    caller, arguments = read_caller(request, access), message.params.get("arguments")
    target, stands_in = target_called(access, name, arguments), access.stands_in(name)
    definition = target.compiled.definition if target and not stands_in else None
    token = message.meta.get("progressToken")
    if (
        target
        and target.compiled.streams
        and type(token) in (str, int)
        and request.accepts("text/event-stream")
    ):
        return event_stream(_stream(access, caller, message, definition, token))
    with start_call(access, caller, name, arguments, joins_approval=True) as watch:
        for _ in _follow(watch, caller, message):
            pass
    if not target and not stands_in:
        raise message.error(INVALID_PARAMS, watch.execution.error_message)
    ending.mark_delivered(watch.execution)
    return json_response(message.reply(call_result(watch.execution, definition, message.modern)))


def read_caller(request: HttpRequest, access: Access) -> Caller:
    try:
        context = jsontext.loads(header(request, "Hive-Context") or "null")
    except ValueError:
        raise Invalid("The Hive-Context header must be a JSON object.") from None
    return caller_of(
        access,
        Source.MCP.value,
        conversation_id=header(request, "Hive-Conversation"),
        message_id=header(request, "Hive-Message"),
        context=context,
        traceparent=request.META.get("HTTP_TRACEPARENT", ""),
    )


def _follow(watch: Watch, caller: Caller, message: Message) -> Iterator[JSONObject | None]:
    """Older clients cancel by request id. It is noted only once a call proves slow, so quick ones pay nothing."""
    began, noted = time.time(), message.modern
    with ExitStack() as stack:
        for report in watch.follow(approval_seconds=APPROVAL_WAIT_SECONDS):
            if not noted and not watch.execution.ended:
                noted = True
                stack.enter_context(cancellable(caller, message.id, watch.execution.id, began))
            yield report


def _stream(
    access: Access, caller: Caller, message: Message, definition: Definition | None, token: JSON
) -> Iterator[str]:
    with start_call(
        access, caller, message.params["name"], message.params.get("arguments"), joins_approval=True
    ) as watch:
        reached = -1.0
        try:
            for report in _follow(watch, caller, message):
                if report and report["progress"] > reached:  # The protocol wants each to be higher.
                    reached = report["progress"]
                    params = {
                        "progressToken": token,
                        "progress": reached,
                        "total": 100,
                        "message": report["status"],
                    }
                    yield event(
                        "message", {"jsonrpc": "2.0", "method": "notifications/progress", "params": params}
                    )
                else:
                    yield HEARTBEAT
        except GeneratorExit:
            if message.modern and not watch.execution.repeat_key:  # They cancel by hanging up.
                ending.cancel(watch.execution.id)
            raise
    yield _last_event(watch.execution, definition, message)
    ending.mark_delivered(watch.execution)


def _last_event(execution: Execution, definition: Definition | None, message: Message) -> str:
    result = call_result(execution, definition, message.modern)
    forms = [result]
    if "structuredContent" in result:  # Then the result is there twice, and may fit once.
        if not (definition and output_schema(definition, message.modern)):
            forms.append({key: value for key, value in result.items() if key != "structuredContent"})
        forms.append(result | {"content": [{"type": "text", "text": "The result is in structuredContent."}]})
    for form in forms:
        if len((whole := event("message", message.reply(form))).encode()) <= MAX_EVENT_BYTES:
            return whole
    text = f"too_large: The tool ran ({execution.id}), but its result is too large to stream. Ask for less."
    return event("message", message.reply({"content": [{"type": "text", "text": text}], "isError": True}))
