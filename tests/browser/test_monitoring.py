import re

from playwright.sync_api import expect

from tests.monitoring.history import add_tool, call, record


def test_the_overview_refreshes_and_keeps_the_readers_place(page, team):
    tool = add_tool(team)
    record(call(tool, error="rate limit"))
    page.goto("/")
    page.get_by_text("Show the charts as a table").press("Enter")
    page.get_by_role("link", name="1 (rate limit)").focus()
    record(call(tool, error="rate limit"))
    expect(page.get_by_role("link", name="2 (rate limit)")).to_be_focused()
    expect(page.locator("#chart-table table")).to_be_visible()
    page.locator("[data-tip]").first.hover()
    expect(page.locator(".tip")).to_contain_text("Failed")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Remove Reason: rate limit")).to_be_visible()
    expect(page.locator("a[data-pane]")).to_have_count(2)


def test_the_log_offers_new_calls_and_decides_one_in_its_pane(page, team, upstream):
    add_tool(team, url=upstream.url, requires_approval=True)
    agent = team.add_agent(["quote"])
    page.goto("/executions")
    page.get_by_label("Tool", exact=True).select_option("quote")
    expect(page).to_have_url("/executions?tool=quote")
    waiting = agent.call("quote").json()["id"]
    page.get_by_role("link", name="1 new execution").click()
    page.locator("a[data-pane]").click()
    expect(page).to_have_url(f"/executions/{waiting}")
    pane = page.get_by_role("dialog")
    pane.get_by_role("button", name="Approve").click()
    expect(pane.get_by_text("Succeeded")).to_be_visible()
    page.keyboard.press("Escape")
    expect(page).to_have_url("/executions?tool=quote")
    page.locator("a[data-pane]").press("Enter")
    pane.get_by_role("link", name="Open in Run Test").click()
    expect(page).to_have_url(f"/tools/t/quote/test?execution={waiting}")
    page.goto(f"/executions/{waiting}")
    page.get_by_role("button", name="Keep as a case").click()
    expect(page).to_have_url("/tools/t/quote/cases")


def test_a_channel_and_a_rule_are_set_up_and_the_alert_shows(page, team, upstream):
    tool = add_tool(team)
    record(*(call(tool, age, "rate limit") for age in (0, 1, 7200, 7201)))
    page.goto("/alerts/channels/new")
    page.get_by_label("Name").fill("#ops")
    page.get_by_label("Type").select_option("webhook")
    page.get_by_label("Address").fill(f"{upstream.url}/hush-hush")
    page.get_by_role("button", name="Save channel").click()
    expect(page.get_by_text(re.compile("^whsec_"))).to_be_visible()
    page.get_by_role("button", name="Send test").click()
    expect(page.get_by_text("Delivered")).to_be_visible()
    assert upstream.requests[0].json["event"] == "alert.test"
    page.get_by_role("link", name="Edit").click()
    page.get_by_label("Also announce").check()
    assert "hush-hush" not in page.content()
    page.get_by_role("button", name="Save channel").click()
    expect(page.get_by_text("Announces approvals")).to_be_visible()

    page.goto("/tools/t/quote/stats")
    page.get_by_role("link", name="Add an alert").click()
    expect(page.get_by_text("It would not have fired")).to_be_visible()
    page.get_by_label("Errors reach").fill("2")
    expect(page.get_by_text("It would have fired 2 times")).to_be_visible()
    page.get_by_label("Channel").select_option("#ops")
    page.get_by_role("button", name="Save rule").click()
    expect(page.get_by_label("Alerts that are firing")).to_contain_text("Top error: rate limit (2)")
    page.get_by_text("Mute", exact=True).click()
    page.get_by_role("button", name="For an hour").click()
    expect(page.get_by_role("button", name="Unmute")).to_be_visible()
    page.goto("/")
    page.get_by_role("link", name="2 errors (threshold 2)").click()
    expect(page.locator("a[data-pane]")).to_have_count(2)
