import gzip
import socket
import ssl
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from django.test import override_settings

from tests.support.upstream import Reply, Upstream
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.outbound import connections
from tools.outbound.addresses import AddressPolicy
from tools.outbound.http import Request, send
from tools.outbound.signing import signature_headers
from tools.outbound.urls import parse_url


def fetch(url, method="GET", *, allow=("127.0.0.1",), seconds=20, **request):
    return send(
        Request(method, url, **request), network=AddressPolicy.allowing(allow), deadline=Deadline(seconds)
    )


def failure(*arguments, **options):
    with pytest.raises(CallError) as caught:
        fetch(*arguments, **options)
    return caught.value


def redirect(upstream, status, location):
    upstream.handle(
        lambda request: Reply(status=status, headers={"Location": location}) if request.path == "/" else {}
    )


@pytest.fixture
def other():
    with Upstream() as running:
        yield running


def test_connection_is_kept_for_the_next_request(upstream):
    fetch(upstream.url), fetch(upstream.url)
    assert upstream.requests[0].handler is upstream.requests[1].handler


def test_write_takes_no_connection_that_the_server_may_be_closing(upstream, monkeypatch):
    fetch(upstream.url)
    monkeypatch.setattr("tools.outbound.http.WRITE_MAX_IDLE_SECONDS", 0)
    fetch(upstream.url, "POST")
    assert upstream.requests[0].handler is not upstream.requests[1].handler


def test_connection_that_the_server_closed_is_not_used_for_a_write(upstream):
    fetch(upstream.url)
    upstream.requests[0].handler.connection.shutdown(socket.SHUT_RDWR)
    assert fetch(upstream.url, "POST").status == 200


def test_broken_connection_repeats_a_read_once_and_a_write_never(upstream):
    upstream.handle(lambda _: None)
    assert (failure(upstream.url).reason, len(upstream.requests)) == ("connection broken", 2)
    assert ("outcome is unknown" in failure(upstream.url, "POST").message, len(upstream.requests)) == (
        True,
        3,
    )


def test_refused_connection_says_that_nothing_was_sent():
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        assert "nothing was sent" in failure(f"http://127.0.0.1:{unheard.getsockname()[1]}", "POST").message


def test_interim_reply_is_not_taken_for_the_answer(upstream):
    upstream.handle(
        lambda request: request.handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a>\r\n\r\n") and [1]
    )
    assert fetch(upstream.url).body == b"[1]"


def answer_and_hang_up(upstream, rest):
    upstream.handle(lambda request: request.handler.wfile.write(b"HTTP/1.1 200 OK\r\n" + rest) and None)


def framings(body, encoding=b""):
    """The same body, ended by its length, by a last chunk and by the connection."""
    chunks = b"".join(b"%x\r\n%s\r\n" % (len(part), part) for part in (body[:5], body[5:], b""))
    return [
        encoding + b"Content-Length: %d\r\n\r\n%s" % (len(body), body),
        encoding + b"Transfer-Encoding: chunked\r\n\r\n" + chunks,
        encoding + b"Connection: close\r\n\r\n" + body,
    ]


BODY = bytes(range(256)) * 600
PLAIN, ZIPPED = framings(BODY), framings(gzip.compress(BODY), b"Content-Encoding: gzip\r\n")


def test_reply_is_whole_however_it_is_framed(upstream):
    for rest in PLAIN + ZIPPED:
        answer_and_hang_up(upstream, b"Vary: Accept\r\nvary: Origin\r\n" + rest)
        reply = fetch(upstream.url)
        assert (reply.body, reply.headers["vary"]) == (BODY, "Accept, Origin")


def test_reply_cut_short_is_no_result(upstream):
    for rest in PLAIN[:2] + ZIPPED[:2]:
        answer_and_hang_up(upstream, rest[:-20])
        assert failure(upstream.url).reason == "connection broken"


def test_deadline_ends_dripping_headers_and_a_silent_handshake(upstream):
    @upstream.handle
    def drip(request):
        for byte in b"HTTP/1.1 200 OK\r\n" + b"A: b\r\n" * 90:
            request.handler.wfile.write(bytes([byte]))
            time.sleep(0.1)

    assert failure(upstream.url, seconds=0.3).code == "timeout"
    with socket.create_server(("127.0.0.1", 0)) as silent:
        error = failure(f"https://127.0.0.1:{silent.getsockname()[1]}", "POST", seconds=0.3)
    assert (error.code, "unknown" in error.message) == ("timeout", False)


def test_redirect_keeps_credentials_within_the_origin_only(upstream, other):
    for location, server, expected in (("/next", upstream, "k"), (f"{other.url}/next", other, None)):
        redirect(upstream, 302, location)
        assert fetch(upstream.url, headers={"X-Api-Key": "k"}).url == f"{server.url}/next"
        assert server.requests[-1].headers["X-Api-Key"] == expected


