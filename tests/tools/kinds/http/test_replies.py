import gzip
import json
import time
from base64 import b64encode

import pytest

from tests.support.upstream import Reply

PNG = b"\x89PNG\r\n\x1a\n\x00\x01"
CSV = "id,név\n" + "1,Åsa\n" * 4000
TOKEN = "sk-live/9f8e+7d6c"
RESULTS = [
    ("text/plain", "pong", "pong"),
    ("text/plain", "123", "123"),
    ("image/png", PNG, {"content_type": "image/png", "size": len(PNG), "base64": b64encode(PNG).decode()}),
    ("application/json", '{"city": "Tromsø 東京"}', {"city": "Tromsø 東京"}),
    ("application/vnd.api+json", b"\xef\xbb\xbf[12345678901234567890]", [12345678901234567890]),
    ("application/json", '{"h": "<script>1</script>"}', {"h": "<script>1</script>"}),
    ("application/json", "not json", "not json"),
    ("text/csv", CSV, CSV),
    ("text/plain; charset=ISO-8859-1", b"caf\xe9", "café"),
    ("application/json", b'["caf\xe9"]', ["café"]),
    ("text/csv", "café".encode("utf-16"), "café"),
    ("text/xml", b'<?xml encoding="koi8-r"?><a>\xd1</a>', '<?xml encoding="koi8-r"?><a>я</a>'),
    ("text/xml", '<?xml encoding="utf-16"?><a>é</a>', '<?xml encoding="utf-16"?><a>é</a>'),
    ("application/vnd.github.diff; charset=utf-8", "diff --git", "diff --git"),
]


def test_reply_becomes_the_result_by_its_type(tool, upstream):
    run = tool()
    for content_type, body, expected in RESULTS:
        upstream.reply(body=body, headers={"Content-Type": content_type})
        assert run()["result"] == expected


def test_empty_reply_is_null(tool, upstream):
    upstream.reply(status=204)
    execution = tool()()
    assert (execution["status"], execution["result"]) == ("success", None)
    assert execution["metadata"] == {"status": 204, "tries": 1}


def test_markup_in_a_reply_is_text_on_the_page(team, tool, upstream):
    upstream.reply({"h": "<script>1</script>"})
    page = team.owner.pages.get(f"/tools/tests/{tool()()['id']}").text
    assert "&lt;script&gt;1" in page
    assert "<script>1" not in page


@pytest.mark.parametrize("status", [200, 500])
def test_echoed_token_is_redacted_everywhere(team, tool, upstream, status):
    team.set_secret("KEY", TOKEN)
    upstream.handle(
        lambda request: Reply({"got": request.headers["Authorization"], "at": request.target}, status=status)
    )
    execution = tool("/?key={{KEY}}", headers={"Authorization": "Bearer {{KEY}}"})()
    assert upstream.requests[0].headers["Authorization"] == f"Bearer {TOKEN}"
    stored = team.owner.api.get(f"/executions/{execution['id']}").text
    assert "9f8e" not in json.dumps(execution) + stored
    assert "[redacted]" in execution["detail"]["reply"]["body"]


def test_write_is_sent_once_after_a_503(tool, upstream):
    upstream.reply(status=503)
    execution = tool(method="POST", fields={"retries": 3})()
    assert (execution["error"]["code"], len(upstream.requests)) == ("upstream_error", 1)


def test_write_that_outlasts_its_timeout_has_an_unknown_outcome(tool, upstream):
    upstream.handle(lambda _: time.sleep(3))
    error = tool(method="POST", fields={"timeout_seconds": 1})()["error"]
    assert (error["code"], len(upstream.requests)) == ("timeout", 1)
    assert "outcome is unknown" in error["message"]


def test_dripping_reply_ends_at_the_deadline(tool, upstream):
    @upstream.handle
    def drip(request):
        request.handler.wfile.write(b"HTTP/1.1 200 OK\r\nConnection: close\r\n\r\n")
        for _ in range(600):
            request.handler.wfile.write(b"1")
            time.sleep(0.1)

    assert tool(fields={"timeout_seconds": 1})()["error"]["code"] == "timeout"


