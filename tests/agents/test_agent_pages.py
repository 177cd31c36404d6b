import pytest
from bs4 import BeautifulSoup
from django.db import connection
from django.test.utils import CaptureQueriesContext

from agents.holders import agents_losing
from agents.models import Agent
from tests.support.clients import Api
from tests.support.forms import form_values
from tools.models import Tool
from tools.saving import save_tool

NEEDS_ID = {"type": "object", "properties": {"id": {"type": "string"}}, "required": ["id"]}


def add_tool(person, name, **fields):
    return person.api.add_tool(name=name, description="Does it.", endpoint="http://127.0.0.1:1/", **fields)


class Editor:
    def __init__(self, person, agent_id):
        self.person, self.url = person, f"/agents/{agent_id}"
        self.data = form_values(person.pages.get(self.url).text)

    def save(self, changes=None):
        response = self.person.pages.post(self.url, self.data | (changes or {}))
        if response.status_code in (409, 422):
            self.data = form_values(response.text)
        return response


@pytest.fixture
def agent(team):
    add_tool(team.owner, "orders")
    add_tool(team.owner, "refund")
    return team.add_agent(["orders"], system_prompt="Be brief.\nBe kind.\n", params={"region": "eu"})


def saved(team, agent):
    return team.owner.api.ok("GET", f"/agents/{agent.id}")


def pins(team, agent):
    return {
        tool["tool_id"]: "follow" if tool["follow"] else tool["version"]
        for tool in saved(team, agent)["tools"]
    }


def test_new_agent_has_no_tools_and_keeps_a_log(team):
    add_tool(team.owner, "orders")
    assert Editor(team.owner, "new").save({"name": " Support "}).status_code == 302
    [agent] = team.owner.api.ok("GET", "/agents")["items"]
    assert (agent["name"], agent["tools"], agent["log_executions"]) == ("Support", [], True)


def test_saving_an_untouched_form_changes_nothing(team, agent):
    before = saved(team, agent)
    assert Editor(team.owner, agent.id).save().status_code == 302
    assert saved(team, agent) == before


def test_pin_survives_an_unrelated_save_and_ticking_pins_the_current_version(team, agent):
    for name in ("orders", "refund"):
        team.owner.api.ok("PATCH", f"/tools/{name}", {"input_schema": NEEDS_ID})
    page = team.owner.pages.get(f"/agents/{agent.id}").text
    assert "A newer version exists: v2" in page
    assert "Breaks callers" in page
    Editor(team.owner, agent.id).save({"name": "Renamed", "tool": ["orders", "refund"]})
    assert pins(team, agent) == {"orders": 1, "refund": 2}
    Editor(team.owner, agent.id).save({"version.orders": "follow", "version.refund": "1"})
    assert pins(team, agent) == {"orders": "follow", "refund": 1}


def test_edits_to_different_things_are_both_kept(team, agent):
    first, second = Editor(team.owner, agent.id), Editor(team.admin, agent.id)
    first.save({"model": "gpt-4o", "tool": ["orders", "refund"]})
    assert second.save({"system_prompt": "Be exact.", "cap.orders": "3"}).status_code == 302
    now = saved(team, agent)
    assert (now["model"], now["system_prompt"]) == ("gpt-4o", "Be exact.")
    assert [tool["max_calls_per_conversation"] for tool in now["tools"]] == [3, None]


def test_edits_to_the_same_thing_are_shown_before_one_replaces_the_other(team, agent):
    first, second = Editor(team.owner, agent.id), Editor(team.admin, agent.id)
    first.save({"system_prompt": "Theirs.", "model": "gpt-4o", "cap.orders": "7"})
    refused = second.save({"system_prompt": "Mine.", "cap.orders": "3"})
    assert refused.status_code == 409
    assert "Theirs." in refused.text
    assert "at most 7 per conversation" in refused.text
    assert saved(team, agent)["system_prompt"] == "Theirs."
    assert second.save().status_code == 302
    now = saved(team, agent)
    assert (now["system_prompt"], now["model"]) == ("Mine.", "gpt-4o")
    assert now["tools"][0]["max_calls_per_conversation"] == 3


@pytest.mark.parametrize(
    ("field", "typed", "message"),
    [
        ("params", "{oops", "not valid JSON"),
        ("params", "[1]", "must be a JSON object"),
        ("cap.refund", "0", "must be at least 1"),
        ("cap.refund", "many", "must be of type integer"),
        ("version.refund", "9", "refund has no version 9"),
        ("max_calls_per_message", "9" * 30, "must be at most"),
    ],
)
def test_bad_input_is_explained_and_nothing_typed_is_lost(team, agent, field, typed, message):
    editor = Editor(team.owner, agent.id)
    response = editor.save({field: typed, "name": "Renamed", "tool": ["orders", "refund"]})
    assert response.status_code == 422
    assert message in response.text
    assert (editor.data[field], editor.data["name"]) == ([typed], ["Renamed"])
    assert sorted(editor.data["tool"]) == ["orders", "refund"]


