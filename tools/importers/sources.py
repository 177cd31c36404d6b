"""Works out what was pasted, uploaded or linked, and hands it to its importer."""

import re
from contextlib import suppress

from hive.common import jsontext
from hive.common.errors import Invalid, Problem, TooLarge
from hive.common.jsontext import JSON
from hive.workspaces.models import Membership
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.execution.redaction import Redactor
from tools.grants import may_grant, unmet_needs
from tools.importers import documents
from tools.importers.curl import looks_like_curl, read_curl
from tools.importers.definitions import read_definitions
from tools.importers.found import Found, Progress, Source
from tools.importers.mcp import family_of, read_mcp_server
from tools.importers.openapi import read_openapi
from tools.importers.secrets import SecretNames
from tools.limits import MAX_UPLOAD_BYTES
from tools.models import Secret, Tool
from tools.outbound.addresses import AddressPolicy
from tools.outbound.http import Reply, Request, send
from tools.outbound.urls import parse_url
from tools.secrets import lists_host

FETCH_SECONDS = 30
ACCEPT = "application/json, application/yaml, text/plain;q=0.9, text/yaml;q=0.9, application/*;q=0.8"
MAX_MESSAGE_CHARACTERS = 600
WHAT_HIVE_READS = (
    "Hive imports OpenAPI documents, curl commands, tool definitions and the URL of an MCP server."
)


class BlockedSource(Invalid):
    def __init__(self, message: str, host: str) -> None:
        super().__init__(message)
        self.host = host


class Reader:
    def __init__(self, source: Source, by: Membership, progress: Progress) -> None:
        self._source, self._by, self._progress = source, by, progress
        self._base_url = _checked_base_url(source.base_url.strip())
        self.secrets = SecretNames(by)

    def read(self) -> Found:
        text = documents.as_source(self._source.text)
        if not text.strip():
            raise Invalid(f"There is nothing to import. {WHAT_HIVE_READS}")
        if re.fullmatch(r"(?i)https?://\S+", url := text.strip()):
            return self._from_url(url)
        return self._from_text(text)

    def _from_text(self, text: str, location: str = "") -> Found:
        is_document = re.match(r"\s*[{\[]", text) or re.search(
            r"""(?m)^["']?(openapi|swagger|name|tools)["']?:""", text
        )
        if not is_document and looks_like_curl(text):
            return read_curl(text, self._base_url, self.secrets)
        if text.lstrip().startswith("<"):
            raise Invalid("This is a web page or XML. Use the OpenAPI document itself, often /openapi.json.")
        document = _load(text)
        if isinstance(document, dict) and document.keys() & {"openapi", "swagger"}:
            return read_openapi(document, self._base_url, location, self.secrets, self._progress)
        if found := read_definitions(document):
            return found
        if isinstance(document, dict) and "mcpServers" in document:
            raise Invalid("This is an MCP client's configuration. Paste the server's URL alone.")
        if isinstance(document, dict) and document.keys() >= {"info", "item"}:
            raise Invalid("This is a Postman collection. Export it as OpenAPI, or copy its requests as curl.")
        raise Invalid(f"This is nothing that Hive recognises. {WHAT_HIVE_READS}")

    def _from_url(self, url: str) -> Found:
        network, deadline = AddressPolicy.allowing(self._by.workspace.private_hosts), Deadline(FETCH_SECONDS)
        token = self._source.token.strip().removeprefix("Bearer ")
        try:
            token = token or self._earlier_token(url)
            login = {"Authorization": f"Bearer {token}"} if token else {}
            request = Request("GET", url, login | {"Accept": ACCEPT}, secrets=[token] if token else [])
            if not re.search(r"/mcp/?(\?|$)", url):
                reply = send(
                    request, network=network, deadline=deadline, max_bytes=MAX_UPLOAD_BYTES, on_events=bool
                )
                if not _may_be_mcp(reply):
                    return self._from_reply(reply)
            return read_mcp_server(request, token, self.secrets, network, deadline)
        except CallError as error:
            raise _fetch_problem(error, token) from None

    def _from_reply(self, reply: Reply) -> Found:
        if reply.status >= 300:
            raise Invalid(
                f"That URL answered {reply.status} {reply.phrase}. Check it, or paste the document itself."
            )
        found = self._from_text(documents.as_source(reply.body), reply.url)
        if found.source != "openapi":
            # These name secrets outright, and whoever imports one grants them.
            raise Invalid("From a URL, Hive imports only OpenAPI documents. Read this one, then paste it.")
        return found

    def _earlier_token(self, url: str) -> str:
        """Importing a server again uses the token that its tools already send it."""
        tools = Tool.objects.visible_to(self._by).filter(origin__startswith=f"{family_of(url)} ")
        tool = tools.select_related("current").first()
        if tool is None or tool.latest.config.get("url") != url or unmet_needs(tool.latest):
            return ""
        name = (tool.latest.auth or {}).get("token_secret")
        secret = Secret.objects.filter(workspace_id=self._by.workspace_id, name=name).first()
        if secret is None or not may_grant(self._by, secret):
            return ""
        return secret.value if not secret.hosts or lists_host(secret, parse_url(url).origin.authority) else ""


def _checked_base_url(url: str) -> str:
    if url and not re.match(r"\{\{\s*vars\.", url):
        try:
            parse_url(url)
        except CallError as error:
            raise Invalid.field("base_url", error.message) from None
    if re.search(r"[?#]", url):
        raise Invalid.field("base_url", "Leave out the query, from the question mark on.")
    return url


def _load(text: str) -> JSON:
    try:
        return documents.load(text)
    except Invalid:
        if text.lstrip().startswith("{"):  # One JSON value a line.
            with suppress(ValueError):
                values = [jsontext.loads(line) for line in text.split("\n") if line.strip()]
                if not jsontext.deeper_than(values, documents.MAX_DEPTH):
                    return values
        raise


def _may_be_mcp(reply: Reply) -> bool:
    """How MCP servers turn down a GET. No other URL is sent a POST."""
    is_rpc = reply.media_type == "text/event-stream" or b'"jsonrpc"' in reply.body[:40]
    return is_rpc or reply.status in (400, 401, 405, 406)


def _fetch_problem(error: CallError, token: str) -> Problem:
    message = Redactor([token] if token else []).text(error.message)[:MAX_MESSAGE_CHARACTERS]
    if error.code == "blocked_host":
        return BlockedSource(message, error.metadata.get("blocked_host", ""))
    if error.code == "too_large":
        return TooLarge(f"{message.partition('. ')[0]}.")
    if re.search(r"answered 40[13] ", message):
        return Invalid.field("token", f"{message.partition('. ')[0]}. Give a token that it accepts.")
    return Invalid(f"That URL could not be read. {message}")
