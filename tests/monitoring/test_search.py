import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from monitoring.views import search


def add_tool(person, name, description="Does a thing.", **fields):
    person.api.add_tool(
        name=name, description=description, kind="javascript", config={"code": "() => 1"}, **fields
    )


def found(person, query):
    page = person.pages.get("/search", {"q": query})
    return re.findall(r'class="row-link[^"]*" href="([^"]+)"', page.text)


def test_a_word_finds_tools_by_name_first_then_agents_and_executions(team):
    add_tool(team.owner, "a_refund", "Refunds an order.")
    add_tool(team.owner, "get_order")
    agent = team.add_agent(["calculator"], name="Order desk")
    call = agent.call("calculator", {"expression": "1"}).json()
    assert found(team.viewer, " ORDER\n") == [
        "/tools/t/get_order",
        "/tools/t/a_refund",
        f"/agents/{agent.id}",
        f"/executions/{call['id']}",
    ]
    assert found(team.outsider, "order desk") == found(team.outsider, agent.id) == []


def test_an_id_finds_an_execution_however_old(team, monkeypatch):
    monkeypatch.setattr(search, "RECENT", 1)
    old, new = (team.run("calculator", {"expression": "1"})["id"] for _ in range(2))
    assert found(team.owner, "calculator")[-1] == f"/executions/{new}"
    assert found(team.owner, old[:-2]) == [f"/executions/{old}"]
    assert team.owner.pages.get("/search", {"q": old}).url == f"/executions/{old}"


def test_a_private_tool_and_its_calls_are_found_by_their_author_alone(team):
    add_tool(team.owner, "diary", visibility="private")
    call = team.run("diary")["id"]
    assert len(found(team.owner, "diary")) == 2
    assert found(team.admin, "diary") == found(team.admin, call) == []


def test_more_results_take_no_more_queries(team):
    def queries():
        found(team.owner, "order")
        with CaptureQueriesContext(connection) as captured:
            found(team.owner, "order")
        return len(captured)

    team.add_agent(name="Order desk")
    add_tool(team.owner, "order_0")
    before = queries()
    for number in range(1, 4):
        add_tool(team.owner, f"order_{number}")
        team.add_agent([f"order_{number}"], name=f"Order {number}").call(f"order_{number}")
    assert queries() == before
