"""A tools-only MCP client over Streamable HTTP, for the current revision and the older ones."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count

from hive import __version__
from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.kinds.http.replies import upstream_error
from tools.kinds.mcp.events import EventStream
from tools.outbound.http import DELIVERED, EventReader, Reply, Request

MODERN = "2026-07-28"
NEWEST_LEGACY = "2025-11-25"
CLIENT_INFO = {"name": "hive", "version": __version__}
MODERN_META = {
    "io.modelcontextprotocol/protocolVersion": MODERN,
    "io.modelcontextprotocol/clientCapabilities": {},
    "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
}
_PLAIN_HEADER = re.compile(r"(?!=\?base64\?)[!-~]([ -~]*[!-~])?")
_request_ids = count(1)

Transport = Callable[[Request, EventReader], Reply]


@dataclass(frozen=True)
class Session:
    """What was agreed with a server."""

    version: str
    id: str = ""


class SessionEnded(CallError):
    """The server no longer knows the session, and so did not look at the request."""


class Client:
    def __init__(
        self, base: Request, transport: Transport, on_progress: Callable[[JSONObject], None] | None = None
    ) -> None:
        """`base` holds the URL and the credentials."""
        self._base = base
        self._transport = transport
        self._on_progress = on_progress

    def connect(self) -> Session:
        """Ask first, because a call sent in the wrong revision could not safely be sent again."""
        request, reply, answer = self._post(Session(MODERN), "server/discover", {})
        if reply.status in (401, 403, 429):
            raise upstream_error(request, reply)
        found = answer.get("result")
        if isinstance(found, dict) and MODERN in str(found.get("supportedVersions")):
            return Session(MODERN)
        hello = {"protocolVersion": NEWEST_LEGACY, "capabilities": {}, "clientInfo": CLIENT_INFO}
        request, reply, answer = self._post(Session(""), "initialize", hello)
        version = _result(request, reply, answer).get("protocolVersion", NEWEST_LEGACY)
        session = Session(str(version), reply.headers.get("mcp-session-id", ""))
        self._post(session, "notifications/initialized", {})
        return session

    def tools(self, session: Session) -> Iterator[JSON]:
        params: JSONObject = {}
        while True:
            page = _result(*self._post(session, "tools/list", params))
            if not isinstance(page.get("tools"), list):
                return
            yield from page["tools"]
            if page.get("nextCursor") in (None, "", params.get("cursor")):
                return
            params = {"cursor": page["nextCursor"]}

    def call(self, session: Session, name: str, arguments: JSONObject) -> JSONObject:
        request, reply, answer = self._post(session, "tools/call", {"name": name, "arguments": arguments})
        if session.id and (reply.status == 404 or (reply.status == 400 and "session" in reply.text.lower())):
            message = "The MCP server keeps ending its session, so the tool did not run. Try again later."
            raise SessionEnded("upstream_error", message, reason="session ended")
        return _result(request, reply, answer)

    def _post(self, session: Session, method: str, params: JSONObject) -> tuple[Request, Reply, JSONObject]:
        """The last item is the JSON-RPC response, or empty if none came."""
        request_id = None if method.startswith("notifications/") else next(_request_ids)
        request = self._request(session, method, params, request_id)
        stream = EventStream()
        answer: JSONObject = {}

        def take(data: bytes) -> bool:
            message = None
            with suppress(ValueError):
                message = jsontext.loads(data)
            if not isinstance(message, dict) or message.get("jsonrpc") != "2.0":
                return False
            if message.get("method") == "notifications/progress" and isinstance(message.get("params"), dict):
                if self._on_progress:
                    self._on_progress(message["params"])
            elif "method" not in message and message.get("id") in (request_id, None):
                answer.update(message)
            return bool(answer)

        reply = self._transport(request, lambda chunk: any(map(take, stream.feed(chunk))))
        if reply.media_type != "text/event-stream":
            take(reply.body)
        return request, reply, answer

    def _request(self, session: Session, method: str, params: JSONObject, request_id: int | None) -> Request:
        headers = {
            name: _header_value(value) if name.lower().startswith("mcp-param-") else value
            for name, value in self._base.headers.items()
        }
        headers |= {"Content-Type": "application/json", "Accept": "application/json, text/event-stream"}
        meta: JSONObject = {"progressToken": request_id} if method == "tools/call" else {}
        if session.version:
            headers["MCP-Protocol-Version"] = session.version
        if session.id:
            headers["Mcp-Session-Id"] = session.id
        if session.version == MODERN:
            meta |= MODERN_META
            headers["Mcp-Method"] = method
            if "name" in params:
                headers["Mcp-Name"] = _header_value(params["name"])
        message: JSONObject = {
            "jsonrpc": "2.0",
            "method": method,
            "params": params | ({"_meta": meta} if meta else {}),
        }
        if request_id is not None:
            message["id"] = request_id
        body = jsontext.dumps(message).encode()
        return replace(
            self._base, method="POST", headers=headers, body=body, repeatable=method != "tools/call"
        )


def _header_value(text: str) -> str:
    if _PLAIN_HEADER.fullmatch(text):
        return text
    return f"=?base64?{b64encode(text.encode(errors='replace')).decode()}?="


def _result(request: Request, reply: Reply, answer: JSONObject) -> JSONObject:
    if isinstance(answer.get("result"), dict):
        return answer["result"]
    if isinstance(answer.get("error"), dict) and reply.status not in (401, 403, 429):
        message = f"The MCP server refused the request: {answer['error'].get('message')}"
        raise CallError("upstream_error", message, reason="mcp request refused")
    if reply.status >= 400:
        raise upstream_error(request, reply)
    advice = (
        DELIVERED if request.is_write else "Check that the URL is its Streamable HTTP endpoint, often /mcp."
    )
    raise CallError("upstream_error", f"The server sent no MCP response. {advice}", reason="not an mcp reply")
