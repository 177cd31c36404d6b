"""The web application. Paths that take a key skip the middleware that only pages need."""

import io
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from django.conf import settings
from django.core.handlers.exception import response_for_exception
from django.core.handlers.wsgi import WSGIRequest
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from hive.common.api import problem_response
from hive.common.connections import release_connection
from hive.common.errors import Problem, TooLarge
from hive.common.validation import size_in_words

CALL_PATHS = ("/mcp", "/api/v1/agent/")
# These use no cookie. A load balancer or Prometheus asks the last two by a machine's own address.
DIRECT_PATHS = ("/mcp", "/healthz", "/metrics")
MAX_CALL_BYTES = 8 * 2**20  # Arguments at their limit, with every character escaped.
READ_AHEAD_BYTES = 2**20

_pages = get_wsgi_application()
_resolve = lru_cache(maxsize=256)(get_resolver().resolve)
get_resolver().reverse_dict  # noqa: B018 (It imports every view, which the first request would wait for.)


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    path = environ["PATH_INFO"]
    try:
        if "\0" in path or "%00" in environ["QUERY_STRING"]:
            raise Problem("The address has a NUL character.")
        _measure_body(
            environ, MAX_CALL_BYTES if path.startswith(CALL_PATHS) else settings.DATA_UPLOAD_MAX_MEMORY_SIZE
        )
    except Problem as problem:
        response = problem_response(problem)
        response["Connection"] = "close"  # The body is left unread.
        return _send(response, start_response)
    if path in DIRECT_PATHS or (path.startswith("/api/v1/") and path != "/api/v1/docs"):
        return _send(_answer_directly(WSGIRequest(environ)), start_response)
    return _pages(environ, start_response)


def _answer_directly(request: WSGIRequest) -> Any:
    """Django's handler and its signals would add a quarter to the cost of a call."""
    try:
        match = request.resolver_match = _resolve(request.path_info)
        return match.func(request, *match.args, **match.kwargs)
    except Exception as error:
        return response_for_exception(request, error)
    finally:
        release_connection()


def _send(response: Any, start_response: Any) -> Iterable[bytes]:
    start_response(f"{response.status_code} {response.reason_phrase}", list(response.items()))
    # The server writes a list in one go, and anything else as a stream.
    return response if response.streaming else [response.content]


def _measure_body(environ: dict[str, Any], limit: int) -> None:
    """Django takes a chunked body, which has no length, for an empty one."""
    if "HTTP_TRANSFER_ENCODING" in environ:
        body = io.BytesIO()
        while body.tell() <= limit and (chunk := environ["wsgi.input"].read(65_536)):
            body.write(chunk)
        environ["CONTENT_LENGTH"], environ["wsgi.input"] = str(body.tell()), body
        body.seek(0)
    length = int(environ.get("CONTENT_LENGTH") or 0)
    if 0 < length <= READ_AHEAD_BYTES:
        # After a reply that left the body unread, such as a 401, the server may drop the client's next request.
        environ["wsgi.input"] = io.BytesIO(environ["wsgi.input"].read(length))
    elif length > limit:
        raise TooLarge(
            f"The request is larger than {size_in_words(limit)}. "
            "The limit is 1 MB for a call's arguments, and 25 MB for an upload or import."
        )
