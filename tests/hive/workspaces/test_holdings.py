import pytest


@pytest.fixture
def add_tool(upstream):
    def add(person, name, secret=None, **fields):
        headers = {"X-Key": f"{{{{{secret}}}}}"} if secret else {}
        config = {"method": "GET", "url": upstream.url, "headers": headers}
        return person.api.add_tool(
            name=name, description="Hidden words.", kind="http", config=config, **fields
        )

    upstream.reply(json={})
    return add


def set_secret(person, name):
    person.api.ok("PUT", f"/secrets/{name}", {"value": f"value-of-{name}"})


def remove(person, heir, by):
    return by.api.delete(f"/members/{person.membership.pk}?transfer_to={heir.membership.pk}")


def holdings(person, by, query=""):
    items = by.api.ok("GET", f"/members/{person.membership.pk}/holdings{query}")["items"]
    return {item["kind"]: item["names"] for item in items}


def error_of(response):
    return (response.json()["error"] or {}).get("code")


def second_member(team):
    team.owner.api.ok("PATCH", f"/members/{team.viewer.membership.pk}", {"role": "member"})
    return team.viewer


def test_the_preview_names_what_would_break_and_no_more_of_a_private_tool_than_its_name(team, add_tool):
    set_secret(team.member, "KEY")
    add_tool(team.member, "orders", "KEY")
    add_tool(team.member, "diary", "KEY", visibility="private")
    agent = team.member.api.add_agent(["orders"])
    team.member.api.ok("POST", "/agents", {"name": "Scribe", "tools": [{"tool_id": "diary"}]})
    assert holdings(team.member, team.admin) == {
        "tools": ["orders"],
        "private tools": ["diary"],
        "secrets": ["KEY"],
        "tools that they granted a secret": ["orders"],
        "agents": ["Analyst", "Scribe"],
        "agents that use tools by their right": ["Analyst"],
        "keys that would stop": [f"Analyst: …{agent.key[-4:]}"],
        "API tokens": ["Tests"],
    }
    page = team.admin.pages.get(f"/settings/members/{team.member.membership.pk}/remove").text
    assert "diary" in page
    assert "Hidden words" not in page
    assert holdings(team.member, team.admin, "?role=admin") == {}


def test_a_transfer_keeps_an_agent_with_its_key_tool_and_secret_working(team, add_tool):
    set_secret(team.member, "KEY")
    add_tool(team.member, "orders", "KEY")
    agent, heir = team.member.api.add_agent(["orders"]), second_member(team)
    assert remove(team.member, heir, team.admin).status_code == 204
    assert agent.call("orders").json()["status"] == "success"
    heir.api.ok("PATCH", "/tools/orders", {"description": "Now mine."})
    heir.api.ok("PATCH", f"/agents/{agent.id}", {"name": "Now mine"})
    assert heir.api.ok("GET", "/secrets")["items"][0]["owner"] == heir.user.email


def test_what_only_an_admin_could_do_keeps_working_when_a_member_takes_over(team, add_tool):
    set_secret(team.owner, "KEY")
    add_tool(team.admin, "orders", "KEY")
    add_tool(team.owner, "unshared")
    own = team.admin.api.add_agent(["orders", "unshared"])
    others = team.admin.api.add_key(team.add_agent(["unshared"]).id, role="admin")
    assert remove(team.admin, team.member, team.owner).status_code == 204
    assert [
        error_of(call) for call in (own.call("orders"), own.call("unshared"), others.call("unshared"))
    ] == [None] * 3


def test_a_transfer_makes_no_grant_count_that_did_not(team, add_tool):
    heir = second_member(team)
    set_secret(team.member, "THEIRS")
    set_secret(team.owner, "OWNERS")
    add_tool(heir, "hopeful", "THEIRS")
    add_tool(team.member, "grasping", "OWNERS")
    remove(team.member, heir, team.admin)
    assert team.run("hopeful")["error"]["code"] == "missing_secret"
    assert remove(heir, team.admin, team.admin).status_code == 204
    assert team.run("hopeful")["error"]["code"] == "missing_secret"
    assert team.run("grasping")["error"]["code"] == "missing_secret"


def test_only_its_author_hands_on_a_private_tool(team, add_tool):
    add_tool(team.member, "diary", visibility="private")
    add_tool(team.admin, "notes", visibility="private")
    remove(team.member, team.admin, team.admin)
    assert team.admin.api.get("/tools/diary").status_code == 404
    heir = second_member(team)
    team.owner.api.ok("PATCH", f"/members/{heir.membership.pk}", {"role": "admin"})
    remove(team.admin, heir, team.admin)
    assert heir.api.get("/tools/notes").status_code == 200


def test_a_transferred_key_never_reaches_the_heirs_private_tool(team, add_tool):
    add_tool(team.owner, "diary", visibility="private")
    key = team.admin.api.add_key(team.add_agent(["diary"]).id)
    assert remove(team.admin, team.owner, team.owner).status_code == 409
    assert error_of(key.call("diary")) == "unknown_tool"


def test_the_heir_is_no_viewer_no_outsider_and_nobody_above_the_admin(team):
    for heir in (team.viewer, team.outsider, team.owner, team.member):
        assert remove(team.member, heir, team.admin).status_code == 422
    assert remove(team.member, team.admin, team.member).status_code == 403
