import json

import pytest

from tests.support.upstream import Reply

WEATHER = """// The weather now.
/* In any units. */ async ({location, url, units = 'fahrenheit'}) => {
  const key = await getSecret('WEATHER_KEY');
  const reply = await fetch(`${url}/now?q=${encodeURIComponent(location)}&units=${units}`, {
    method: 'POST',
    headers: {Authorization: `Bearer ${key}`, 'X-Again': process.env.WEATHER_KEY},
    body: JSON.stringify({location}),
  });
  console.log('asked with', key, {location});
  console.error('careful');
  setMetadata({source: 'station'});
  const {ok, status, statusText} = reply;
  return {ok, status, statusText, type: reply.headers.get('Content-Type'), body: await reply.json()};
};"""


def refusal(team, code, **config):
    definition = {
        "name": "t",
        "description": "A test.",
        "kind": "javascript",
        "config": {"code": code, **config},
    }
    response = team.owner.api.post("/tools", json=definition)
    assert response.status_code == 422
    return response.json()["error"]["fields"]


def test_ordinary_code_fetches_with_a_secret_that_is_never_shown(team, upstream, javascript):
    team.set_secret("WEATHER_KEY", "key-0123456789")
    upstream.handle(lambda request: {"temp": 3, "echo": request.headers["X-Again"]})

    execution = javascript(WEATHER, {"location": "Tromsø & Co", "url": upstream.url}, secrets=["WEATHER_KEY"])

    result, [request] = execution["result"], upstream.requests
    assert (result["ok"], result["status"], result["statusText"]) == (True, 200, "OK")
    assert (result["type"], result["body"]["temp"]) == ("application/json", 3)
    assert request.query == {"q": ["Tromsø & Co"], "units": ["fahrenheit"]}
    assert request.headers["Authorization"] == "Bearer key-0123456789"
    assert request.json == {"location": "Tromsø & Co"}
    assert execution["metadata"] == {"source": "station"}
    assert [entry["level"] for entry in execution["detail"]["console"]] == ["info", "log", "error"]
    assert "key-0123456789" not in json.dumps(execution)


def test_a_failing_status_is_a_reply_and_bytes_survive_both_ways(upstream, javascript):
    upstream.handle(lambda request: Reply(body=request.body, status=404))
    code = """async ({url}) => {
      const reply = await fetch(url, {method: 'PUT', body: new Uint8Array([0, 255, 128])});
      return [reply.ok, reply.statusText, [...new Uint8Array(await reply.arrayBuffer())]];
    }"""
    assert javascript(code, {"url": upstream.url})["result"] == [False, "Not Found", [0, 255, 128]]


def test_fetch_passes_on_the_callers_trace(team, upstream, add_code):
    trace = f"00-{'a' * 32}-{'b' * 16}-01"
    name = add_code("javascript", "async ({url}) => (await fetch(url)).status")
    team.add_agent([name]).call(name, {"url": upstream.url}, headers={"traceparent": trace})
    assert [request.headers["traceparent"] for request in upstream.requests] == [trace]


def test_fetch_passes_the_address_check(team, upstream, javascript):
    team.allow()
    execution = javascript("({url}) => fetch(url)", {"url": upstream.url})
    assert execution["error"]["code"] == "blocked_host"
    assert execution["metadata"]["blocked_host"] == upstream.host
    assert not upstream.requests


def test_more_fetches_than_run_at_once_are_all_sent(upstream, javascript):
    upstream.handle(lambda request: int(request.query["n"][0]))
    code = "({url}) => Promise.all(Array.from({length: 50}, async (_, n) => (await fetch(`${url}?n=${n}`)).json()))"
    assert javascript(code, {"url": upstream.url})["result"] == list(range(50))


def test_only_declared_secrets_can_be_read(team, javascript):
    team.set_secret("OTHER", "other-value")
    assert javascript("() => [typeof process.env.OTHER, Object.keys(process.env)]")["result"] == [
        "undefined",
        [],
    ]
    assert javascript("() => getSecret('OTHER')")["error"]["code"] == "missing_secret"
    assert javascript("() => process.env.UNSET", secrets=["UNSET"])["error"]["code"] == "missing_secret"


