"""The one HTTP client: for tools, code's `fetch`, web search, alerts and imports.

It drives http.client itself, and urllib3 decompresses. A requests Session costs more CPU a call,
keeps cookies, reads a redirect's whole body and forwards API keys to other hosts.
"""

import re
import ssl
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from http.client import HTTPException, HTTPResponse
from urllib.parse import unquote, urljoin

from urllib3.exceptions import DecodeError, HTTPError

from hive import __version__
from tools import samples
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.limits import MAX_REPLY_BYTES, MB
from tools.outbound.addresses import AddressPolicy
from tools.outbound.connections import MAX_IDLE_SECONDS, Connection, body_chunks, checked_addresses, pool
from tools.outbound.messages import READ_METHODS, Reply, Request
from tools.outbound.urls import Origin, Target, parse_url
from tools.samples import service as sample_service

MAX_REDIRECTS = 10
REDIRECTS = frozenset({301, 302, 303, 307, 308})
# A server may close an idle connection just as a request sets off, and a write cannot be sent again.
# Common servers wait 2 s or more, so a write takes only a connection that was in use a moment ago.
WRITE_MAX_IDLE_SECONDS = 1
# The client sets these itself. A caller's own are dropped.
MANAGED_HEADERS = frozenset(
    {
        "host",
        "content-length",
        "transfer-encoding",
        "connection",
        "upgrade",
        "expect",
        "te",
        "accept-encoding",
    }
)
DEFAULT_HEADERS = {
    "user-agent": ("User-Agent", f"Hive/{__version__}"),
    "accept": ("Accept", "*/*"),
    "accept-encoding": ("Accept-Encoding", "gzip, deflate"),
}
TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
OUTCOME_UNKNOWN = (
    "The request was sent, so its outcome is unknown: check whether it took effect before repeating it."
)
DELIVERED = "The service did receive the request, so check whether it took effect before repeating it."

EventReader = Callable[[bytes], bool]


class _BrokenConnection(CallError):
    pass


def send(
    request: Request,
    *,
    network: AddressPolicy,
    deadline: Deadline,
    max_bytes: int = MAX_REPLY_BYTES,
    follow_redirects: bool = True,
    on_events: EventReader | None = None,
) -> Reply:
    """The reply, whatever its status, or a CallError. A write is sent at most once.

    `on_events` is given each piece of a `text/event-stream` reply, and returns True to stop reading.
    """
    tries = 1
    wrote = False
    for _ in range(MAX_REDIRECTS + 1):
        try:
            try:
                reply = _Exchange(request, network, deadline, max_bytes, on_events).run()
            except _BrokenConnection:
                if request.is_write or tries > 1:
                    raise
                tries += 1
                reply = _Exchange(request, network, deadline, max_bytes, on_events).run(fresh=True)
        except CallError as error:
            if wrote:
                error.message += f" This followed a redirect. {DELIVERED}"
            raise
        if not (follow_redirects and reply.status in REDIRECTS and "location" in reply.headers):
            reply.tries = tries
            return reply
        wrote = wrote or (request.is_write and reply.status in (302, 303))
        request = _redirected(request, reply)
    message = f"The service redirected more than {MAX_REDIRECTS} times. Check the URL."
    raise CallError("upstream_error", message, reason="too many redirects")


def _redirected(request: Request, reply: Reply) -> Request:
    try:
        # Header values arrive as Latin-1, and servers write a Location in UTF-8.
        url = urljoin(request.url, reply.headers["location"].encode("latin-1").decode(errors="replace"))
        old, new = parse_url(request.url).origin, parse_url(url).origin
    except (CallError, ValueError):
        raise _not_followed(reply, "an address that is not an http or https URL") from None
    if request.method not in READ_METHODS and reply.status == 301:
        # As a GET the write would silently not happen, and sent again it might happen twice.
        raise _not_followed(reply, f"{url.partition('?')[0]}, and Hive does not send a write twice")
    if request.method not in READ_METHODS and reply.status in (302, 303):
        headers = {name: value for name, value in request.headers.items() if name.lower() != "content-type"}
        request = replace(request, method="GET", headers=headers, body=None)
    if new == old or (old == Origin("http", new.host, 80) and new == Origin("https", old.host, 443)):
        return replace(request, url=url)
    if request.method not in READ_METHODS or request.body:
        raise _not_followed(reply, f"{new.authority}, and Hive does not carry a write to another host")
    if any(secret in url or secret in unquote(url) for secret in request.secrets):
        raise _not_followed(reply, f"{new.authority}, with a secret in the address")
    # Any header may be a credential, so another origin gets none.
    return replace(request, url=url, headers={})


def _not_followed(reply: Reply, where: str) -> CallError:
    return CallError(
        "upstream_error",
        f"The service redirected to {where}. If it has moved, change the URL.",
        reason="redirect refused",
        metadata={"status": reply.status},
    )


