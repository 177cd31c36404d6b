import pytest
from django.test import Client
from django.utils import timezone

from agents.mcp import calling
from hive.workspaces.models import AuditEvent
from tests.support import at_once
from tests.support.calls import error_code, execution_with, hook, in_background, mcp_call, takes
from tools.models import Execution
from tools.testing import make_draft, run_test

SUM = {"a": 2, "b": 3}


@pytest.fixture
def agent(team, upstream):
    upstream.handle(lambda request: sum(request.json.values()))
    team.add_tool(**hook(upstream, "add", takes(a="integer", b="integer"), requires_approval=True))
    return team.add_agent(["add"])


def decide(person, execution_id, decision="approve", **body):
    return person.api.post(f"/executions/{execution_id}/{decision}", json=body).status_code


def pending(agent, name="add"):
    reply = agent.call(name, SUM)
    assert (reply.status_code, reply.json()["status"]) == (202, "awaiting_approval")
    return reply.json()["id"]


def test_approving_twice_at_once_runs_it_once(team, agent, upstream):
    call, owner = pending(agent), team.owner
    assert not upstream.requests
    assert sorted(at_once(4, lambda _: decide(owner, call))) == [200, 409, 409, 409]
    assert (agent.outcome(call)["result"], len(upstream.requests)) == (5, 1)
    assert decide(owner, call, "deny") == 409
    assert AuditEvent.objects.get(workspace=team.workspace, action="call.approved").actor == owner.user.email


def test_denial_reaches_the_agent_with_its_reason(team, agent, upstream):
    call = pending(agent)
    assert decide(team.admin, call, "deny", reason="Not on a Sunday.") == 200
    error = agent.outcome(call)["error"]
    assert error["code"] == "denied" and "Not on a Sunday." in error["message"] and not upstream.requests


def test_only_a_members_post_decides(team, agent):
    call = pending(agent)
    assert team.owner.api.get(f"/executions/{call}/approve").status_code == 405
    assert [decide(who, call) for who in (agent, team.viewer, team.outsider)] == [401, 403, 404]
    assert execution_with(agent, "awaiting_approval") == call


@pytest.mark.parametrize(("demanded", "status"), [(False, 200), (True, 403)])
def test_agents_owner_decides_unless_the_tools_author_demanded_approval(team, upstream, demanded, status):
    team.add_tool(**hook(upstream, visibility="shared", requires_approval=demanded))
    call = pending(team.member.api.add_agent(["echo"], require_approval=True), "echo")
    assert decide(team.member, call) == status


def test_tools_author_decides_and_another_member_does_not(team, upstream):
    team.member.api.add_tool(**hook(upstream, requires_approval=True))
    agent = team.add_agent(["echo", "calculator"], require_approval=True)
    assert decide(team.member, pending(agent, "echo")) == 200
    assert decide(team.member, agent.call("calculator", {"expression": "1"}).json()["id"]) == 403


def test_test_run_waits_unless_the_tester_could_approve_it(team, agent):
    team.owner.api.ok("PATCH", "/tools/add", {"visibility": "shared"})
    assert team.run("add", SUM)["result"] == 5
    waiting = team.member.api.post("/tools/add/test", json={"arguments": SUM})
    assert waiting.status_code == 202
    assert [decide(person, waiting.json()["id"]) for person in (team.member, team.admin)] == [403, 200]


def test_what_runs_is_what_was_shown(team, agent, upstream):
    call = pending(agent)
    team.owner.api.ok("PATCH", "/tools/add", {"endpoint": f"{upstream.url}/v2"})
    team.owner.api.ok("PATCH", f"/agents/{agent.id}", {"tools": [{"tool_id": "add", "version": "latest"}]})
    decide(team.owner, call)
    assert agent.outcome(call)["version"] == 1
    assert [(request.path, request.json) for request in upstream.requests] == [("/add", SUM)]


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("PATCH", "/tools/add", {"enabled": False}),
        ("PATCH", "/tools/add", {"access": {"roles": ["admin"]}}),
        ("PATCH", "/tools/add", {"access": {"condition": "arguments.a > 2"}}),
        ("DELETE", "/tools/add", None),
        ("PATCH", "/agents/{0.id}", {"tools": [{"tool_id": "add", "enabled": False}]}),
        ("DELETE", "/agents/{0.id}/keys/{0.key_id}", None),
    ],
)
def test_access_is_checked_again_on_approval(team, agent, upstream, method, path, body):
    call = pending(agent)
    team.owner.api.ok(method, path.format(agent), body)
    assert error_code(team.owner.api.post(f"/executions/{call}/approve")) == "not_allowed"
    assert not upstream.requests