def test_the_agent_gets_the_message_and_operators_get_the_lines(team, add_code):
    name = add_code(
        "javascript",
        "async () => {\n  const fail = () => {\n    throw new Error('No such city');\n  };\n  fail();\n}",
    )
    seen = team.add_agent([name]).call(name).json()
    assert seen["error"] == {"code": "tool_error", "message": "No such city"}
    assert "detail" not in seen
    assert team.run(name)["detail"]["stack"].splitlines()[1:] == [
        "    at fail (line 3)",
        "    at <anonymous> (line 5)",
    ]


@pytest.mark.parametrize(
    ("code", "expected"),
    [
        ("async () => {\n\n  let x = ;\n}", "Line 3: SyntaxError"),
        ("const first = () => 1\nconst second = () => 2", "`export default`"),
        ("function main() {}\nfunction unused() {}\nmain()", "`export default`"),
        ("import axios from 'axios'\nexport default () => 1", "The module axios is not available"),
        ("() => require('node:fs')", "The module node:fs is not available"),
        ("async () => {\n  if (true) {\n}\n", "Line 3: SyntaxError"),
        ("export default (city: string) => city", "TypeScript"),
        ("42", "must be one function"),
    ],
)
def test_code_that_cannot_run_is_refused_on_save(team, code, expected):
    assert expected in refusal(team, code)["config.code"]


def test_a_value_pasted_in_place_of_a_name_is_refused_and_not_echoed(team):
    assert "sk-live" not in refusal(team, "() => 1", secrets=["sk-live-123"])["config.secrets"]


def test_large_integers_stay_exact_or_are_refused(upstream, javascript):
    upstream.reply({"id": 9007199254740993})
    code = """async ({id, ratio, url}) => {
      const text = await (await fetch(url)).text();
      return [id, id + 1n, ratio, JSON.parse(text).id, JSON.stringify({id})];
    }"""
    result = javascript(code, {"id": 2**64 + 1, "ratio": 1.5e18, "url": upstream.url})["result"]
    assert result == [2**64 + 1, 2**64 + 2, 1.5e18, 9007199254740993, f'{{"id":{2**64 + 1}}}']
    assert "BigInt" in javascript("() => 2 ** 53 + 1")["error"]["message"]


def test_each_call_has_a_fresh_context(team, add_code):
    name = add_code(
        "javascript", "() => [(globalThis.n = (globalThis.n ?? 0) + 1), (Array.prototype.m ??= []).push(1)]"
    )
    assert [team.run(name)["result"] for _ in range(3)] == [[1, 1]] * 3


@pytest.mark.parametrize(
    ("body", "timeout", "code", "words"),
    [
        ("while (true);", 0.5, "timeout", "0.5 s"),
        ("while (true) await 0;", 0.5, "timeout", "0.5 s"),
        ("await new Promise((resolve) => setTimeout(resolve, 1e9));", 0.3, "timeout", "0.3 s"),
        (
            "const kept = []; for (;;) kept.push('x'.repeat(1e6) + kept.length, new Uint8Array(1e7));",
            60,
            "tool_error",
            "128 MB",
        ),
        ("Array(3e8).fill(0);", 60, "tool_error", "128 MB"),
        ("const again = () => again(); again();", 30, "tool_error", "recursed"),
        ("await new Promise(() => {});", 30, "tool_error", "never settle"),
        ("return 'x'.repeat(2e7);", 60, "too_large", "1 MB"),
        ("return {reply: Promise.resolve(1)};", 30, "tool_error", "await it"),
        (
            "await new Promise(() => setTimeout(() => { throw 'in a timer'; }));",
            30,
            "tool_error",
            "in a timer",
        ),
    ],
)
def test_runaway_code_ends_in_a_clear_error_and_other_calls_go_on(javascript, body, timeout, code, words):
    error = javascript(f"async () => {{ {body} }}", timeout=timeout)["error"]
    assert error["code"] == code
    assert words in error["message"]
    assert javascript("() => 1")["result"] == 1


def test_a_flood_of_output_is_bounded_and_says_so(javascript):
    console = javascript("() => { for (let n = 0; n < 5000; n++) console.log(n); }")["detail"]["console"]
    assert console[0]["text"] == "0"
    assert len(console) <= 1001
    assert "left out" in console[-1]["text"]
