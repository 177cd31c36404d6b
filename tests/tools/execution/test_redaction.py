import html
import json
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.calls import hook, mcp_call, script
from tests.support.upstream import Reply
from tools.execution.redaction import MARK, Redactor
from tools.models import Execution

TOKEN = 'sk live/+"Zq81xVt\\0é='
secrets = st.text(st.characters(codec="utf-8", min_codepoint=1) | st.sampled_from('\\"/+ %&\n'), min_size=6)


def in_json(text, **options):
    return json.dumps(text, **options)[1:-1]


ENCODINGS = {
    "plain": str,
    "url": quote,
    "url, whole": lambda text: quote(text, safe=""),
    "url, twice": lambda text: quote(quote(text, safe=""), safe=""),
    "form": quote_plus,
    "json": in_json,
    "json, unicode": lambda text: in_json(text, ensure_ascii=False),
    "json, slashes": lambda text: in_json(text).replace("/", "\\/"),
    "json, twice": lambda text: in_json(in_json(text)),
    "json, three times": lambda text: in_json(in_json(in_json(text))),
    "html": html.escape,
    "base64": lambda text: b64encode(text.encode()).decode(),
    "base64, url-safe": lambda text: urlsafe_b64encode(text.encode()).decode(),
    "base64 in a url": lambda text: quote(b64encode(text.encode()), safe=""),
}


@pytest.mark.parametrize("encoding", ENCODINGS)
@given(secret=secrets)
def test_secret_is_blanked_in_each_encoding(encoding, secret):
    redacted = Redactor([secret]).value({"said": [f"⟦{ENCODINGS[encoding](secret)}⟧"]})
    assert redacted == {"said": [f"⟦{MARK}⟧"]}


@given(secrets, st.binary(max_size=5), st.binary(max_size=5))
def test_secret_inside_longer_base64_is_blanked_at_any_offset(secret, before, after):
    redacted = Redactor([secret]).text(b64encode(before + secret.encode() + after).decode())
    assert MARK in redacted and len(redacted.replace(MARK, "")) <= (len(before + after) + 2) * 4 // 3 + 4


def test_keys_numbers_and_overlapping_secrets_are_blanked():
    redactor = Redactor(["12345678", "abcdefgh", "efghijkl"])
    assert redactor.value({"abcdefgh": 12345678, "n": "abcdefghijkl"}) == {MARK: MARK, "n": MARK}


def test_password_in_a_database_url_is_a_secret_by_itself():
    assert Redactor(["postgres://app:p%40ss-word@db/shop"]).text("bad p@ss-word") == f"bad {MARK}"


@given(st.text())
def test_text_without_the_secret_is_untouched(text):
    assert Redactor(["Zq81xVt0-Zq81xVt0"]).value([text]) == [text]


@pytest.mark.parametrize("status", [200, 500])
def test_echoed_secret_is_in_no_reply_row_or_log(team, upstream, server, status):
    echoes = {name: encode(TOKEN) for name, encode in ENCODINGS.items()}
    del echoes["json, three times"]  # The reply adds one.
    upstream.handle(lambda request: Reply(echoes | {"target": request.target}, status=status))
    team.set_secret("TOKEN", TOKEN)
    team.add_tool(name="echo", kind="http", config={"method": "GET", "url": upstream.url + "/?k={{TOKEN}}"})
    agent = team.add_agent(["echo"])
    seen = [team.run("echo"), agent.call("echo").json(), mcp_call(agent, "echo")]
    seen += Execution.objects.filter(workspace_id=team.workspace.pk).values()
    assert upstream.requests[0].query == {"k": [TOKEN]}
    assert all(MARK in str(item) for item in seen)
    for text in (str(seen), server.log):
        assert "Zq81xVt" not in text and echoes["base64"][:16] not in text


def test_secret_that_an_agent_sends_is_not_kept(team, upstream):
    team.set_secret("TOKEN", TOKEN)
    team.add_tool(**hook(upstream))
    agent = team.add_agent(["echo", "calculator"])
    for name in ("echo", "calculator", TOKEN):
        agent.call(name, {TOKEN: TOKEN}, context={"note": TOKEN})
    rows = Execution.objects.filter(workspace_id=team.workspace.pk).values()
    assert len(rows) == 3 and "Zq81xVt" not in str(list(rows))
    assert upstream.requests[0].json == {TOKEN: TOKEN}


def test_code_cannot_show_its_secret_in_an_error_a_log_line_or_metadata(team):
    team.set_secret("PIN", "Zq81xV")
    code = (
        "async (args, {getSecret, setMetadata}) => { const pin = await getSecret('PIN'); console.log(pin); "
    )
    team.add_tool(**script("leaky", code + "setMetadata({pin}); throw new Error(pin); }", secrets=["PIN"]))
    execution = team.run("leaky")
    assert execution["metadata"]["pin"] == MARK and MARK in execution["error"]["message"]
    assert "Zq81xV" not in str(execution)