def test_each_redirect_passes_the_address_check(upstream, other):
    redirect(upstream, 302, other.url)
    assert (failure(upstream.url, allow=[upstream.host]).code, other.requests) == ("blocked_host", [])


def test_redirect_takes_no_body_and_no_secret_to_another_origin(upstream, other):
    redirect(upstream, 307, f"{other.url}/?key=s%2Fecret")
    assert failure(upstream.url, "POST", body=b"x").reason == "redirect refused"
    assert failure(upstream.url, secrets=["s/ecret"]).reason == "redirect refused"
    assert other.requests == []


@pytest.mark.parametrize(
    ("status", "methods"),
    [(301, ["DELETE"]), (302, ["DELETE", "GET"]), (303, ["DELETE", "GET"]), (307, ["DELETE", "DELETE"])],
)
def test_write_follows_a_redirect_only_when_the_server_says_that_it_did_not_act(upstream, status, methods):
    redirect(upstream, status, "/next")
    with suppress(CallError):
        fetch(upstream.url, "DELETE")
    assert [request.method for request in upstream.requests] == methods


def test_redirect_loop_and_other_schemes_are_refused(upstream):
    redirect(upstream, 302, "/")
    assert failure(upstream.url).reason == "too many redirects"
    redirect(upstream, 302, f"ftp://{upstream.host}/")
    assert failure(upstream.url).reason == "redirect refused"


def test_headers_cannot_split_or_reframe_a_request(upstream):
    assert failure(upstream.url, headers={"A": "b\r\nC: d"}).reason == "invalid header"
    fetch(upstream.url, "POST", headers={"Host": "other", "content-length": "1", "A": "é"}, body=b"abc")
    [request] = upstream.requests
    assert (request.headers["Host"], request.body, request.headers["A"].encode("latin-1")) == (
        upstream.host,
        b"abc",
        "é".encode(),
    )


@pytest.mark.parametrize(
    "url",
    ["example.com", "http://", "http://a b/", "http://a\\@b/", "http://a:x/", "http://a:0/", "http://[/"],
)
def test_unclear_url_is_refused(url):
    with pytest.raises(CallError, match="not valid"):
        parse_url(url)


def test_url_is_normalised():
    target = parse_url("HTTPS://u:p@Bücher.example:443?q=a b%20c%#top")
    assert (target.origin.authority, target.path, target.authorization) == (
        "xn--bcher-kva.example",
        "/?q=a%20b%20c%25",
        "Basic dTpw",
    )


@pytest.fixture
def secure(tmp_path):
    """An https server for `localhost`, whose certificate is at `.authority`."""
    key = ec.generate_private_key(ec.SECP256R1())
    name, now = x509.Name.from_rfc4514_string("CN=localhost"), datetime.now(UTC)
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), 1, now - timedelta(1), now + timedelta(1))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("localhost")]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path = tmp_path / "server.pem"
    path.write_bytes(certificate.public_bytes(pem) + private)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    server = Upstream()
    server.socket = context.wrap_socket(server.socket, server_side=True)
    server.authority, server.url = str(path), f"https://localhost:{server.port}"
    with server:
        yield server


def test_private_authority_is_trusted_only_when_configured_and_for_its_own_name(secure):
    assert "HIVE_CA_BUNDLE" in failure(secure.url).message
    with override_settings(HIVE_CA_BUNDLE=secure.authority):
        assert [fetch(secure.url).status, fetch(secure.url).status] == [200, 200]
        assert failure(f"https://{secure.host}").reason == "certificate"
    assert secure.requests[0].handler is secure.requests[1].handler


def test_proxy_carries_public_hosts_to_the_checked_address(upstream, other, secure, monkeypatch):
    def relay(source, target):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(data)

    @upstream.handle
    def tunnel(request):
        with socket.create_connection(("127.0.0.1", secure.port)) as onward:
            request.handler.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")
            threading.Thread(target=relay, args=(onward, request.handler.connection), daemon=True).start()
            relay(request.handler.connection, onward)

    with override_settings(HIVE_PROXY=f"http://u:p@{upstream.host}", HIVE_CA_BUNDLE=secure.authority):
        assert (fetch(other.url).status, upstream.requests) == (200, [])
        monkeypatch.setattr(connections, "is_public", lambda _: True)  # Loopback plays the public host.
        assert fetch(secure.url).status == 200
        upstream.reply(status=407)
        assert failure(f"http://localhost:{other.port}").reason == "proxy failed"
    asked = upstream.requests[0]
    assert (asked.method, asked.target, asked.headers["Proxy-Authorization"]) == (
        "CONNECT",
        secure.host,
        "Basic dTpw",
    )


@pytest.mark.parametrize("secret", ["0123456789abcdef01234567", "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3"])
def test_signature_matches_the_standard(secret):
    headers = signature_headers(secret, "msg_1", b'{"a":1}', at=1800000000)
    assert headers["webhook-signature"] == "v1,WRc6Xd4WrzAJRPTaTP6jhOvg85wKhXGk9P8g0QhZC/g="