def test_slow_reply_within_the_timeout_succeeds_over_mcp(team, tool, upstream):
    upstream.handle(lambda _: time.sleep(1.5) or {"done": True})
    name = tool(fields={"timeout_seconds": 90}).name
    result = team.add_agent([name]).mcp("tools/call", {"name": name}).json()["result"]
    assert json.loads(result["content"][0]["text"]) == {"done": True}


def test_cookie_is_neither_sent_back_nor_kept(tool, upstream):
    upstream.reply({}, headers={"Set-Cookie": "session=abc123"})
    run = tool()
    executions = [run(), run()]
    assert upstream.requests[1].headers["Cookie"] is None
    assert "abc123" not in json.dumps(executions)


def test_compressed_reply_is_capped_after_decompression(tool, upstream):
    run = tool()
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
    upstream.reply(body=gzip.compress(b"[1]"), headers=headers)
    assert run()["result"] == [1]
    upstream.reply(body=gzip.compress(bytes(11 * 2**20)), headers=headers)
    error = run()["error"]
    assert (error["code"], "10 MB" in error["message"]) == ("too_large", True)


def test_read_is_retried_as_asked(tool, upstream):
    replies = iter([Reply(status=429, headers={"Retry-After": "0"}), Reply(status=502), Reply({"n": 1})])
    upstream.handle(lambda _: next(replies))
    execution = tool(fields={"retries": 2})()
    assert (execution["result"], execution["metadata"]) == ({"n": 1}, {"status": 200, "tries": 3})


def test_retry_that_cannot_fit_the_deadline_is_not_waited_for(tool, upstream):
    upstream.reply(status=429, headers={"Retry-After": "120"})
    error = tool(fields={"retries": 2})()["error"]
    assert ("Call again in 120 s" in error["message"], len(upstream.requests)) == (True, 1)


def test_select_trims_the_reply(tool, upstream):
    upstream.reply({"data": [{"id": 1, "big": "x"}, {"id": 2}]})
    assert tool(select="data[].id")()["result"] == [1, 2]
    assert "request succeeded" in tool(select="abs(data)")()["error"]["message"]
    upstream.reply(body="<h1>Sign in</h1>", headers={"Content-Type": "text/html"})
    assert "Sign in" in tool(select="data[].id")()["error"]["message"]


def test_secret_that_xml_escaped_is_redacted(team, tool, upstream):
    team.set_secret("KEY", "it's-a-secret")
    upstream.reply(body="<a>it&apos;s-a-secret</a>", headers={"Content-Type": "text/xml"})
    assert tool(headers={"X-Key": "{{KEY}}"})()["result"] == "<a>[redacted]</a>"


REASONS = [
    (429, {"error": "slow_down"}, "rate limit"),
    (404, "channel_not_found", "channel not found"),
    (400, {"ok": False, "error": "invalid_auth"}, "invalid auth"),
    (402, {"error": {"type": "card_error", "code": "card_declined"}}, "card declined"),
    (400, {"errors": [{"code": "InvalidSymbol"}]}, "invalid symbol"),
    (404, {"error": "Order 1234 was not found", "code": 20404}, "not found"),
    (401, {"error": "my_secret_word"}, "unauthorized"),
    (301, "<Error><Code>PermanentRedirect</Code></Error>", "moved permanently"),
    (503, "<html>down</html>", "service unavailable"),
]


def test_reason_is_the_services_own_code_or_the_status_phrase(team, tool, upstream):
    from tools.models import Execution

    team.set_secret("KEY", "my_secret_word")
    run = tool(headers={"X-Key": "{{KEY}}"})
    for status, body, reason in REASONS:
        upstream.reply(**{"body" if isinstance(body, str) else "json": body}, status=status)
        assert Execution.objects.get(pk=run()["id"]).error_reason == reason


def test_private_host_is_refused_until_allowed_even_with_a_pooled_connection(team, tool, upstream):
    run = tool()
    assert run()["status"] == "success"
    team.allow()
    execution = run()
    assert (execution["error"]["code"], execution["metadata"]["blocked_host"]) == (
        "blocked_host",
        upstream.host,
    )
    assert len(upstream.requests) == 1
