"""Reads one MCP request, in the current revision or an older one. No session is kept."""

from base64 import b64decode
from dataclasses import dataclass

from django.http import HttpRequest

from hive import __version__
from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject

MODERN = ["2026-07-28"]
LEGACY = ["2025-11-25", "2025-06-18", "2025-03-26"]
SERVER_INFO = {"name": "hive", "version": __version__}
META = "io.modelcontextprotocol/"

PARSE_ERROR, INVALID_REQUEST, METHOD_NOT_FOUND, INVALID_PARAMS = -32700, -32600, -32601, -32602
HEADER_MISMATCH, UNSUPPORTED_VERSION, SERVER_ERROR = -32020, -32022, -32000


class RpcError(Exception):
    def __init__(self, code: int, message: str, status: int = 400, data: JSON = None) -> None:
        self.status = status
        self.body = {"code": code, "message": message} | ({"data": data} if data else {})


@dataclass
class Message:
    id: str | int | None  # None for a notification.
    method: str
    params: JSONObject
    meta: JSONObject
    modern: bool = False

    def reply(self, result: JSONObject) -> JSONObject:
        if self.modern:
            result = {
                **result,
                "resultType": "complete",
                "_meta": result.get("_meta", {}) | {f"{META}serverInfo": SERVER_INFO},
            }
        return {"jsonrpc": "2.0", "id": self.id, "result": result}

    def error(self, code: int, text: str, modern_status: int = 400) -> RpcError:
        """Older revisions carry errors in a 200."""
        return RpcError(code, text, modern_status if self.modern else 200)


def read_message(request: HttpRequest) -> Message:
    try:
        body = jsontext.loads(request.body)
    except ValueError as error:
        raise RpcError(PARSE_ERROR, f"The body is not valid JSON: {error}.") from None
    if not isinstance(body, dict) or body.get("jsonrpc") != "2.0" or not isinstance(body.get("method"), str):
        raise RpcError(INVALID_REQUEST, "Send one JSON-RPC 2.0 request, as an object.")
    params = {} if body.get("params") is None else body["params"]
    meta = params.get("_meta") or {} if isinstance(params, dict) else None
    if not isinstance(meta, dict) or ("id" in body and type(body["id"]) not in (str, int)):
        raise RpcError(
            INVALID_REQUEST, "id must be a string or an integer, and params and _meta must be objects."
        )
    return Message(body.get("id"), body["method"], params, meta)


def check_revision(message: Message, request: HttpRequest) -> None:
    header = request.META.get("HTTP_MCP_PROTOCOL_VERSION", "").strip()
    message.modern = f"{META}protocolVersion" in message.meta or header not in ("", *LEGACY)
    if not message.modern:
        return
    version = message.meta.get(f"{META}protocolVersion")
    if version is None and header not in MODERN:
        raise _unsupported(header)
    if not isinstance(version, str) or not isinstance(message.meta.get(f"{META}clientCapabilities"), dict):
        raise RpcError(
            INVALID_PARAMS, f"params._meta needs {META}protocolVersion and {META}clientCapabilities."
        )
    expected = {"MCP-Protocol-Version": version, "Mcp-Method": message.method}
    if message.method == "tools/call":
        expected["Mcp-Name"] = message.params.get("name", "")
    for name, value in expected.items():
        if _header(request, name) != value:
            raise RpcError(HEADER_MISMATCH, f"The {name} header is missing, or differs from the body.")
    if version not in MODERN:
        raise _unsupported(version)


def _unsupported(version: str) -> RpcError:
    data = {"supported": MODERN + LEGACY, "requested": version[:100]}
    return RpcError(UNSUPPORTED_VERSION, "This protocol version is not supported.", data=data)


def _header(request: HttpRequest, name: str) -> str | None:
    value = request.META.get(f"HTTP_{name.upper().replace('-', '_')}", "").strip()
    if value.startswith("=?base64?") and value.endswith("?="):
        try:
            return b64decode(value[9:-2], validate=True).decode()
        except ValueError:
            return None
    return value or None