def test_deleting_an_agent_ends_the_calls_that_it_left_waiting(team, agent):
    call, others = pending(agent), pending(team.add_agent(["add"], name="Other"))
    team.owner.api.ok("DELETE", f"/agents/{agent.id}")
    assert team.owner.api.ok("GET", f"/executions/{call}")["error"]["code"] == "cancelled"
    assert [decide(team.owner, each) for each in (call, others)] == [409, 200]


def test_approval_lasts_24_hours_and_the_calls_own_deadline_starts_when_it_is_given(team, agent):
    late, timely = pending(agent), pending(agent)
    row = Execution.objects.get(pk=late)
    assert (row.deadline - row.created_at).total_seconds() == 24 * 3600
    Execution.objects.filter(pk=late).update(deadline=timezone.now())
    Execution.objects.filter(pk=timely).update(
        created_at=row.created_at - (row.deadline - row.created_at) / 2
    )
    assert [decide(team.owner, call) for call in (late, timely)] == [409, 200]
    assert (agent.outcome(late)["error"]["code"], agent.outcome(timely)["result"]) == ("approval_expired", 5)


def test_agent_can_withdraw_a_call(team, agent):
    call = pending(agent)
    assert error_code(agent.api.post(f"/agent/calls/{call}/cancel")) == "cancelled"
    assert decide(team.owner, call) == 409


def test_mcp_call_waits_for_the_decision(team, agent):
    waiter = in_background(mcp_call, agent, "add", SUM)
    decide(team.owner, execution_with(agent, "awaiting_approval"))
    assert waiter.result()["content"] == [{"type": "text", "text": "5"}]


@pytest.fixture
def impatient_call(monkeypatch):
    """An MCP call that this process serves, so that its wait can be cut to nothing."""
    monkeypatch.setattr(calling, "APPROVAL_WAIT_SECONDS", 0)

    def call(agent, arguments=SUM, **headers):
        body = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": "add", "arguments": arguments},
        }
        client = Client(headers={"host": "127.0.0.1", "authorization": f"Bearer {agent.key}"})
        return client.post("/mcp", body, "application/json", headers=headers).json()["result"]

    return call


def id_of(result):
    return result["_meta"]["hive/execution_id"]


def test_mcp_repeat_joins_the_first_call_until_its_outcome_is_delivered(
    team, agent, upstream, impatient_call
):
    team.owner.api.ok("PATCH", "/tools/add", {"rate_limit": {"calls": 2, "seconds": 600}})
    first = impatient_call(agent)
    assert first["isError"] and "awaits approval" in first["content"][0]["text"]
    assert {id_of(impatient_call(agent, {"b": 3, "a": "2"})) for _ in range(3)} == {id_of(first)}
    decide(team.owner, id_of(first))
    assert mcp_call(agent, "add", SUM)["content"][0]["text"] == "5"
    again = impatient_call(agent)
    assert id_of(again) != id_of(first) and "awaits approval" in again["content"][0]["text"]
    assert len(upstream.requests) == 1


def test_mcp_call_that_differs_in_any_way_is_another_call(team, agent, impatient_call):
    results = [
        impatient_call(agent),
        impatient_call(agent, {"a": 2}),
        impatient_call(agent, hive_conversation="other"),
        impatient_call(agent, hive_context='{"user_id": 1}'),
        impatient_call(team.owner.api.add_key(agent.id)),
    ]
    assert len(set(map(id_of, results))) == len(results)


def test_an_old_test_of_a_draft_is_not_waiting_for_a_decision(team, upstream):
    by = team.member.membership
    draft = make_draft(hook(upstream, "unsaved"), by=by)
    execution = run_test(draft, {}, by=by)
    Execution.objects.filter(pk=execution.pk).update(version_id=2**40)  # As when its draft has been pruned.
    assert decide(team.member, execution.pk) == 409


def test_a_secret_in_a_waiting_call_or_a_reason_reaches_the_tool_and_no_member(team, upstream):
    team.set_secret("TOKEN", secret := "sk-live-pasted-by-mistake")
    team.add_tool(**hook(upstream, "note", takes(text="string"), requires_approval=True))
    agent = team.add_agent(["note"])
    call = agent.call("note", {"text": secret}, context={"pasted": secret}).json()["id"]
    page = team.admin.pages.get(f"/tools/t/note/test?execution={call}").text
    approved = team.admin.api.post(f"/executions/{call}/approve", json={"reason": f"Sends {secret}"}).text
    for shown in (page, approved, team.admin.api.get("/audit").text):
        assert "[redacted]" in shown and secret not in shown
    agent.api.get(f"/agent/calls/{call}?wait=30")
    assert upstream.requests[0].json == {"text": secret}
