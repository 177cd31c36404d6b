import json
from datetime import datetime

import pytest

from tests.support import at_once, eventually
from tests.support.calls import (
    chain,
    error_code,
    events,
    execution_with,
    held,
    hook,
    in_background,
    mcp_call,
    script,
)
from tools.models import Execution


@pytest.fixture
def agent(team, upstream):
    team.add_tool(**hook(upstream))
    return team.add_agent(["echo"])


def test_call_answers_with_its_execution(agent):
    execution = agent.call("echo", {"n": 1}, conversation_id="c1").json()
    expected = {"tool": "echo", "version": 1, "agent_id": agent.id, "source": "api", "status": "success"}
    expected |= {
        "arguments": {"n": 1},
        "result": {"ok": True},
        "error": None,
        "parent_id": None,
        "progress": None,
    }
    assert execution.items() >= expected.items() and "detail" not in execution
    assert execution["latency_ms"] > 0 and datetime.fromisoformat(execution["created_at"]).tzinfo
    assert agent.outcome(execution["id"]) == execution


def test_failure_of_the_tool_is_200_and_a_refusal_is_not(agent, upstream):
    upstream.reply({"message": "No such order"}, status=404)
    failed, unknown = agent.call("echo"), agent.call("echoo")
    assert (failed.status_code, error_code(failed)) == (200, "upstream_error")
    assert unknown.status_code == 404 and "Did you mean echo?" in unknown.text
    assert agent.outcome(unknown.json()["id"])["error"]["code"] == "unknown_tool"
    assert agent.call("echo", args={}).json()["error"]["fields"].keys() == {"args"}


def test_call_that_is_not_waited_for_is_fetched_later_by_its_agent_alone(team, agent, upstream):
    with held(upstream):
        started = agent.call("echo", wait=False)
        path = f"/agent/calls/{started.json()['id']}"
        assert (started.status_code, agent.api.get(f"{path}?wait=0.1").status_code) == (202, 202)
        for other in (team.add_agent(["echo"]), team.outsider.api.add_agent()):
            replies = [other.api.get(path), other.api.get(f"{path}/events"), other.api.post(f"{path}/cancel")]
            assert {reply.status_code for reply in replies} == {404}
    assert agent.outcome(started.json()["id"])["result"] == {"released": True}


def test_idempotency_key_runs_a_call_once_however_often_it_is_sent(team, agent, upstream):
    team.owner.api.ok("PATCH", "/tools/echo", {"rate_limit": {"calls": 2, "seconds": 60}})
    headers = {"Idempotency-Key": "order-7"}
    replies = at_once(20, lambda _: agent.call("echo", {"a": 1, "b": 2}, headers=headers))
    replies.append(agent.call("echo", {"b": 2, "a": 1}, headers=headers))
    assert (
        len({(reply.json()["id"], reply.json()["status"]) for reply in replies})
        == len(upstream.requests)
        == 1
    )
    assert agent.call("echo", {"a": 2}, headers=headers).status_code == 409
    assert error_code(agent.call("echo")) is None
    assert team.add_agent(["echo"]).call("echo", headers=headers).json()["id"] != replies[0].json()["id"]


def test_header_that_is_not_ascii_is_refused_and_not_ignored(agent, upstream):
    replies = [agent.call("echo", headers={"Idempotency-Key": "é".encode()})]
    for name in ("Hive-Context", "Hive-Conversation", "Hive-Message"):
        replies.append(agent.mcp("tools/call", {"name": "echo"}, headers={name: '{"é": 1}'.encode()}))
    assert all("not ASCII" in reply.json()["error"]["message"] for reply in replies) and not upstream.requests


def test_connection_outlives_a_refusal_that_needs_no_body(agent):
    wrong = {"Authorization": "Bearer wrong"}
    assert {agent.call("echo", headers=wrong).status_code for _ in range(200)} == {401}


def test_refusal_does_not_use_up_an_idempotency_key(team, agent):
    headers = {"Idempotency-Key": "order-7"}
    for enabled, code in [(False, "not_allowed"), (True, None)]:
        team.owner.api.ok("PATCH", "/tools/echo", {"enabled": enabled})
        assert error_code(agent.call("echo", headers=headers)) == code


