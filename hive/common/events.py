"""Server-sent events."""

from collections.abc import Iterator

from django.http import StreamingHttpResponse

from hive.common import jsontext
from hive.common.jsontext import JSON

HEARTBEAT = ": waiting\n\n"  # The web server notices a closed connection only when it next writes.


def event(name: str, data: JSON) -> str:
    return f"event: {name}\ndata: {jsontext.dumps(data)}\n\n"


def event_stream(events: Iterator[str]) -> StreamingHttpResponse:
    return StreamingHttpResponse(
        events, "text/event-stream", headers={"Cache-Control": "no-store", "X-Accel-Buffering": "no"}
    )
