"""URLs, read one way for the address check, a secret's hosts and the connection alike."""

import re
from base64 import b64encode
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import quote, unquote, urlsplit

from tools.errors import CallError

DEFAULT_PORTS = {"http": 80, "https": 443}
_URL = re.compile(r"(https?://[^/?#]*)([^#]*)", re.IGNORECASE)
_HOST = re.compile(r"[a-z0-9_.-]+|[0-9a-f:.]+")
_UNSAFE = re.compile(r"[^A-Za-z0-9._~!$&'()*+,;=:@/?%\[\]-]+|%(?![0-9A-Fa-f]{2})")


class Origin(NamedTuple):
    scheme: str
    host: str
    port: int

    @property
    def authority(self) -> str:
        """`host`, or `host:port` when the port is not the scheme's own."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == DEFAULT_PORTS[self.scheme] else f"{host}:{self.port}"


class Target(NamedTuple):
    origin: Origin
    path: str  # With the query, as it is sent.
    authorization: str  # From `user:password@`, or empty.


def parse_url(url: str) -> Target:
    """The error leaves the URL out, because it may be a secret."""
    try:
        match = _URL.match(url)
        if not match:
            raise ValueError("it must start with http:// or https://")
        origin, authorization = _parse_origin(match[1])
    except ValueError as error:
        raise CallError("tool_error", f"The URL is not valid: {error}.", reason="invalid url") from None
    path = escape_unsafe(match[2])
    return Target(origin, path if path.startswith("/") else f"/{path}", authorization)


def escape_unsafe(text: str) -> str:
    """Percent-encode what no URL may hold, and leave what is encoded already."""
    return _UNSAFE.sub(lambda match: encode(match[0]), text)


def encode(text: str) -> str:
    return quote(text, safe="", errors="replace")


def basic_authorization(username: str, password: str) -> str:
    return "Basic " + b64encode(f"{username}:{password}".encode(errors="replace")).decode()


@lru_cache(maxsize=1024)
def _parse_origin(text: str) -> tuple[Origin, str]:
    if re.search(r"[\s\\]", text):
        raise ValueError("its host holds a space or a backslash")
    try:
        parts = urlsplit(text)
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        raise ValueError("its host or port cannot be read") from None
    if not _HOST.fullmatch(host) or port == 0:
        raise ValueError("its host or port cannot be read" if host else "it names no host")
    authorization = ""
    if parts.username or parts.password:
        authorization = basic_authorization(unquote(parts.username or ""), unquote(parts.password or ""))
    return Origin(parts.scheme, host, port or DEFAULT_PORTS[parts.scheme]), authorization