def test_others_private_tools_are_never_named_and_survive_a_save(team):
    add_tool(team.member, "hush_hush", visibility="private")
    agent = team.member.api.add_agent(["hush_hush"])
    for path in ("/agents", f"/agents/{agent.id}", f"/agents/tools?agent={agent.id}&q=hush"):
        assert "hush_hush" not in team.owner.pages.get(path).text
    assert team.owner.pages.get(f"/agents/{agent.id}/tools/hush_hush").status_code == 404
    Editor(team.owner, agent.id).save({"name": "Renamed"})
    assert len(team.member.api.ok("GET", f"/agents/{agent.id}")["tools"]) == 1


def test_only_its_owner_and_admins_change_or_delete_an_agent(team, agent):
    assert "and admins can change this agent" in team.member.pages.get(f"/agents/{agent.id}").text
    for path in (f"/agents/{agent.id}", f"/agents/{agent.id}/delete", f"/agents/{agent.id}/tools/orders"):
        assert team.member.pages.post(path, {"name": "Mine"}).status_code == 403
        assert team.outsider.pages.post(path, {"name": "Mine"}).status_code == 404
    team.admin.pages.post(f"/agents/{agent.id}/delete")
    assert not Agent.objects.filter(pk=agent.id).exists()
    assert agent.call("orders").status_code == 401


def test_tools_page_upgrades_and_rolls_back_several_agents(team, agent):
    second, without = team.add_agent(["orders"]), team.add_agent()
    team.owner.api.ok("PATCH", "/tools/orders", {"description": "Newer."})
    assert (
        "Upgrade the agents that use this tool?"
        in team.owner.pages.get("/tools/t/orders/agents?saved=1").text
    )
    team.owner.pages.post(
        "/tools/t/orders/agents", {"version": 2, "agent": [agent.id, second.id, without.id]}
    )
    assert [pins(team, each) for each in (agent, second, without)] == [{"orders": 2}, {"orders": 2}, {}]
    assert "Roll back to v1" in team.owner.pages.get("/tools/t/orders/agents?version=1").text
    team.owner.pages.post("/tools/t/orders/agents", {"version": 1, "agent": [second.id]})
    team.owner.pages.post("/tools/t/orders/agents/give", {"agent": without.id})
    assert [pins(team, each)["orders"] for each in (agent, second, without)] == [2, 1, 2]


def test_unsharing_names_the_agents_that_lose_the_tool(team):
    add_tool(team.owner, "orders", visibility="shared")
    for person, name in [(team.owner, "Author's"), (team.admin, "Admin's"), (team.member, "Member's")]:
        person.api.add_agent(["orders"], name=name)
    tool = Tool.objects.get(workspace=team.workspace, name="orders")
    assert agents_losing(tool, "workspace") == ["Member's"]
    assert agents_losing(tool, "private") == ["Admin's", "Member's"]


def test_pages_take_the_same_queries_for_more_tools_and_agents(team, agent):
    def queries():
        counts = []
        for path in ("/agents", f"/agents/{agent.id}", "/tools/t/orders/agents"):
            team.owner.pages.get(path)
            with CaptureQueriesContext(connection) as seen:
                team.owner.pages.get(path)
            counts.append(len(seen))
        return counts

    few, names = queries(), [f"tool_{index}" for index in range(70)]
    for name in names:
        save_tool(
            {"name": name, "description": "x", "endpoint": "http://127.0.0.1:1/"}, by=team.owner.membership
        )
    team.owner.api.ok("PATCH", f"/agents/{agent.id}", {"tools": [{"tool_id": name} for name in names]})
    for _ in range(3):
        team.add_agent(["orders"])
    assert queries() == few
    Editor(team.owner, agent.id).save({"name": "Renamed"})
    assert len(pins(team, agent)) == 71


def test_new_key_is_shown_once_with_its_role_and_context_until_revoked(team, agent):
    url = f"/agents/{agent.id}/connect"
    made = team.admin.pages.post(url, {"name": "Live", "role": "admin", "context": '{"tenant": "acme"}'})
    page = BeautifulSoup(made.text, "html.parser")
    token = page.select_one("#shown-once code").text
    assert all(token in snippet.text for snippet in page.select("[id^=snippet-]"))
    assert "no-store" in made["Cache-Control"]
    assert token not in team.admin.pages.get(url).text
    key = team.owner.api.ok("GET", f"/agents/{agent.id}/keys")["items"][-1]
    assert (key["role"], key["context"]) == ("admin", {"tenant": "acme"})

    client = Api(team.url, token)
    assert client.get("/agent/tools").status_code == 200
    assert team.member.pages.post(f"/agents/{agent.id}/keys/{key['id']}/revoke").status_code == 403
    team.admin.pages.post(f"/agents/{agent.id}/keys/{key['id']}/revoke")
    assert client.get("/agent/tools").status_code == 401
    assert team.admin.pages.post(url, {"role": "owner"}).status_code == 422


def test_files_and_params_are_attached_and_removed(team, agent):
    team.owner.api.put("/files/prices.txt", data=b"Jar: 4").raise_for_status()
    Editor(team.owner, agent.id).save({"files": ["prices.txt"], "params": '{"region": "us"}'})
    assert (saved(team, agent)["files"], saved(team, agent)["params"]) == (["prices.txt"], {"region": "us"})
    Editor(team.owner, agent.id).save({"files": [], "params": ""})
    assert (saved(team, agent)["files"], saved(team, agent)["params"]) == ([], {})
