from collections import Counter
from dataclasses import dataclass
from functools import lru_cache, partial

from hive.common.errors import Invalid
from hive.common.ids import digest
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.kinds.base import Call, Definition, Hints, Runner, Scope
from tools.kinds.http.endpoint import Endpoint
from tools.kinds.http.kind import HEADERS_SCHEMA, URL_SCHEMA, EndpointKind, describe_url
from tools.kinds.mcp.client import Client, Session, SessionEnded
from tools.kinds.mcp.forms import McpForm
from tools.kinds.mcp.results import result_of
from tools.outbound.http import Request


@dataclass
class _Slot:
    session: Session | None = None


@lru_cache(maxsize=4096)
def _slot(key: str) -> _Slot:
    return _Slot()


def _slot_for(call: Call, request: Request) -> _Slot:
    """A server may keep state in a session, so callers never share one."""
    caller = call.caller
    who = (caller.workspace_id, caller.agent_id, caller.user_id, caller.context.get("user_id"))
    login = [
        item for item in request.headers.items() if not item[0].startswith(("traceparent", "Mcp-Param-"))
    ]
    return _slot(digest(repr((who, request.url, login))))


class McpCall:
    def __init__(self, definition: Definition) -> None:
        self.endpoint = Endpoint(definition)
        self._tool = definition.config["tool"]
        self._server_names = definition.config.get("argument_names", {})

    def __call__(self, call: Call) -> JSON:
        base = self.endpoint.request("POST", self.endpoint.url.locate(call), query={}, defaults={})
        client = Client(
            base,
            lambda request, on_events: self.endpoint.exchange(call, request, on_events=on_events),
            partial(_report, call),
        )
        slot, arguments = _slot_for(call, base), call.arguments
        if self._server_names:
            arguments = {self._server_names.get(name, name): value for name, value in arguments.items()}
        try:
            outcome = self._call(client, slot, arguments)
        except SessionEnded:
            outcome = self._call(client, slot, arguments)
        return result_of(outcome)

    def _call(self, client: Client, slot: _Slot, arguments: JSONObject) -> JSONObject:
        session = slot.session = slot.session or client.connect()
        try:
            return client.call(session, self._tool, arguments)
        except CallError:
            slot.session = None  # The server may have been replaced by one that speaks another revision.
            raise


def _report(call: Call, notice: JSONObject) -> None:
    done, total = notice.get("progress"), notice.get("total")
    if isinstance(done, int | float) and isinstance(total, int | float) and 0 <= done <= total and total:
        call.report_progress(100 * (done / total), str(notice.get("message") or ""))


class McpKind(EndpointKind):
    name = "mcp"
    label = "MCP Tool"
    summary = "Call a tool on another MCP server, under Hive's secrets, approvals and limits."
    form = McpForm
    config_schema = {
        "type": "object",
        "properties": {
            "url": URL_SCHEMA,
            "tool": {"type": "string", "minLength": 1, "maxLength": 500},
            "argument_names": {"type": "object", "additionalProperties": {"type": "string"}},
            "headers": HEADERS_SCHEMA,
            "read_only": {"type": "boolean"},
            "destructive": {"type": "boolean"},
        },
        "required": ["url", "tool"],
        "additionalProperties": False,
    }

    def prepare(self, definition: Definition) -> Runner:
        return McpCall(definition)

    def check(self, definition: Definition, scope: Scope) -> None:
        super().check(definition, scope)
        names = definition.config.get("argument_names", {})
        sent = Counter(names.get(name, name) for name in definition.parameters)
        if clash := next((name for name, count in sent.items() if count > 1), None):
            raise Invalid.field(
                "config.argument_names", f"sends two parameters as {clash[:100]}. Rename one."
            )

    def hints(self, definition: Definition) -> Hints:
        return Hints(definition.config.get("read_only", False), definition.config.get("destructive", False))

    def describe(self, definition: Definition) -> str:
        return f"{definition.config['tool']} on {describe_url(definition.config['url'])}"
