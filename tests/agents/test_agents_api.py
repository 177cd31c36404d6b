from tests.support.calls import error_code, hook, listed


def pins(team, agent, *entries, **fields):
    saved = team.owner.api.ok("PATCH", f"/agents/{agent.id}", {"tools": list(entries), **fields})
    return {entry["tool_id"]: entry["version"] for entry in saved["tools"]}


def test_only_a_name_is_required_and_nothing_is_enabled(team):
    created = team.member.api.post("/agents", json={"name": " Analyst "})
    agent = created.json()
    expected = {"name": "Analyst", "tools": [], "files": [], "params": {}, "max_calls_per_message": None}
    expected |= {"require_approval": False, "log_executions": True}
    assert created.status_code == 201 and agent.items() >= expected.items()
    assert team.member.api.ok("PATCH", f"/agents/{agent['id']}", agent) == agent
    assert listed(team.member.api.add_key(agent["id"])) == []


def test_refused_agent_is_not_saved_in_part(team):
    for body, field in [
        ({}, "name"),
        ({"name": "A", "tools": [{"tool_id": "calculator"}, {"tool_id": "nothing"}]}, "tools"),
        ({"name": "A", "tools": [{"tool_id": "calculator", "version": 9}]}, "tools"),
        ({"name": "A", "files": ["nothing.txt"]}, "files"),
        ({"name": "A", "params": {"a": "x" * 70_000}}, "params"),
    ]:
        assert list(team.owner.api.post("/agents", json=body).json()["error"]["fields"]) == [field]
    assert team.owner.api.ok("GET", "/agents")["items"] == []


def test_agent_stays_on_its_pin_until_it_is_upgraded_or_follows(team, upstream):
    team.add_tool(**hook(upstream))
    pinned, follower = team.add_agent(["echo"]), team.add_agent([{"tool_id": "echo", "follow": True}])
    team.owner.api.ok("PATCH", "/tools/echo", {"endpoint": f"{upstream.url}/v2", "description": "Second."})
    assert pins(team, pinned, {"tool_id": "echo", "max_calls_per_conversation": 9}, name="Renamed") == {
        "echo": 1
    }
    assert [agent.call("echo").json()["version"] for agent in (pinned, follower)] == [1, 2]
    assert [request.path for request in upstream.requests] == ["/echo", "/v2"]
    assert pinned.api.ok("GET", "/agent/tools")["tools"][0]["description"] == "The echo tool."
    assert pins(team, pinned, {"tool_id": "echo", "version": "latest"}) == {"echo": 2}
    assert pins(team, follower, {"tool_id": "echo", "follow": False}) == {"echo": 2}
    team.owner.api.ok("PATCH", "/tools/echo", {"description": "Third."})
    assert [agent.call("echo").json()["version"] for agent in (pinned, follower)] == [2, 2]


def test_patch_merges_tools_by_name(team, upstream):
    team.add_tool(**hook(upstream))
    agent = team.add_agent(["echo"])
    assert pins(team, agent, {"tool_id": "calculator"}) == {"calculator": 1, "echo": 1}
    assert pins(team, agent, {"tool_id": "echo", "enabled": False}) == {"calculator": 1}
    assert agent.call("echo").status_code == 404


def test_stale_editor_gets_a_conflict(team):
    path = f"/agents/{team.add_agent().id}"
    revision = team.owner.api.ok("GET", path)["revision"]
    replies = [team.owner.api.patch(path, json={"name": name, "revision": revision}) for name in "AB"]
    assert [reply.status_code for reply in replies] == [200, 409]


def test_members_manage_only_their_own_agents(team):
    path = f"/agents/{team.add_agent().id}"
    for person, status in [(team.member, 403), (team.viewer, 403), (team.outsider, 404)]:
        api = person.api
        replies = [
            api.patch(path, json={}),
            api.delete(path),
            api.post(f"{path}/keys"),
            api.get(f"{path}/keys"),
        ]
        assert {reply.status_code for reply in replies} == {status}
    assert team.admin.api.delete(f"/agents/{team.member.api.add_agent().id}").status_code == 204


def test_key_is_shown_once_and_is_never_above_its_maker(team):
    agent = team.member.api.add_agent()
    keys = team.member.api.get(f"/agents/{agent.id}/keys")
    assert keys.json()["items"][0]["role"] == "member" and agent.key not in keys.text
    assert team.member.api.post(f"/agents/{agent.id}/keys", json={"role": "admin"}).status_code == 403


def test_revoking_a_key_or_deleting_its_agent_stops_the_next_call(team):
    first = team.add_agent(["calculator"])
    second, sum_ = team.owner.api.add_key(first.id), {"expression": "1"}
    assert error_code(first.call("calculator", sum_)) is None
    team.owner.api.ok("DELETE", f"/agents/{first.id}/keys/{first.key_id}")
    assert [key.call("calculator", sum_).status_code for key in (first, second)] == [401, 200]
    team.owner.api.ok("DELETE", f"/agents/{first.id}")
    assert second.mcp("tools/list").status_code == 401
