import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from tests.support import at_once
from tests.support.calls import error_code, hook, listed, takes
from tools.models import Execution


def names(person, query=""):
    return [tool["name"] for tool in person.api.ok("GET", f"/tools?{query}")["items"]]


def test_tool_is_created_with_safe_defaults_and_its_reply_can_be_sent_back(team, upstream):
    definition = {"name": " lookup\n", "endpoint": upstream.url, "parameters": takes(id="integer")}
    created = team.member.api.post("/tools", json=definition)
    tool = created.json()
    expected = {"name": "lookup", "kind": "webhook", "version": 1, "source": "manual", "namespace": "global"}
    expected |= {"visibility": "workspace", "timeout_seconds": 30, "input_schema": takes(id="integer")}
    assert created.status_code == 201 and tool.items() >= expected.items()
    assert team.member.api.ok("PATCH", "/tools/lookup", tool) == tool
    assert team.member.api.post("/tools", json=definition).status_code == 409


def test_method_may_be_in_lower_case_and_an_empty_field_null(team, upstream):
    empty = {"display_name": "", "description": "", "tags": [], "input_schema": takes()}
    config = {"method": "post", "url": upstream.url}
    definition = {"name": "lookup", "kind": "http", "config": config} | dict.fromkeys(empty)
    tool = team.owner.api.ok("POST", "/tools", definition)
    assert tool.items() >= empty.items() and tool["config"]["method"] == "POST"


def test_bad_definition_is_refused_by_field(team, upstream):
    for change, field in [
        ({"name": "get-price"}, "name"),
        ({"name": "x" * 65}, "name"),
        ({"descripton": "Misspelt."}, "descripton"),
        ({"description": "\0"}, "description"),
        ({"timeout_seconds": 3601}, "timeout_seconds"),
        ({"rate_limit": {"calls": 0, "seconds": 60}}, "rate_limit.calls"),
        ({"access": {"condition": "usr.verified"}}, "access.condition"),
        ({"access": {"condition": "1 + 1"}}, "access.condition"),
        ({"output_schema": {"type": "text"}}, "output_schema"),
    ]:
        refused = team.owner.api.post("/tools", json=hook(upstream) | change)
        assert (refused.status_code, list(refused.json()["error"]["fields"])) == (422, [field])


def test_failures_of_the_request_itself_have_the_same_shape(team):
    api = team.owner.api
    for response, status in [
        (api.post("/tools", data="{"), 400),
        (api.post("/tools", json=[]), 422),
        (api.get("/tools?limit=1001"), 422),
        (api.get("/tools/"), 404),
        (api.put("/tools"), 405),
        (api.get("/tools", headers={"Authorization": "Bearer wrong"}), 401),
        (api.get("/agent/tools"), 401),
        (team.add_agent().api.get("/tools"), 401),
    ]:
        assert response.status_code == status and response.json()["error"].keys() >= {"code", "message"}


def test_only_a_change_that_agents_meet_makes_a_version(team, upstream):
    api = team.owner.api
    team.add_tool(**hook(upstream))
    rules = {"requires_approval": True, "visibility": "shared", "tags": ["x"], "access": {"roles": ["admin"]}}
    assert api.ok("PATCH", "/tools/echo", rules)["version"] == 1
    assert api.ok("PATCH", "/tools/echo", {"description": "Second."})["version"] == 2
    first = api.ok("GET", "/tools/echo?version=1")
    assert first["description"] == "The echo tool." and first.items() >= rules.items()
    restored = api.ok("POST", "/tools/echo/restore", {"version": 1})
    assert (restored["version"], restored["description"]) == (3, "The echo tool.")
    assert [item["version"] for item in api.ok("GET", "/tools/echo/versions")["items"]] == [3, 2, 1]
    assert api.get("/tools/echo?version=4").status_code == 404
    assert api.patch("/tools/echo", json={"name": "other"}).status_code == 422


def test_of_two_editors_who_saw_one_revision_only_one_saves(team, upstream):
    revision, api = team.add_tool(**hook(upstream))["revision"], team.owner.api
    replies = at_once(
        2, lambda at: api.patch("/tools/echo", json={"description": f"{at}", "revision": revision})
    )
    assert sorted(reply.status_code for reply in replies) == [200, 409]


