import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from tools.models import Execution

HTMX = {"HX-Request": "true"}


@pytest.fixture
def agent(team, upstream):
    schema = {"type": "object", "properties": {"note": {"type": "string"}}}
    team.add_tool(name="refund", description="Refunds.", endpoint=upstream.url, input_schema=schema)
    return team.add_agent(["refund"], require_approval=True)


def test_inbox_shows_the_exact_arguments_as_text_without_secrets(team, agent):
    team.set_secret("TOKEN", "a-long-secret-value")
    agent.call("refund", {"note": "<b>pay\u202e01</b> a-long-secret-value"})
    page = team.owner.pages.get("/approvals").text
    assert "&lt;b&gt;pay\\u202e01&lt;/b&gt;" in page
    assert "a-long-secret-value" not in page


def test_only_a_signed_in_post_decides(team, agent, upstream):
    call = agent.call("refund").json()
    url = f"/approvals/{call['id']}/decide"
    assert team.owner.pages.get(f"{url}?decision=approve").status_code == 405
    for person, status in [(team.viewer, 403), (team.member, 403), (team.outsider, 404)]:
        assert person.pages.post(url, {"decision": "approve"}).status_code == status
    assert team.owner.pages.post(url).status_code == 422
    assert Execution.objects.get(pk=call["id"]).status == "awaiting_approval"

    assert "Approved" in team.owner.pages.post(url, {"decision": "approve"}, headers=HTMX).text
    assert agent.outcome(call["id"])["status"] == "success"
    assert team.admin.pages.post(url, {"decision": "deny"}, headers=HTMX).status_code == 409
    assert len(upstream.requests) == 1


def test_count_and_news_follow_the_waiting_calls(team, agent):
    first = agent.call("refund").json()["id"]
    assert team.owner.pages.get(f"/approvals/news?after={first}").status_code == 204
    agent.call("refund")
    assert "1 new call" in team.owner.pages.get(f"/approvals/news?after={first}").text
    assert ">2<" in team.owner.pages.get("/approvals/count").text
    assert team.member.pages.get("/approvals/count").text == ""


def test_long_arguments_are_decided_on_where_they_can_be_read(team, agent):
    agent.call("refund", {"note": "x" * 50_000})
    page = team.owner.pages.get("/approvals").text
    assert "too long to show here" in page
    assert 'value="approve"' not in page


def test_decisions_on_a_private_tool_are_its_authors_alone(team, upstream):
    team.member.api.add_tool(name="hush", description="Quiet.", endpoint=upstream.url, visibility="private")
    call = team.member.api.add_agent(["hush"], require_approval=True).call("hush").json()
    assert "hush" not in team.owner.pages.get("/approvals").text
    team.member.pages.post(f"/approvals/{call['id']}/decide", {"decision": "deny", "reason": "Not today"})
    assert "Not today" in team.member.pages.get("/approvals").text
    assert "Not today" not in team.owner.pages.get("/approvals").text


def test_inbox_takes_the_same_queries_for_more_calls(team, agent):
    def queries():
        team.owner.pages.get("/approvals")
        with CaptureQueriesContext(connection) as seen:
            team.owner.pages.get("/approvals")
        return len(seen)

    agent.call("refund")
    few = queries()
    for _ in range(5):
        agent.call("refund")
    assert queries() == few
