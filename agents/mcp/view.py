"""POST /mcp: an agent's tools over Streamable HTTP."""

from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.views.decorators.csrf import csrf_exempt

from agents.access import Access, access_of_key
from agents.mcp import calling, protocol, shapes
from agents.mcp.cancelling import cancel_request
from agents.mcp.protocol import Message, RpcError
from hive.common.api import bearer_token, json_response
from hive.common.errors import Problem, Unauthorized

LOOPBACK = ("localhost", "127.0.0.1", "::1")
CAPABILITIES: dict[str, dict[str, bool]] = {"tools": {}}
NOT_CACHED = {"ttlMs": 0, "cacheScope": "private"}  # A change to an agent's tools shows at once.
HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 405: {"Allow": "POST"}, 503: {"Retry-After": "1"}}


@csrf_exempt
def mcp(request: HttpRequest) -> HttpResponseBase:
    message = None
    try:
        _check_origin(request)
        access = access_of_key(bearer_token(request))
        if request.method != "POST":
            raise RpcError(
                protocol.INVALID_REQUEST, "Send each request as a POST. Hive keeps no session.", 405
            )
        message = protocol.read_message(request)
        if message.id is None:
            if message.method == "notifications/cancelled":
                cancel_request(calling.read_caller(request, access), message.params.get("requestId"))
            return HttpResponse(status=202)
        protocol.check_revision(message, request)
        return _answer(request, access, message)
    except RpcError as failure:
        error = failure
    except Unauthorized as problem:
        error = RpcError(protocol.SERVER_ERROR, problem.message, 401)
    except Problem as problem:
        error = RpcError(protocol.INVALID_PARAMS, problem.message)
    except (OperationalError, InterfaceError):
        error = RpcError(
            protocol.SERVER_ERROR, "Hive cannot use its database just now. Try again in a moment.", 503
        )
    response = json_response(
        {"jsonrpc": "2.0", "id": message.id if message else None, "error": error.body}, error.status
    )
    for name, value in HEADERS.get(error.status, {}).items():
        response[name] = value
    return response


def _check_origin(request: HttpRequest) -> None:
    """So that a web page elsewhere cannot reach a Hive on someone's own machine."""
    origin = request.META.get("HTTP_ORIGIN")
    try:
        request.get_host()
        allowed = origin is None or origin == settings.HIVE_URL or urlsplit(origin).hostname in LOOPBACK
    except (DisallowedHost, ValueError):
        allowed = False
    if not allowed:
        raise RpcError(
            protocol.SERVER_ERROR, "This host or origin is not allowed. HIVE_URL decides which is.", 403
        )


def _answer(request: HttpRequest, access: Access, message: Message) -> HttpResponseBase:
    match message.method, message.modern:
        case "tools/call", _:
            return calling.call_tool(request, access, message)
        case "tools/list", _:
            return _list_tools(access, message)
        case "initialize", False:
            asked = message.params.get("protocolVersion")
            version = asked if asked in protocol.LEGACY else protocol.LEGACY[0]
            result = {
                "protocolVersion": version,
                "capabilities": CAPABILITIES,
                "serverInfo": protocol.SERVER_INFO,
            }
        case "ping", False:
            result = {}
        case "server/discover", True:
            result = {
                "supportedVersions": protocol.MODERN + protocol.LEGACY,
                "capabilities": CAPABILITIES,
                **NOT_CACHED,
            }
        case _:
            raise message.error(protocol.METHOD_NOT_FOUND, f"Hive has no method {message.method[:100]}.", 404)
    return json_response(message.reply(result))


def _list_tools(access: Access, message: Message) -> HttpResponse:
    if message.params.get("cursor"):
        raise message.error(protocol.INVALID_PARAMS, "All tools are on one page, so there is no cursor.")
    tools = access.remember(
        ("mcp", message.modern), lambda: shapes.tool_list(access.definitions(), message.modern)
    )
    return json_response(message.reply({"tools": tools, **(NOT_CACHED if message.modern else {})}))
