"""tools/call, with its progress and cancellation."""

from collections.abc import Iterator
from contextlib import suppress

from django.http import HttpRequest, HttpResponseBase
from redis import RedisError

from agents.access import Access
from agents.calls import caller_of, start_call, target_called
from agents.mcp.protocol import INVALID_PARAMS, Message
from agents.mcp.shapes import call_result, output_schema
from hive.common import jsontext
from hive.common.api import json_response
from hive.common.errors import Invalid
from hive.common.events import HEARTBEAT, event, event_stream
from hive.common.ids import digest
from hive.common.jsontext import JSON, JSONObject
from hive.common.redis import redis_client
from tools.caller import Caller
from tools.execution import ending
from tools.execution.waiting import Watch
from tools.kinds.base import Definition
from tools.limits import MAX_CALL_SECONDS
from tools.models import Execution, Source

APPROVAL_WAIT_SECONDS = 50  # Some clients give up at 60.
MAX_EVENT_BYTES = 2**20 - 1024  # Some clients refuse an event of more than 1 MiB.


def call_tool(request: HttpRequest, access: Access, message: Message) -> HttpResponseBase:
    name = message.params.get("name")
    if not isinstance(name, str):
        raise message.error(INVALID_PARAMS, "params.name must be the name of a tool.")
    caller, arguments = _caller(request, access), message.params.get("arguments")
    target, stands_in = target_called(access, name, arguments), access.stands_in(name)
    definition = target.compiled.definition if target and not stands_in else None
    token = message.meta.get("progressToken")
    if target and target.compiled.streams and type(token) in (str, int):
        return event_stream(_stream(access, caller, message, definition, token))
    with start_call(access, caller, name, arguments, joins_approval=True) as watch:
        for _ in _follow(watch, caller, message):
            pass
    if not target and not stands_in:
        raise message.error(INVALID_PARAMS, watch.execution.error_message)
    ending.mark_delivered(watch.execution)
    return json_response(message.reply(call_result(watch.execution, definition, message.modern)))


def _caller(request: HttpRequest, access: Access) -> Caller:
    headers = request.META
    try:
        # WSGI decodes headers as Latin-1, and JSON is UTF-8.
        context = (
            jsontext.loads(headers["HTTP_HIVE_CONTEXT"].encode("latin-1"))
            if "HTTP_HIVE_CONTEXT" in headers
            else None
        )
    except ValueError:
        raise Invalid("The Hive-Context header must be a JSON object.") from None
    return caller_of(
        access,
        Source.MCP.value,
        conversation_id=headers.get("HTTP_HIVE_CONVERSATION"),
        message_id=headers.get("HTTP_HIVE_MESSAGE"),
        context=context,
        traceparent=headers.get("HTTP_TRACEPARENT", ""),
    )


def _follow(watch: Watch, caller: Caller, message: Message) -> Iterator[JSONObject | None]:
    """Older clients cancel by request id. It is noted only once a call proves slow, so quick ones pay nothing."""
    key = ""
    try:
        for report in watch.follow(approval_seconds=APPROVAL_WAIT_SECONDS):
            if not key and not message.modern and not watch.execution.ended:
                key = _request_key(caller, message.id)
                with suppress(RedisError):
                    redis_client().pipeline().sadd(key, watch.execution.id).expire(
                        key, MAX_CALL_SECONDS
                    ).execute()
            yield report
    finally:
        if key:
            with suppress(RedisError):
                redis_client().srem(key, watch.execution.id)


def cancel_request(request: HttpRequest, access: Access, request_id: JSON) -> None:
    with suppress(RedisError):
        ids: JSON = redis_client().smembers(_request_key(_caller(request, access), request_id))
        # Clients that share a key may use one request id, and then it is not known which call is meant.
        if len(ids) == 1:
            ending.cancel(ids.pop().decode())


def _request_key(caller: Caller, request_id: JSON) -> str:
    return f"hive:mcp:{digest(jsontext.dumps([caller.key_id, caller.conversation_id, request_id]))}"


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
