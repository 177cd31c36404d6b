import gzip
import json

import pytest

from tests.support.calls import error_code, hook, mcp_call, takes
from tools.limits import MB
from tools.models import Execution


def nested(levels):
    return json.loads('{"a":' * levels + "1" + "}" * levels)


@pytest.fixture
def agent(team, upstream):
    team.add_tool(**hook(upstream))
    return team.add_agent(["echo"])


def test_arguments_of_one_megabyte_arrive_and_more_is_refused(agent, upstream):
    fits = {"a": "é" * ((MB - len('{"a":""}')) // 2)}
    assert error_code(agent.call("echo", fits)) is None
    refused = agent.call("echo", {"a": fits["a"] + "x"})
    assert refused.status_code == 422 and "limit of 1 MB" in refused.text and len(refused.content) < 5000
    assert "limit of 1 MB" in mcp_call(agent, "echo", {"a": "x" * 5 * MB})["content"][0]["text"]
    assert [request.json for request in upstream.requests] == [fits]


@pytest.mark.parametrize("chunked", [False, True])
def test_huge_request_is_refused_with_the_limit(agent, chunked):
    body = json.dumps({"tool": "echo", "arguments": {"a": "x" * 40 * MB}}).encode()
    refused = agent.api.post("/agent/calls", data=iter([body]) if chunked else body)
    assert refused.status_code == 413 and "1 MB" in refused.text


def test_arguments_nest_64_deep_and_no_more(agent):
    assert error_code(agent.call("echo", nested(64))) is None
    for levels in (65, 800):
        assert "limit of 64" in agent.call("echo", nested(levels)).json()["error"]["message"]
    bottomless = '{"tool": "echo", "arguments": ' + "[" * 100_000 + "]" * 100_000 + "}"
    assert "nested too deeply" in agent.api.post("/agent/calls", data=bottomless).json()["error"]["message"]


def test_result_of_one_megabyte_is_whole_and_more_is_never_cut(agent, upstream):
    upstream.reply("x" * (MB - 2))
    assert len(agent.call("echo").json()["result"]) == MB - 2
    upstream.reply("x" * (MB - 1))
    execution = agent.call("echo").json()
    assert (execution["error"]["code"], execution["result"]) == ("too_large", None)
    assert "The tool ran" in execution["error"]["message"]


def test_large_object_reaches_every_interface_unchanged(agent, upstream):
    result = {"rows": [{"n": 10**20 + n, "é": n / 7, "cut": "\ud83d"} for n in range(2000)]}
    upstream.reply(result)
    execution = agent.call("echo").json()
    assert execution["result"] == agent.outcome(execution["id"])["result"] == result
    reply = mcp_call(agent, "echo", {})
    assert reply["structuredContent"] == json.loads(reply["content"][0]["text"]) == result


def test_reply_is_limited_after_decompression(team, upstream):
    team.add_tool(name="count", kind="http", config={"method": "GET", "url": upstream.url, "select": "n"})
    headers = {"Content-Encoding": "gzip", "Content-Type": "application/json"}
    for size, result in [(10 * MB - 100, 7), (60 * MB, None)]:
        upstream.reply(body=gzip.compress(b'{"n": 7, "pad": "%s"}' % (b"x" * size), 1), headers=headers)
        execution = team.run("count")
        assert execution["result"] == result
    assert execution["error"]["code"] == "too_large" and "10 MB" in execution["error"]["message"]


def test_pattern_that_backtracks_is_stopped(team, upstream):
    team.add_tool(**hook(upstream, schema=takes(text={"type": "string", "pattern": "^(a|aa|a?)+$"})))
    assert team.run("echo", {"text": "aaa"})["status"] == "success"
    assert "took too long" in team.run("echo", {"text": "a" * 5000 + "!"})["error"]["message"]


def test_long_list_of_unique_items_is_checked(team, upstream):
    team.add_tool(**hook(upstream, schema=takes(rows={"type": "array", "uniqueItems": True})))
    rows = [{"n": n} for n in range(30_000)]
    assert "must not repeat" in team.run("echo", {"rows": [*rows, {"n": 0.0}]})["error"]["message"]


def test_oversized_context_and_ids_are_refused_before_any_call(agent):
    for field, value in [("context", {"a": "x" * MB}), ("conversation_id", "x" * 201), ("message_id", "\0")]:
        assert agent.call("echo", **{field: value}).json()["error"]["fields"].keys() == {field}
    assert not Execution.objects.filter(agent_id=agent.id).exists()


def test_result_that_breaks_the_output_schema_says_that_the_action_ran(team, upstream):
    team.add_tool(**hook(upstream, output_schema=takes("price", price="number")))
    error = team.run("echo")["error"]
    assert error["code"] == "invalid_output" and "did run" in error["message"] and "price" in error["message"]
