import json

from playwright.sync_api import expect

from agents.views.picker import FURTHER_SLICE, SLICE
from monitoring.configuration.applying import apply_configuration

ORDER = {"type": "object", "properties": {"order": {"type": "string"}}}


def add_tool(team, upstream, name, **fields):
    team.add_tool(name=name, description="Does it.", endpoint=upstream.url, input_schema=ORDER, **fields)


def test_ticks_survive_searching_and_are_saved(page, team, upstream):
    for name in ("orders", "refund"):
        add_tool(team, upstream, name)
    page.goto("/agents")
    page.get_by_role("link", name="Create Agent").click()
    page.get_by_label("Name").fill("Support")
    page.get_by_label("orders").check()
    page.locator("#pick-orders").get_by_label("Maximum calls per conversation").fill("3")
    page.get_by_label("Search tools").fill("refu")
    expect(page.get_by_label("orders")).to_be_hidden()
    page.get_by_label("refund").check()
    page.get_by_label("Search tools").fill("ord")
    expect(page.get_by_label("refund")).to_be_hidden()
    expect(page.get_by_label("orders")).to_be_checked()
    expect(page.get_by_text("2 tools to add")).to_be_visible()
    page.get_by_role("button", name="Create Agent").click()
    expect(page.get_by_role("heading", name="Support")).to_be_visible()
    [agent] = team.owner.api.ok("GET", "/agents")["items"]
    assert [(tool["tool_id"], tool["max_calls_per_conversation"]) for tool in agent["tools"]] == [
        ("orders", 3),
        ("refund", None),
    ]


def test_approve_and_deny_from_the_inbox(page, team, upstream):
    add_tool(team, upstream, "refund", requires_approval=True)
    agent = team.add_agent(["refund"])
    page.goto("/approvals")
    expect(page.get_by_text("Nothing is waiting")).to_be_visible()
    first = agent.call("refund", {"order": "A-1"}).json()
    approved = page.get_by_role("article").filter(has_text="A-1")
    expect(approved).to_be_visible()
    second = agent.call("refund", {"order": "B-2"}).json()
    expect(page.locator("#approval-count")).to_have_text("2 waiting")
    page.get_by_role("link", name="1 new call").click()

    denied = page.get_by_role("article").filter(has_text="B-2")
    denied.get_by_label("Reason").fill("Already refunded")
    for keys in ("Enter", "Control+Enter"):  # Neither may approve what someone is about to deny.
        denied.get_by_label("Reason").press(keys)
    approved.get_by_role("button", name="Approve").click()
    expect(approved.get_by_text("Approved")).to_be_visible()
    denied.get_by_role("button", name="Deny").click()
    expect(page.locator("#decisions")).to_contain_text("Already refunded")
    expect(page.locator("#approval-count")).to_be_empty()

    assert agent.outcome(first["id"])["status"] == "success"
    assert "Already refunded" in agent.outcome(second["id"])["error"]["message"]
    assert [request.json for request in upstream.requests] == [{"order": "A-1"}]


def test_upgrade_and_roll_back_keep_unsaved_edits(page, team, upstream):
    add_tool(team, upstream, "refund")
    agent = team.add_agent(["refund"])
    team.owner.api.ok("PATCH", "/tools/refund", {"input_schema": ORDER | {"required": ["order"]}})
    page.goto(f"/agents/{agent.id}")
    page.get_by_label("System prompt", exact=True).fill("Be brief.")
    page.locator("#pick-refund").get_by_label("Maximum calls per conversation").fill("9")
    page.get_by_role("button", name="Review").click()
    expect(page.get_by_role("dialog")).to_contain_text("order is now required")
    page.get_by_role("button", name="Upgrade to v2").click()
    expect(page.get_by_text("A newer version exists")).to_be_hidden()
    assert agent.call("refund").status_code == 422

    page.get_by_role("button", name="Compare versions").click()
    page.get_by_role("button", name="Roll back to v1").click()
    expect(page.get_by_text("A newer version exists")).to_be_visible()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved Analyst")).to_be_visible()
    saved = team.owner.api.ok("GET", f"/agents/{agent.id}")
    assert saved["system_prompt"] == "Be brief."
    assert saved["tools"] == [
        {"tool_id": "refund", "version": 1, "follow": False, "max_calls_per_conversation": 9}
    ]


def test_show_all_arrives_in_slices_and_loses_no_tick(page, team, upstream):
    names = [f"tool_{number:03}" for number in range(SLICE + FURTHER_SLICE + 5)]
    apply_configuration(
        json.dumps({"tools": [{"name": name, "endpoint": upstream.url} for name in names]}),
        by=team.owner.membership,
    )
    agent = team.add_agent([names[0]])
    page.goto(f"/agents/{agent.id}")
    page.locator(f"#tick-{names[0]}").uncheck()
    page.get_by_label("Search tools").fill(names[-1])
    page.locator(f"#tick-{names[-1]}").check()
    page.get_by_label("Search tools").fill("tool_")
    page.get_by_role("button", name="Show all").click()
    expect(page.locator("#tool-list .pick")).to_have_count(len(names))
    expect(page.locator("[name=tool]:checked")).to_have_value(names[-1])
    expect(page.get_by_role("button", name="Tick shown", exact=True)).to_be_enabled()
    page.locator(f"#tick-{names[SLICE]}").check()
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved Analyst")).to_be_visible()
    saved = team.owner.api.ok("GET", f"/agents/{agent.id}")["tools"]
    assert sorted(tool["tool_id"] for tool in saved) == [names[SLICE], names[-1]]


def test_a_new_agent_leads_to_a_key_and_the_chosen_client_stays(page, team):
    page.goto("/agents/new?tool=calculator")
    page.get_by_label("Name").press_sequentially("Support")
    with page.expect_event("dialog") as asked:
        page.once("dialog", lambda dialog: dialog.dismiss())
        page.locator(".breadcrumbs a").dispatch_event("click")
    assert asked.value.type == "beforeunload"
    page.get_by_role("button", name="Create Agent").click()
    page.get_by_role("link", name="Make a key").click()
    page.get_by_role("tab", name="MCP clients").click()
    page.get_by_role("button", name="Create key").click()
    key = page.locator("#shown-once code").inner_text()
    expect(page.get_by_role("tabpanel", name="Claude Code")).to_contain_text(key)
