import httpx2
import pytest
from django.test import override_settings

from agents.chat.transport import checked_client
from tests.tools.outbound.test_http import secure  # noqa: F401
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.outbound import connections
from tools.outbound.addresses import AddressPolicy


def get(url, seconds=20):
    with checked_client(url, AddressPolicy.allowing(["127.0.0.1"]), Deadline(seconds)) as client:
        return client.get(url)


def test_private_authority_is_trusted_only_when_configured(secure):  # noqa: F811
    with pytest.raises(httpx2.TransportError, match="certificate"):
        get(secure.url)
    with override_settings(HIVE_CA_BUNDLE=secure.authority):
        assert get(secure.url).json() == {"ok": True}


def test_proxy_is_asked_for_the_checked_address(upstream, monkeypatch):
    monkeypatch.setattr(connections, "is_public", lambda _: True)  # Loopback plays the public host.
    upstream.reply(status=407)
    with override_settings(HIVE_PROXY=upstream.url), pytest.raises(CallError, match="proxy answered 407"):
        get(f"https://localhost:{upstream.port}")
    assert [(each.method, each.target) for each in upstream.requests] == [("CONNECT", upstream.host)]


def test_deadline_ends_a_request_that_is_never_answered(upstream):
    upstream.handle(lambda request: request.handler.rfile.read() or None)
    with pytest.raises(httpx2.TransportError):
        get(upstream.url, seconds=0.5)
