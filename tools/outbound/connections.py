"""Connections that reach only checked addresses, and the pool that keeps them open."""

import http.client
import socket
import ssl
import threading
import time
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from ipaddress import ip_address

import certifi
from django.conf import settings
from urllib3 import HTTPResponse
from urllib3.util import wait_for_read

from tools.deadlines import Deadline
from tools.errors import CallError
from tools.outbound.addresses import AddressPolicy, is_public
from tools.outbound.urls import Origin, parse_url

MAX_IDLE_SECONDS = 50  # Load balancers commonly close at 60.
SWEEP_SECONDS = 10
CHUNK_BYTES = 64 * 1024
NEXT_ADDRESS_SECONDS = 3  # How long one address may hold up the others.


class _Response(http.client.HTTPResponse):
    def _read_status(self) -> tuple[str, int, str]:
        """Skip interim replies. http.client would take a 103 for the answer."""
        while True:
            version, status, reason = super()._read_status()  # type: ignore[misc]
            if status >= 200 or status == 101:
                return version, status, reason
            http.client.parse_headers(self.fp)


class Connection(http.client.HTTPConnection):
    """It has no timeouts of its own once open: the deadline calls `interrupt`."""

    response_class = _Response
    auto_open = 0  # Only `open` may connect, because only it checks the address.

    def __init__(self, origin: Origin, network: AddressPolicy) -> None:
        super().__init__(origin.host, origin.port, timeout=None)
        self.origin = origin
        self.network = network
        self.idle_since = 0.0
        self.interrupted = False
        # http.client lets go of `sock` while the last reply on it is still being read.
        self._wire: socket.socket | None = None

    def interrupt(self) -> None:
        self.interrupted = True
        if self._wire:
            with suppress(OSError):
                socket.socket.shutdown(self._wire, socket.SHUT_RDWR)

    def open(self, addresses: list[str], deadline: Deadline) -> None:
        *others, last = addresses
        for address in others:
            with suppress(OSError):
                self._reach(address, deadline, NEXT_ADDRESS_SECONDS)
                break
        else:
            self._reach(last, deadline, deadline.seconds)
        self.sock.settimeout(None)
        if self.origin.scheme == "https":
            self._start_tls(deadline)

    def _reach(self, address: str, deadline: Deadline, seconds: float) -> None:
        self.close()
        deadline.check()
        seconds = min(seconds, deadline.remaining() + 0.01)
        if settings.HIVE_PROXY and is_public(ip_address(address)):
            self._tunnel_to(address, seconds)
            return
        self.sock = self._wire = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.sock.settimeout(seconds)
        self.sock.connect((address, self.origin.port))

    def _tunnel_to(self, address: str, seconds: float) -> None:
        """The proxy is given the checked address. Given the name, it could resolve another."""
        proxy = parse_url(settings.HIVE_PROXY)
        target = f"[{address}]:{self.origin.port}" if ":" in address else f"{address}:{self.origin.port}"
        login = f"Proxy-Authorization: {proxy.authorization}\r\n" if proxy.authorization else ""
        try:
            self.sock = self._wire = socket.create_connection((proxy.origin.host, proxy.origin.port), seconds)
        except OSError:
            raise _proxy_error("could not be reached") from None
        self.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.sock.sendall(f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n".encode())
        with _Response(self.sock, method="CONNECT") as answer:
            answer.begin()
            if answer.status != 200:
                raise _proxy_error(f"answered {answer.status} for {self.origin.authority}")

    def _start_tls(self, deadline: Deadline) -> None:
        assert self._wire is not None
        self.sock = self._wire = secured = _tls_context(settings.HIVE_CA_BUNDLE).wrap_socket(
            self._wire, server_hostname=self.origin.host.rstrip("."), do_handshake_on_connect=False
        )
        deadline.check()
        secured.do_handshake()


def body_chunks(response: http.client.HTTPResponse) -> Iterator[bytes]:
    """Decompressed, and each as soon as it has arrived."""
    body: http.client.HTTPResponse | HTTPResponse = response
    if encoding := response.getheader("content-encoding"):
        body = HTTPResponse(response, {"content-encoding": encoding}, preload_content=False)
    while chunk := body.read1(CHUNK_BYTES):
        yield chunk
    if response.length:  # http.client ends a body that was cut short as if it were whole.
        raise http.client.IncompleteRead(b"", response.length)


def _proxy_error(what: str) -> CallError:
    message = f"The outbound proxy {what}, so nothing was sent. The operator can check HIVE_PROXY."
    return CallError("upstream_error", message, reason="proxy failed")


@cache
def _tls_context(extra_authorities: str) -> ssl.SSLContext:
    context = ssl.create_default_context(cafile=certifi.where())
    if extra_authorities:
        try:
            context.load_verify_locations(extra_authorities)
        except OSError:
            message = "HIVE_CA_BUNDLE is not a readable PEM file. The operator of this Hive can correct it."
            raise CallError("tool_error", message, reason="certificate") from None
    context.set_alpn_protocols(["http/1.1"])
    return context


def checked_addresses(origin: Origin, network: AddressPolicy, deadline: Deadline) -> list[str]:
    """A name is looked up in a thread of its own, because nothing can interrupt the resolver."""
    with suppress(ValueError):
        return network.choose(origin.host, origin.port, [str(ip_address(origin.host))])
    found = deadline.waiting_for(lambda: network.resolve(origin.host, origin.port), "resolver")
    deadline.check()
    return found.result()


class Pool:
    """Idle connections by policy and origin, so no workspace inherits one that it may not open."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: dict[tuple[AddressPolicy, Origin], deque[Connection]] = {}
        self._count = 0
        self._swept_at = time.monotonic()

    def take(self, origin: Origin, network: AddressPolicy, max_idle_seconds: float) -> Connection | None:
        while True:
            with self._lock:
                idle = self._idle.get((network, origin))
                if not idle or time.monotonic() - idle[-1].idle_since > max_idle_seconds:
                    return None
                connection = idle.pop()
                self._count -= 1
            if not wait_for_read(connection.sock, timeout=0):  # There is something to read once it is closed.
                return connection
            connection.close()

    def give(self, connection: Connection) -> None:
        connection.idle_since = now = time.monotonic()
        surplus = []
        with self._lock:
            if now - self._swept_at > SWEEP_SECONDS:
                surplus = self._remove_expired(now)
            idle = self._idle.setdefault((connection.network, connection.origin), deque())
            idle.append(connection)
            if self._count < settings.HIVE_MAX_CALLS:
                self._count += 1
            else:
                surplus.append(idle.popleft())
        for old in surplus:
            old.close()

    def _remove_expired(self, now: float) -> list[Connection]:
        expired = []
        for idle in self._idle.values():
            while idle and now - idle[0].idle_since > MAX_IDLE_SECONDS:
                expired.append(idle.popleft())
        self._idle = {key: idle for key, idle in self._idle.items() if idle}
        self._count -= len(expired)
        self._swept_at = now
        return expired


pool = Pool()