def test_list_filters_and_pages(team, upstream):
    team.add_tool(**hook(upstream, "refund", tags=["money"], namespace="shop", description="Pays back."))
    team.add_tool(
        name="quote", kind="http", config={"method": "GET", "url": upstream.url}, tags=["money-market"]
    )
    for query in ("q=PAYS+back", "kind=webhook", "tag=money", "namespace=shop"):
        assert names(team.viewer, query) == ["refund"]
    page = team.owner.api.ok("GET", "/tools?source=manual&limit=1")
    rest = team.owner.api.ok("GET", f"/tools?source=manual&limit=1&cursor={page['next']}")
    assert (page["items"][0]["name"], rest["items"][0]["name"], rest["next"]) == ("quote", "refund", None)


@pytest.mark.parametrize("path", ["tools", "agents", "secrets"])
def test_list_makes_no_query_for_each_row(team, upstream, path):
    client = Client(headers={"host": "127.0.0.1", "authorization": f"Bearer {team.owner.api.token}"})
    counts = []
    for at in range(3):
        team.add_agent([team.add_tool(**hook(upstream, f"t{at}"))["name"]])
        team.set_secret(f"S{at}", "long enough")
        with CaptureQueriesContext(connection) as queries:
            assert client.get(f"/api/v1/{path}").status_code == 200
        counts.append(len(queries))
    assert counts[1] == counts[2] <= 6


@pytest.mark.parametrize(
    ("visibility", "read", "use"), [("private", 404, 404), ("workspace", 200, 403), ("shared", 200, 200)]
)
def test_visibility_decides_what_another_member_may_do(team, upstream, visibility, read, use):
    team.add_tool(**hook(upstream, visibility=visibility))
    api = team.member.api
    assert (api.get("/tools/echo").status_code, api.post("/tools/echo/test").status_code) == (read, use)
    assert api.post("/agents", json={"name": "A", "tools": [{"tool_id": "echo"}]}).ok == (use == 200)
    for change in (api.patch("/tools/echo", json={"tags": []}), api.delete("/tools/echo")):
        assert change.status_code == max(403, read)
    assert team.viewer.api.post("/tools/echo/test").status_code == max(403, read)
    assert team.outsider.api.get("/tools/echo").status_code == 404


def test_admin_sees_only_that_a_private_tool_exists_and_can_disable_it(team, upstream):
    team.member.api.add_tool(**hook(upstream, "diary", visibility="private"))
    agent = team.member.api.add_agent(["diary"])
    assert error_code(agent.call("diary")) is None
    assert (
        "diary" not in names(team.admin) and not Execution.objects.visible_to(team.admin.membership).exists()
    )
    assert team.admin.api.ok("GET", f"/agents/{agent.id}")["tools"] == []
    assert listed(team.admin.api.add_key(agent.id)) == []
    [seen] = team.admin.api.ok("GET", "/private-tools")["items"]
    assert seen == {"name": "diary", "author": team.member.user.email, "enabled": True}
    team.admin.api.ok("POST", "/private-tools/diary/disable")
    assert error_code(agent.call("diary")) == "not_allowed"


def test_an_author_cannot_undo_an_admins_switch_but_can_undo_their_own(team, upstream):
    def switch(person, enabled):
        return person.api.patch("/tools/echo", json={"enabled": enabled}).status_code

    team.member.api.add_tool(**hook(upstream))
    assert [switch(team.member, False), switch(team.member, True)] == [200, 200]
    assert [switch(team.admin, False), switch(team.member, False), switch(team.member, True)] == [
        200,
        200,
        403,
    ]
    team.member.pages.post("/tools/t/echo/enabled", {"enabled": "on"})
    assert team.member.api.ok("PATCH", "/tools/echo", {"description": "Mended."})["enabled"] is False
    assert [switch(team.admin, True), switch(team.member, False), switch(team.member, True)] == [
        200,
        200,
        200,
    ]


def test_deleting_keeps_history_and_a_new_tool_of_that_name_inherits_no_agent(team, upstream):
    team.add_tool(**hook(upstream))
    agent = team.add_agent(["echo"])
    earlier = agent.call("echo").json()
    assert team.owner.api.delete("/tools/echo").status_code == 204
    assert team.add_tool(**hook(upstream))["version"] == 1
    assert error_code(agent.call("echo")) == "unknown_tool"
    assert agent.outcome(earlier["id"]) == earlier


def test_builtin_takes_rules_from_an_admin_but_no_other_change(team):
    assert team.admin.api.patch("/tools/calculator", json={"description": "Mine."}).status_code == 403
    assert team.admin.api.delete("/tools/calculator").status_code == 403
    assert team.member.api.patch("/tools/calculator", json={"enabled": False}).status_code == 403
    assert team.admin.api.ok("PATCH", "/tools/calculator", {"requires_approval": True})["requires_approval"]
