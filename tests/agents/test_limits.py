import time
from collections import Counter

import pytest
from django.utils import timezone

from tests.support import at_once
from tests.support.calls import chain, error_code, hook, mcp_call
from tools.models import CallCount, Execution

LIMITS = {
    "rate per caller": ({"rate_limit": {"calls": 10, "seconds": 600}}, {}, {}),
    "rate per tool": ({"rate_limit": {"calls": 10, "seconds": 600, "per": "tool"}}, {}, {}),
    "per conversation": ({}, {"max_calls_per_conversation": 10}, {}),
    "per message": ({}, {}, {"max_calls_per_message": 10}),
}


def limited_agent(team, upstream, limit):
    rules, entry, settings = LIMITS[limit]
    team.add_tool(**hook(upstream, **rules))
    team.add_tool(**chain("outer", "echo"))
    return team.add_agent([{"tool_id": "echo", **entry}, "outer"], **settings)


def codes(agent):
    return Counter(
        Execution.objects.filter(agent_id=agent.id, tool_name="echo").values_list("error_code", flat=True)
    )


@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("way", ["rest", "mcp", "rest without ids"])
def test_50_calls_at_once_against_a_limit_of_10_run_exactly_10(team, upstream, limit, way):
    agent = limited_agent(team, upstream, limit)
    calls = {
        "rest": lambda _: agent.call("echo", conversation_id="c", message_id="m"),
        "mcp": lambda _: mcp_call(agent, "echo", headers={"Hive-Conversation": "c", "Hive-Message": "m"}),
        "rest without ids": lambda _: agent.call("echo"),
    }
    at_once(50, calls[way])
    assert len(upstream.requests) == 10
    assert codes(agent) == {"": 10, "rate_limited" if "rate" in limit else "call_limit": 40}


@pytest.mark.parametrize("limit", LIMITS)
def test_50_child_calls_at_once_meet_the_same_limit(team, upstream, limit):
    agent = limited_agent(team, upstream, limit)
    code = "(args, {callTool}) => Promise.allSettled(Array.from({length: 50}, () => callTool('echo', {})))"
    team.owner.api.ok("PATCH", "/tools/outer", {"config": {"code": code, "calls": ["echo"]}})
    team.owner.api.ok("PATCH", f"/agents/{agent.id}", {"tools": [{"tool_id": "outer", "version": "latest"}]})
    assert error_code(agent.call("outer", conversation_id="c", message_id="m")) is None
    ran = 9 if limit == "per message" else 10  # The chain itself is a call of the message.
    assert (len(upstream.requests), codes(agent)[""], codes(agent).total()) == (ran, ran, 50)


def test_rate_is_counted_for_each_user_of_each_agent_unless_it_is_per_tool(team, upstream):
    team.add_tool(**hook(upstream, rate_limit={"calls": 1, "seconds": 600}))
    first, second = team.add_agent(["echo"]), team.add_agent(["echo"])
    callers = [(first, {"user_id": 7}), (first, {"user_id": 8}), (first, {}), (second, {"user_id": 7})]
    for status in (200, 429):
        assert {agent.call("echo", context=context).status_code for agent, context in callers} == {status}
    assert 590 < int(first.call("echo", context={"user_id": "7"}).headers["Retry-After"]) <= 600
    team.owner.api.ok("PATCH", "/tools/echo", {"rate_limit": {"calls": 1, "seconds": 600, "per": "tool"}})
    assert [agent.call("echo").status_code for agent in (first, second)] == [200, 429]


def test_call_succeeds_after_retry_after(team, upstream):
    team.add_tool(**hook(upstream, rate_limit={"calls": 1, "seconds": 1}))
    agent = team.add_agent(["echo"])
    refused = next(reply for reply in (agent.call("echo") for _ in range(50)) if reply.status_code == 429)
    time.sleep(int(refused.headers["Retry-After"]))
    assert agent.call("echo").status_code == 200


def test_cap_starts_again_with_each_message_and_each_conversation(team, upstream):
    team.add_tool(**hook(upstream))
    agent = team.add_agent([{"tool_id": "echo", "max_calls_per_conversation": 2}], max_calls_per_message=1)
    turns = [("a", 1), ("a", 1), ("a", 2), ("a", 3), ("b", 1)]
    replies = [agent.call("echo", conversation_id=name, message_id=at) for name, at in turns]
    assert [reply.status_code for reply in replies] == [200, 429, 200, 429, 200]
    assert "Retry-After" not in replies[1].headers


@pytest.mark.parametrize(("limit", "seconds"), [("per message", 60), ("per conversation", 3600)])
def test_without_an_id_a_cap_lasts_for_a_time(team, upstream, limit, seconds):
    agent = limited_agent(team, upstream, limit)
    *_, refused = [agent.call("echo") for _ in range(11)]
    assert seconds - 30 < int(refused.headers["Retry-After"]) <= seconds
    assert team.owner.api.add_key(agent.id).call("echo").status_code == 200
    CallCount.objects.filter(workspace=team.workspace).update(expires_at=timezone.now())
    assert agent.call("echo").status_code == 200


def test_refused_call_uses_up_no_other_limit(team, upstream):
    team.add_tool(**hook(upstream, rate_limit={"calls": 1, "seconds": 600}))
    agent = team.add_agent(["echo", "calculator"], max_calls_per_message=2)
    calls = [("echo", {}), ("echo", {}), ("calculator", {}), ("calculator", {"expression": "1"})]
    assert [agent.call(*call, message_id="m").status_code for call in calls] == [200, 429, 422, 200]