def test_repeat_gets_the_first_outcome_though_the_tool_has_changed_since(team, agent):
    headers = {"Idempotency-Key": "order-7"}
    first = agent.call("echo", {"n": 1}, headers=headers).json()
    team.owner.api.ok("PATCH", "/tools/echo", {"enabled": False})
    assert agent.call("echo", {"n": 1}, headers=headers).json() == first


def test_cancel_ends_a_running_call_for_good_and_wakes_its_waiter(agent, upstream):
    with held(upstream):
        waiter = in_background(agent.call, "echo")
        eventually(lambda: upstream.requests)
        path = f"/agent/calls/{execution_with(agent, 'running')}/cancel"
        cancelled = agent.api.ok("POST", path)
        assert cancelled["error"]["code"] == error_code(waiter.result()) == "cancelled"
        assert "unknown" in cancelled["error"]["message"]
    finished = agent.call("echo").json()
    assert agent.api.ok("POST", path) == cancelled
    assert agent.api.ok("POST", f"/agent/calls/{finished['id']}/cancel") == finished


def test_cancelling_a_chain_stops_its_child(team, agent, upstream):
    team.add_tool(**chain("outer", "echo"))
    agent = team.add_agent(["outer"])
    with held(upstream):
        parent = agent.call("outer", wait=False).json()["id"]
        eventually(lambda: upstream.requests)
        agent.api.ok("POST", f"/agent/calls/{parent}/cancel")
        assert eventually(lambda: Execution.objects.get(parent_id=parent).error_code, 10) == "cancelled"


def test_events_replay_earlier_progress_and_end_with_the_result(team, agent, upstream):
    code = """async function* (args, {callTool}) {
        yield {progress: 10, status: 'Asking'}; await callTool('echo', {}); yield {progress: 90}; return 'done';
    }"""
    team.add_tool(**script("slow", code, calls=["echo"]))
    agent = team.add_agent(["slow"])
    with held(upstream):
        path = f"/agent/calls/{agent.call('slow', wait=False).json()['id']}"
        eventually(lambda: upstream.requests)
        stream = events(agent.api.get(f"{path}/events", stream=True))
        assert next(stream) == agent.api.ok("GET", path)["progress"] == {"progress": 10, "status": "Asking"}
    later, last = stream
    assert (later["progress"], last["result"]) == (90, "done")


def test_with_the_log_off_payloads_are_erased_once_delivered(team, agent, upstream):
    upstream.handle(lambda request: {"said": "hush"})
    team.add_tool(**script("outer", "(args, {callTool}) => callTool('echo', {a: 'hush'})", calls=["echo"]))
    agent = team.add_agent(["echo", "outer", "calculator"], log_executions=False, tool_search=True)
    told = {"a": "hush"}
    assert agent.call("echo", told, context=told).json()["result"] == {"said": "hush"}
    assert mcp_call(agent, "outer")["structuredContent"] == {"said": "hush"}
    assert "hush" in agent.call("calculator", {"expression": "hush"}).text
    assert error_code(agent.call("calculator", told)) == "invalid_arguments"
    assert "hush" in agent.call("search_tools", {"query": "hush"}).text
    assert agent.outcome(agent.call("echo", told, wait=False).json()["id"])["result"] == {"said": "hush"}
    rows = Execution.objects.filter(agent_id=agent.id)
    assert len(rows) == 7 and "hush" not in json.dumps(list(rows.values()), default=str)
    assert {row.error_code for row in rows} == {"", "tool_error", "invalid_arguments"}
    assert all(row.latency_ms for row in rows if row.status == "success")


def test_runtime_params_lose_no_update_and_last_for_one_conversation(team):
    code = "async (args, {agent}) => { agent.runtimeParams[args.n] = true; }"
    team.add_tool(**script("note", code, {"properties": {"n": {}}}))
    team.add_tool(**script("count", "(args, {agent}) => Object.keys(agent.runtimeParams).length"))
    agent = team.add_agent(["note", "count"])
    at_once(8, lambda at: agent.call("note", {"n": at}, conversation_id="c1"))
    assert [agent.call("count", conversation_id=name).json()["result"] for name in ("c1", "c2")] == [8, 0]