def _wire_headers(request: Request, target: Target) -> dict[str, str]:
    headers = {"host": ("Host", target.origin.authority), **DEFAULT_HEADERS}
    if target.authorization:
        headers["authorization"] = ("Authorization", target.authorization)
    for name, value in request.headers.items():
        if not TOKEN.fullmatch(name) or CONTROL_CHARACTER.search(value):
            message = (
                f"The header {name[:100]!r} holds a line break or another character that headers cannot."
            )
            raise CallError("tool_error", message, reason="invalid header")
        if (key := name.lower()) not in MANAGED_HEADERS:
            # http.client writes Latin-1, so this puts UTF-8 on the wire.
            headers[key] = (
                name,
                value if value.isascii() else value.encode(errors="replace").decode("latin-1"),
            )
    return dict(headers.values())


def _reply_headers(response: HTTPResponse) -> dict[str, str]:
    headers: dict[str, str] = {}
    for name, value in response.getheaders():
        name = name.lower()
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


class _Exchange:
    """One request and its reply, on one connection."""

    def __init__(
        self,
        request: Request,
        network: AddressPolicy,
        deadline: Deadline,
        max_bytes: int,
        on_events: EventReader | None,
    ) -> None:
        self.request = request
        self.network = network
        self.deadline = deadline
        self.max_bytes = max_bytes
        self.on_events = on_events
        self.target = parse_url(request.url)
        self.sent = False

    def run(self, *, fresh: bool = False) -> Reply:
        request, origin = self.request, self.target.origin
        if not TOKEN.fullmatch(request.method) or request.method.upper() == "CONNECT":
            raise CallError("tool_error", f"{request.method[:40]!r} is not a method that Hive sends.")
        headers = _wire_headers(request, self.target)
        self.deadline.check()
        if origin.host == samples.HOST:
            return sample_service.answer(request)
        max_idle = WRITE_MAX_IDLE_SECONDS if request.is_write else MAX_IDLE_SECONDS
        kept = None if fresh else pool.take(origin, self.network, max_idle)
        connection = kept or Connection(origin, self.network)
        reusable = False
        try:
            with self.deadline.interrupting(connection.interrupt):
                if not kept:
                    connection.open(checked_addresses(origin, self.network, self.deadline), self.deadline)
                    self.deadline.check()
                self.sent = True
                reply, complete = self._converse(connection, headers)
            if connection.interrupted:  # A reply that ends with its connection would look complete.
                raise TimeoutError
            reusable = complete and connection.sock is not None and reply.status != 101
            return reply
        except (OSError, HTTPException, HTTPError, ValueError) as error:
            raise self._failure(error) from None
        finally:
            if reusable:
                pool.give(connection)
            else:
                connection.close()

    def _converse(self, connection: Connection, headers: dict[str, str]) -> tuple[Reply, bool]:
        request = self.request
        # A server may answer, with a 413 say, and hang up before it has read the whole body.
        with suppress(BrokenPipeError, ConnectionResetError):
            connection.request(request.method, self.target.path, request.body, headers)
        with connection.getresponse() as response:
            reply = Reply(response.status, response.reason, _reply_headers(response), b"", request.url)
            reply.body, complete = self._read(response, reply)
        return reply, complete

    def _read(self, response: HTTPResponse, reply: Reply) -> tuple[bytes, bool]:
        """The body, and whether it was read to its end."""
        if (response.length or 0) > self.max_bytes:
            raise self._too_large(response.status)
        on_events = self.on_events if reply.media_type == "text/event-stream" else None
        body = bytearray()
        for chunk in body_chunks(response):
            body += chunk
            if len(body) > self.max_bytes:
                raise self._too_large(response.status)
            if on_events and on_events(chunk):
                return bytes(body), False
        return bytes(body), True

    def _too_large(self, status: int) -> CallError:
        advice = DELIVERED if self.request.is_write else "Ask for less, such as one page at a time."
        message = f"The reply is larger than the limit of {self.max_bytes / MB:g} MB. {advice}"
        return CallError("too_large", message, metadata={"status": status})

    def _failure(self, error: Exception) -> CallError:
        host = self.target.origin.authority
        unknown = self.sent and self.request.is_write
        if self.deadline.passed:
            waited = f"{host} did not answer in time." if self.sent else f"{host} was not reached in time."
            return self.deadline.error(OUTCOME_UNKNOWN if unknown else waited)
        if isinstance(error, DecodeError):
            message = f"The reply from {host} could not be decompressed. {DELIVERED if unknown else ''}"
            return CallError("upstream_error", message.strip(), reason="unreadable reply")
        if self.sent:
            advice = OUTCOME_UNKNOWN if unknown else "Try again later."
            message = f"The connection to {host} broke before a whole reply arrived. {advice}"
            return _BrokenConnection("upstream_error", message, reason="connection broken")
        if isinstance(error, ssl.SSLCertVerificationError):
            message = (
                f"The certificate of {host} is not trusted ({error.verify_message.rstrip('.')}), so nothing "
                "was sent. The operator can add a private authority with HIVE_CA_BUNDLE."
            )
            return CallError("upstream_error", message, reason="certificate")
        if isinstance(error, ssl.SSLError):
            message = (
                f"No secure connection to {host} could be made. Check that it speaks https on that port."
            )
            return CallError("upstream_error", message, reason="tls failed")
        cause = (getattr(error, "strerror", "") or "no answer").lower()
        message = f"Could not connect to {host} ({cause}), so nothing was sent. Check that it is running."
        return CallError("upstream_error", message, reason="connection failed")
