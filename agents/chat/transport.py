"""The SDKs' way out: Hive's own connections, with the address check, the proxy and the deadline."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from http.client import HTTPException, HTTPResponse

import httpx2
from urllib3.exceptions import HTTPError

from tools.deadlines import Deadline
from tools.limits import MB
from tools.outbound.addresses import AddressPolicy
from tools.outbound.connections import Connection, body_chunks, checked_addresses
from tools.outbound.urls import parse_url

MAX_STREAM_BYTES = 32 * MB  # Each token arrives in a few hundred bytes of JSON.


def checked_client(base_url: str, network: AddressPolicy, deadline: Deadline) -> httpx2.Client:
    """It can reach that one origin and nothing else. Raises CallError for an address that is not allowed."""
    return httpx2.Client(
        transport=_Transport(base_url, network, deadline), trust_env=False, follow_redirects=False
    )


@contextmanager
def _as_transport_errors() -> Iterator[None]:
    try:
        yield
    except (OSError, HTTPException, HTTPError) as error:
        cause = (
            getattr(error, "verify_message", "") or getattr(error, "strerror", "") or "the connection broke"
        )
        raise httpx2.TransportError(cause.rstrip(".").lower()) from None


class _Transport(httpx2.BaseTransport):
    def __init__(self, base_url: str, network: AddressPolicy, deadline: Deadline) -> None:
        self._origin, self._network, self._deadline = parse_url(base_url).origin, network, deadline
        self._addresses = checked_addresses(self._origin, network, deadline)

    def handle_request(self, request: httpx2.Request) -> httpx2.Response:
        connection = Connection(self._origin, self._network)
        headers = dict(request.headers) | {"accept-encoding": "identity"}
        with ExitStack() as stack, _as_transport_errors():
            stack.callback(connection.close)
            stack.enter_context(self._deadline.interrupting(connection.interrupt))
            connection.open(self._addresses, self._deadline)
            path = request.url.raw_path.decode()
            connection.request(request.method, path, request.read(), headers)
            response = connection.getresponse()
            stack.callback(response.close)
            kept = [pair for pair in response.getheaders() if pair[0].lower() != "content-encoding"]
            return httpx2.Response(response.status, headers=kept, stream=_Body(response, stack.pop_all()))


class _Body(httpx2.SyncByteStream):
    def __init__(self, response: HTTPResponse, cleanup: ExitStack) -> None:
        self._response, self._cleanup = response, cleanup

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        with _as_transport_errors():
            for chunk in body_chunks(self._response):
                if (size := size + len(chunk)) > MAX_STREAM_BYTES:
                    raise httpx2.TransportError(f"its reply passed the limit of {MAX_STREAM_BYTES // MB} MB")
                yield chunk

    def close(self) -> None:
        self._cleanup.close()
