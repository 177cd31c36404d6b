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
    """Python's `params`."""
    if not query:
        return url
    if not isinstance(query, dict):
        raise CallError("tool_error", "The params of fetch must be a dict of names and values.")
    address, fields = url.partition("#")[0], _encode_fields(query)
    return address + ("&" if "?" in address else "?") + fields if fields else url


def _encode_fields(fields: JSONObject) -> str:
    """None is left out, and a list repeats its name."""
    return "&".join(
        f"{encode(name)}={encode(item if isinstance(item, str) else jsontext.dumps(item))}"
        for name, value in fields.items()
        for item in (value if isinstance(value, list) else [value])
        if item is not None
    )


def _read_body(described: JSONObject) -> bytes | None:
    match described:
        case {"text": str(text)}:
            return text.encode(errors="replace")
        case {"base64": str(encoded)}:
            return read_base64(encoded)
        case {"form": dict(fields)}:
            return _encode_fields(fields).encode()
    return None


def read_base64(encoded: str) -> bytes:
    try:
        return b64decode(encoded)
    except ValueError:
        raise CallError("tool_error", "The bytes that the code sent could not be read.") from None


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
