from tests.support.calls import chain, error_code, hook, script
from tools.models import Execution


def test_chain_keeps_its_pin_until_its_code_is_saved_again(team):
    team.add_tool(**script("inner", "() => 1"))
    outer = team.add_tool(**chain("outer", "inner"))
    team.owner.api.ok("PATCH", "/tools/inner", {"config": {"code": "() => 2"}})
    team.owner.api.ok("PATCH", "/tools/outer", {"description": "Reworded."})
    assert team.run("outer")["result"] == 1
    assert team.owner.api.ok("PATCH", "/tools/outer", {"config": outer["config"]})["version"] == 3
    execution = team.run("outer")
    assert (execution["result"], Execution.objects.get(parent_id=execution["id"]).version) == (2, 2)
    team.owner.api.ok("POST", "/tools/outer/restore", {"version": 1})
    assert team.run("outer")["result"] == 1


def test_loop_is_refused_on_save(team):
    team.add_tool(**script("a", "() => 1"))
    team.add_tool(**chain("b", "a"))
    team.add_tool(**chain("c", "b"))
    for child in ("a", "b", "c"):
        refused = team.owner.api.patch("/tools/a", json=chain("a", child))
        assert refused.status_code == 422 and "loop" in refused.text


def test_chain_runs_five_deep_and_a_deeper_one_is_refused(team):
    team.add_tool(**script("t0", "() => 'bottom'"))
    for level in range(1, 6):
        team.add_tool(**chain(f"t{level}", f"t{level - 1}"))
    assert team.run("t5")["result"] == "bottom"
    assert "limit of 5" in team.owner.api.post("/tools", json=chain("t6", "t5")).text


def test_one_call_makes_at_most_100_child_calls(team, upstream):
    team.add_tool(**hook(upstream))
    code = "async (args, {callTool}) => { for (;;) await callTool('echo', {}); }"
    team.add_tool(**script("greedy", code, calls=["echo"]))
    assert "at most 100 child calls" in team.run("greedy")["error"]["message"]
    assert len(upstream.requests) == 100


def test_tool_cannot_be_deleted_while_a_version_in_use_calls_it(team):
    api = team.owner.api
    team.add_tool(**script("inner", "() => 1"))
    team.add_tool(**chain("outer", "inner"))
    agent = team.add_agent(["outer"])
    api.ok("PATCH", "/tools/outer", {"config": {"code": "() => 0"}})
    refused = api.delete("/tools/inner")
    assert refused.status_code == 409 and "outer" in refused.text
    api.ok("PATCH", f"/agents/{agent.id}", {"tools": [{"tool_id": "outer", "version": "latest"}]})
    assert api.delete("/tools/inner").status_code == 204


def test_chain_needs_approval_up_front_and_only_once(team, upstream):
    team.add_tool(**hook(upstream, requires_approval=True))
    team.add_tool(**chain("middle", "echo"))
    team.add_tool(**chain("outer", "middle"))
    agent = team.add_agent(["outer"])
    pending = agent.call("outer").json()
    assert pending["status"] == "awaiting_approval" and not upstream.requests
    team.owner.api.ok("POST", f"/executions/{pending['id']}/approve")
    assert agent.outcome(pending["id"])["result"] == {"ok": True}


def test_only_someone_who_could_approve_a_tool_may_chain_it(team, upstream):
    team.add_tool(**hook(upstream, visibility="shared"))
    team.member.api.add_tool(**chain("early", "echo"))
    agent = team.member.api.add_agent(["early"])
    team.owner.api.ok("PATCH", "/tools/echo", {"requires_approval": True})
    assert team.member.api.post("/tools", json=chain("late", "echo")).status_code == 403
    pending = agent.call("early").json()
    assert team.member.api.post(f"/executions/{pending['id']}/approve").status_code == 403
    assert not upstream.requests


def test_authors_right_to_a_child_is_checked_on_save_and_on_every_call(team, upstream):
    team.add_tool(**hook(upstream))
    assert team.member.api.post("/tools", json=chain("outer", "echo")).status_code == 403
    team.owner.api.ok("PATCH", "/tools/echo", {"visibility": "shared"})
    team.member.api.add_tool(**chain("outer", "echo"))
    agent = team.member.api.add_agent(["outer"])
    assert error_code(agent.call("outer")) is None
    team.owner.api.ok("PATCH", "/tools/echo", {"visibility": "workspace"})
    assert "may no longer call" in agent.call("outer").json()["error"]["message"]
    assert len(upstream.requests) == 1


def test_childs_own_rules_bind_the_caller_of_the_chain(team, upstream):
    team.add_tool(**hook(upstream))
    team.add_tool(**chain("outer", "echo"))
    agent = team.add_agent(["outer"])
    for rule, reason in [
        ({"access": {"roles": ["admin"]}}, "may not call echo"),
        ({"access": {"condition": "context.internal"}}, "access condition"),
        ({"access": None, "enabled": False}, "switched off"),
    ]:
        team.owner.api.ok("PATCH", "/tools/echo", rule)
        assert reason in agent.call("outer").json()["error"]["message"]
    assert error_code(agent.call("echo")) == "unknown_tool" and not upstream.requests
