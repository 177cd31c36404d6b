"""Code's `fetch`, on the client that HTTP tools use."""

from base64 import b64decode, b64encode
from collections.abc import Collection

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.outbound.messages import Reply, Request
from tools.outbound.urls import encode


def read_request(described: JSON, secrets: Collection[str], traceparent: str) -> Request:
    match described:
        case {"url": str(url), "method": str(method), "headers": dict(headers)}:
            named = {name: str(value) for name, value in headers.items()}
            if traceparent and "traceparent" not in map(str.lower, named):
                named["traceparent"] = traceparent
            return Request(
                method.upper(),
                _with_query(url.strip(), described.get("query")),
                named,
                _read_body(described),
                secrets,
            )
    raise CallError("tool_error", "fetch takes a URL and a method as text, and headers by name.")


def _with_query(url: str, query: JSON) -> str:
    """Python's `params`: Monty has no urllib. None is left out, and a list repeats its name."""
    if not query:
        return url
    if not isinstance(query, dict):
        raise CallError("tool_error", "The params of fetch must be a dict of names and values.")
    entries = [
        f"{encode(name)}={encode(item if isinstance(item, str) else jsontext.dumps(item))}"
        for name, value in query.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    ]
    address = url.partition("#")[0]
    return address + ("&" if "?" in address else "?") + "&".join(entries) if entries else url


def _read_body(described: JSONObject) -> bytes | None:
    match described:
        case {"text": str(text)}:
            return text.encode(errors="replace")
        case {"base64": str(encoded)}:
            try:
                return b64decode(encoded)
            except ValueError:
                raise CallError("tool_error", "The request's body could not be read.") from None
    return None


def describe_reply(reply: Reply, request: Request) -> JSONObject:
    text = reply.text
    described = {
        "status": reply.status,
        "statusText": reply.reason or reply.phrase,
        "headers": reply.headers,
        "url": reply.url,
        "redirected": reply.url != request.url,
        "text": text,
    }
    if text.encode(errors="replace") != reply.body:
        described["base64"] = b64encode(reply.body).decode()
    return described
