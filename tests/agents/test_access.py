import json

import pytest

from hive.workspaces.members import change_role, vouch
from tests.support.calls import error_code, hook, listed, mcp_call


def test_role_rule_binds_the_keys_role_and_hides_the_tool(team, upstream):
    team.add_tool(**hook(upstream, access={"roles": ["admin"]}))
    ordinary = team.add_agent(["echo", "calculator"])
    admin, viewer = (team.owner.api.add_key(ordinary.id, role=role) for role in ("admin", "viewer"))
    assert [listed(key) for key in (admin, ordinary, viewer)] == [["calculator", "echo"], ["calculator"], []]
    assert [key.call("echo").status_code for key in (admin, ordinary, viewer)] == [200, 403, 403]
    assert mcp_call(ordinary, "echo")["content"][0]["text"].startswith("not_allowed")
    assert len(upstream.requests) == 1


@pytest.mark.parametrize(
    ("condition", "allowed", "refused"),
    [
        (
            "context.swarm.is_internal",
            {"context": {"swarm": {"is_internal": True}}},
            {"context": {"swarm": {}}},
        ),
        ("context.ok", {"context": {"ok": True}}, {"context": {"ok": "true"}}),
        ("arguments.amount <= 100", {"arguments": {"amount": 99.5}}, {"arguments": {"amount": 2**70}}),
        ("arguments.n == 1", {"arguments": {"n": 1, "note": None, "big": 2**70}}, {"arguments": {}}),
        (
            "agent.params.region == context.region",
            {"context": {"region": "eu"}},
            {"context": {"region": "us"}},
        ),
    ],
)
def test_condition_lets_in_only_what_makes_it_true(team, upstream, condition, allowed, refused):
    team.add_tool(**hook(upstream, access={"condition": condition}))
    agent = team.add_agent(["echo"], params={"region": "eu"})
    assert [error_code(agent.call("echo", **body)) for body in (allowed, refused)] == [None, "not_allowed"]
    assert listed(agent) == ["echo"] and len(upstream.requests) == 1


def test_user_in_a_condition_is_the_keys_maker_with_the_keys_role(team, upstream):
    condition = f"user.verified && user.role == 'member' && user.email == '{team.admin.user.email}'"
    team.add_tool(**hook(upstream, access={"condition": condition}))
    agent = team.admin.api.add_agent(["echo"])
    for vouched, status in [(False, 403), (True, 200)]:
        vouch(team.admin.membership.pk, vouched, by=team.owner.membership)
        assert agent.call("echo").status_code == status
    assert team.admin.api.post("/tools/echo/test").status_code == 403


def test_caller_cannot_override_a_keys_context_or_read_another_contexts_calls(team, upstream):
    url = upstream.url + "/{{context.tenant}}/{{context.page}}"
    team.add_tool(name="orders", kind="http", config={"method": "GET", "url": url})
    agent_id = team.add_agent(["orders"]).id
    north, south = (team.owner.api.add_key(agent_id, context={"tenant": name}) for name in ("north", "south"))
    context = {"tenant": "south", "page": "é"}
    execution = north.call("orders", context=context).json()
    mcp_call(north, "orders", headers={"Hive-Context": json.dumps(context)})
    assert [request.path for request in upstream.requests] == ["/north/%C3%A9"] * 2
    assert south.api.get(f"/agent/calls/{execution['id']}").status_code == 404


def test_demotion_and_removal_bind_the_very_next_call(team, upstream):
    team.add_tool(**hook(upstream, "for_admins", access={"roles": ["admin"]}, visibility="shared"))
    team.add_tool(**hook(upstream, visibility="shared"))
    key = team.admin.api.add_key(team.admin.api.add_agent(["for_admins", "echo"]).id, role="admin")
    for role, statuses in [
        ("admin", [200, 200, 200]),
        ("member", [403, 200, 200]),
        ("viewer", [404, 404, 403]),
        (None, [401, 401, 401]),
    ]:
        change_role(team.admin.membership.pk, role, by=team.owner.membership)
        replies = [key.call("for_admins"), key.call("echo"), team.admin.api.post("/tools/echo/test")]
        assert [reply.status_code for reply in replies] == statuses


def test_demoted_admins_key_for_anothers_agent_runs_nothing(team):
    key = team.admin.api.add_key(team.add_agent(["calculator"]).id)
    change_role(team.admin.membership.pk, "member", by=team.owner.membership)
    assert key.call("calculator", {"expression": "1"}).status_code == 403


def test_unsharing_takes_a_tool_from_members_agents_unless_an_admin_gave_it(team, upstream):
    team.add_tool(**hook(upstream, visibility="shared"))
    took, given = team.member.api.add_agent(["echo"]), team.member.api.add_agent()
    team.admin.api.ok("PATCH", f"/agents/{given.id}", {"tools": [{"tool_id": "echo"}]})
    for visibility, statuses in [("shared", [200, 200]), ("workspace", [404, 200]), ("private", [404, 404])]:
        team.owner.api.ok("PATCH", "/tools/echo", {"visibility": visibility})
        assert [agent.call("echo").status_code for agent in (took, given)] == statuses


def test_switch_disables_every_version_for_everyone(team, upstream):
    team.add_tool(**hook(upstream))
    agent = team.add_agent(["echo"])
    team.owner.api.ok("PATCH", "/tools/echo", {"description": "Second.", "enabled": False})
    assert listed(agent) == [] and agent.mcp("tools/list").json()["result"]["tools"] == []
    assert error_code(agent.call("echo")) == team.run("echo")["error"]["code"] == "not_allowed"


def test_keys_with_different_contexts_share_nothing_under_the_same_ids(team):
    code = "async (_, {agent, context}) => (agent.runtimeParams.seen = [...agent.runtimeParams.seen ?? [], context.tenant])"
    team.add_tool(name="visit", kind="javascript", config={"code": code})
    agent = team.add_agent([{"tool_id": "visit", "max_calls_per_conversation": 2}])

    def visit(tenant, idempotency_key):
        key = team.owner.api.add_key(agent.id, context={"tenant": tenant})
        return key.call("visit", conversation_id="1", headers={"Idempotency-Key": idempotency_key}).json()

    assert visit("north", "a")["result"] == ["north"]
    assert visit("south", "a")["result"] == ["south"]
    assert visit("north", "b")["result"] == ["north", "north"]  # A replaced key carries on.
    assert visit("north", "c")["error"]["code"] == "call_limit"
