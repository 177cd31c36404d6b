import json
from base64 import b64encode
from itertools import count
from urllib.parse import parse_qs

import pytest

from tests.support import at_once
from tests.support.upstream import Reply, Upstream

VALUE = "s3cret-value"
BASIC = b64encode(f"ann:{VALUE}".encode()).decode()


def echo(request):
    return {"target": request.target, "headers": dict(request.headers)}


@pytest.mark.parametrize(
    ("auth", "header", "sent"),
    [
        ({"type": "bearer", "token_secret": "KEY"}, "Authorization", f"Bearer {VALUE}"),
        ({"type": "basic", "username": "ann", "password_secret": "KEY"}, "Authorization", f"Basic {BASIC}"),
        ({"type": "basic", "username": "{{LOGIN}}"}, "Authorization", f"Basic {BASIC}"),
        ({"type": "api_key", "key_secret": "KEY"}, "X-API-Key", VALUE),
        (
            {"type": "api_key", "key_secret": "KEY", "name": "Auth", "prefix": "Token "},
            "Auth",
            f"Token {VALUE}",
        ),
        ({"type": "api_key", "key_secret": "KEY", "in": "cookie", "name": "s"}, "Cookie", f"s={VALUE}"),
        ({"type": "api_key", "key_secret": "KEY", "in": "query", "name": "k"}, None, f"/?k={VALUE}"),
        ({"type": "api_key", "token_secret": "KEY", "header": "X-Key"}, "X-Key", VALUE),
        ({"type": "api_key", "token_secret": "KEY", "query": "k"}, None, f"/?k={VALUE}"),
    ],
)
def test_credentials_are_sent_and_never_shown(team, tool, upstream, auth, header, sent):
    team.set_secret("KEY", VALUE)
    team.set_secret("LOGIN", f"ann:{VALUE}")
    upstream.handle(echo)
    shown = json.dumps(tool(fields={"auth": auth})())
    [request] = upstream.requests
    assert (request.headers[header] if header else request.target) == sent
    assert VALUE not in shown
    assert BASIC not in shown


def test_credential_typed_in_place_of_its_name_is_refused_without_repeating_it(team):
    auth = {"type": "bearer", "token_secret": "sk-live-1234"}
    reply = team.owner.api.post("/tools", json={"name": "t", "endpoint": "https://example.com", "auth": auth})
    assert "name of a secret" in reply.text
    assert "sk-live-1234" not in reply.text


def test_secret_url_is_called_and_hidden(team, tool, upstream):
    team.set_secret(
        "HOOK", f"{upstream.url}/services/T01/B02/abcdef123456/?code=zyxwvu987654", hosts=[upstream.host]
    )
    upstream.handle(echo)
    shown = json.dumps(tool("{{HOOK}}/more?a=1")())
    assert upstream.requests[0].target == "/services/T01/B02/abcdef123456/more?code=zyxwvu987654&a=1"
    assert "abcdef123456" not in shown
    assert "zyxwvu987654" not in shown


def test_secret_goes_to_no_host_that_it_does_not_list(team, tool, upstream):
    team.set_secret("KEY", VALUE, hosts=["api.example.com"])
    team.owner.api.ok("PUT", "/variables/base", {"value": upstream.url})
    error = tool("{{vars.base}}/x", headers={"X-Key": "{{KEY}}"})()["error"]
    assert (error["code"], upstream.requests) == ("missing_secret", [])


@pytest.fixture
def login(team):
    """A token endpoint, and the `auth` that uses it."""
    with Upstream() as server:
        numbers = count(1)
        server.lifetime = 3600
        server.handle(
            lambda _: {"access_token": f"access-token-{next(numbers)}", "expires_in": server.lifetime}
        )
        server.auth = {
            "type": "oauth2_client_credentials",
            "token_url": f"{server.url}/token",
            "client_id": "ann",
            "client_secret": "CLIENT",
            "scope": "a b",
        }
        team.set_secret("CLIENT", VALUE)
        yield server


def test_calls_share_one_token_and_never_show_it(team, tool, upstream, login):
    upstream.handle(echo)
    run = tool(fields={"auth": login.auth})
    shown = json.dumps(at_once(5, lambda _: run()))
    [asked] = login.requests
    assert asked.headers["Authorization"] == f"Basic {BASIC}"
    assert parse_qs(asked.body.decode()) == {"grant_type": ["client_credentials"], "scope": ["a b"]}
    assert [request.headers["Authorization"] for request in upstream.requests] == [
        "Bearer access-token-1"
    ] * 5
    assert "access-token-1" not in shown


def test_expired_token_is_replaced(tool, upstream, login):
    login.lifetime = 0
    run = tool(fields={"auth": login.auth | {"client_auth": "body"}})
    run(), run()
    assert upstream.requests[1].headers["Authorization"] == "Bearer access-token-2"
    assert parse_qs(login.requests[0].body.decode())["client_secret"] == [VALUE]


@pytest.mark.parametrize(("method", "first", "requests"), [("GET", "success", 3), ("POST", "error", 2)])
def test_revoked_token_is_replaced_without_resending_a_write(tool, upstream, login, method, first, requests):
    upstream.handle(
        lambda request: Reply({}, status=401 if request.headers["Authorization"].endswith("1") else 200)
    )
    run = tool(method=method, fields={"auth": login.auth})
    assert [run()["status"], run()["status"]] == [first, "success"]
    assert len(upstream.requests) == requests


def test_refused_client_says_why_and_sends_nothing(tool, upstream, login):
    login.reply({"error": "invalid_client"}, status=401)
    error = tool(fields={"auth": login.auth})()["error"]
    assert ("401 (invalid client)" in error["message"], upstream.requests) == (True, [])


def test_token_goes_only_where_its_secret_may(team, tool, upstream, login):
    team.set_secret("CLIENT", VALUE, hosts=[login.host])
    assert (tool(fields={"auth": login.auth})()["error"]["code"], upstream.requests) == ("missing_secret", [])
