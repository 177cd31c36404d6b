"""What every page gets from the layout and its scripts."""

import json

from playwright.sync_api import expect

from tests.support import eventually
from tests.support.browser import open_page
from tests.support.people import PASSWORD, give_password


def start_renaming(page):
    page.goto("/settings")
    page.get_by_label("Name", exact=True).fill("Half typed")


def test_a_token_is_made_copied_and_revoked_by_keyboard(page):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/settings/tokens")
    page.get_by_role("button", name="Add token").press("Enter")
    page.keyboard.type("Deploys")
    page.keyboard.press("Control+Enter")
    page.get_by_role("button", name="Copy Token").press("Enter")
    expect(page.locator(".copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()").startswith("hive_pat_")
    revoke = page.get_by_role("row", name="Deploys").get_by_role("button", name="Revoke")
    revoke.press("Enter")
    page.keyboard.press("Escape")
    revoke.press("Enter")
    page.get_by_role("dialog").get_by_role("button", name="Revoke").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("The token is revoked.")
    expect(revoke).to_have_count(0)


def test_an_expired_sign_in_loses_nothing(page, team):
    start_renaming(page)
    give_password(team.owner)  # A new password ends every session.
    page.get_by_role("button", name="Rename").click()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in").click()
    tab = opened.value
    tab.get_by_label("Email").fill(team.owner.user.email)
    tab.get_by_label("Password").fill(PASSWORD)
    tab.get_by_role("button", name="Sign in").click()
    expect(tab).to_have_url("/")
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_title("Switch workspace")).to_contain_text("Half typed")
    page.errors[:] = [
        error for error in page.errors if "Code 401" not in error
    ]  # The sidebar polls meanwhile.


def test_a_lost_connection_loses_nothing(page):
    start_renaming(page)
    page.context.set_offline(True)
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_role("alert")).to_contain_text("connection to Hive is lost")
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_have_count(0)
    page.get_by_role("button", name="Rename").click()
    expect(page.get_by_title("Switch workspace")).to_contain_text("Half typed")
    page.errors[:] = [error for error in page.errors if "ERR_INTERNET_DISCONNECTED" not in error]


def test_a_refused_htmx_request_shows_a_toast_and_keeps_the_page(page):
    start_renaming(page)
    page.evaluate("htmx.ajax('POST', '/settings/hosts/allow', {target: '#main', values: {host: 'db'}})")
    expect(page.get_by_role("status")).to_contain_text("Only the operator")
    page.errors[:] = [error for error in page.errors if "Error Code 403" not in error]  # htmx logs it.
    expect(page.get_by_label("Name", exact=True)).to_have_value("Half typed")


def test_a_member_is_removed_with_a_transfer(page, team):
    agent = team.member.api.add_agent(["calculator"])
    page.goto("/settings/members")
    page.get_by_label(f"Manage {team.member.user.email}").click()
    page.get_by_role("link", name="Remove").click()
    expect(page.get_by_text("Every call with these is refused.")).to_be_visible()
    page.get_by_label("Transfer").select_option(str(team.owner.membership.pk))
    page.get_by_role("button", name="Remove from workspace").click()
    expect(page.get_by_role("status")).to_contain_text("is no longer in")
    assert agent.call("calculator", {"expression": "2+2"}).json()["result"] == {"value": 4}


def test_on_a_phone_the_menu_opens_and_nothing_overflows(browser, team):
    with open_page(browser, team.url, team.owner, viewport={"width": 375, "height": 700}) as page:
        page.goto("/settings/members")
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        page.get_by_role("button", name="Open the menu").click()
        page.get_by_role("link", name="Settings").click()
        expect(page).to_have_url("/settings")


def test_slash_searches_from_any_page_and_results_follow_the_typing(page, team):
    team.add_agent(name="Order desk")
    page.goto("/settings")
    page.keyboard.press("/")
    page.keyboard.type("calcul")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="calculator")).to_be_visible()
    page.get_by_label("Search", exact=True).fill("desk")
    expect(page.get_by_role("link", name="Order desk")).to_be_visible()
    expect(page).to_have_url("/search?q=desk")


def test_the_search_box_shows_results_over_the_page_and_the_arrows_choose_one(page, team):
    agent = team.add_agent(name="Calculations")
    start_renaming(page)
    page.get_by_label("Find anything").last.fill("calcul")
    found = page.get_by_role("link", name="Calculations")
    expect(found).to_be_visible()
    page.keyboard.press("Escape")
    expect(found).to_be_hidden()
    expect(page.get_by_label("Name", exact=True)).to_have_value("Half typed")
    for key in ("/", "ArrowUp", "Enter"):
        page.keyboard.press(key)
    expect(page).to_have_url(f"/agents/{agent.id}")


def add_markup(page, markup):
    page.goto("/settings/account")
    page.evaluate("markup => htmx.swap('.content', markup, {swapStyle: 'innerHTML', settleDelay: 0})", markup)


def test_ticking_all_ticks_only_what_the_filter_shows(page):
    boxes = "".join(
        f'<label data-filter-item><input type="checkbox" name="tool" value="{name}">{name}</label>'
        for name in ("get_order", "refund")
    )
    add_markup(
        page,
        '<input id="q" data-filter="#list"><input id="all" type="checkbox" data-check-all="tool">'
        f'<div id="list">{boxes}<p data-filter-empty hidden>No match</p></div>',
    )
    page.fill("#q", "ORDER")
    page.check("#all")
    expect(page.locator("[name=tool]:checked")).to_have_value("get_order")
    page.fill("#q", "neither")
    expect(page.get_by_text("No match")).to_be_visible()


def test_polling_waits_while_the_tab_is_hidden(page):
    add_markup(page, "")
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true, configurable: true})")
    poller = '<p id="poller" hx-get="/session" hx-trigger="every 50ms">Not asked</p>'
    page.evaluate("markup => htmx.swap('.content', markup, {swapStyle: 'innerHTML'})", poller)
    page.wait_for_timeout(400)
    assert page.inner_text("#poller") == "Not asked"
    page.evaluate("delete document.hidden")
    expect(page.locator("#poller")).to_contain_text("signed_in")


def test_htmx_asks_before_it_posts_and_notices_an_expired_sign_in(page):
    add_markup(page, '<button class="btn" hx-post="/settings/tokens" hx-confirm="Really?">Go</button>')
    page.context.clear_cookies()
    page.get_by_role("button", name="Go").click()
    page.get_by_role("dialog", name="Really?").get_by_role("button", name="Go").click()
    expect(page.get_by_role("dialog", name="Your sign-in has expired")).to_be_visible()
    page.errors[:] = [error for error in page.errors if "Error Code 401" not in error]


def test_a_large_result_is_copied_whole(page, team, upstream):
    rows = [{"id": number, "name": f"<Order> & {number}"} for number in range(2000)]
    upstream.reply(rows)
    team.add_tool(name="orders", endpoint=upstream.url)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"/executions/{team.run('orders')['id']}")
    page.get_by_role("button", name="Copy Result").click()
    copied = eventually(
        lambda: page.evaluate("navigator.clipboard.readText().then((text) => text[0] === '[' && text)")
    )
    assert json.loads(copied) == rows
