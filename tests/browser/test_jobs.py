"""Whole jobs, done as a person would do them: from the sidebar, by what the pages say."""

import re
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect

from tests.support import eventually
from tests.support.browser import open_page
from tests.support.clients import AgentClient
from tests.support.people import PASSWORD
from tests.support.server import Server
from tests.support.upstream import Reply

ORDER = {"type": "object", "properties": {"order": {"type": "string"}}, "required": ["order"]}


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def follow(scope, name):
    scope.get_by_role("link", name=name).first.click()


def go_to(page, section):
    follow(page.locator(".sidebar"), section)


def go_on(page, step):
    press(page, "Continue")
    page.wait_for_url(f"**/{step}")


def begin_tool(page, name, kind, parameter, *, needs_approval=False):
    """Goes through the wizard up to its Endpoint step."""
    go_to(page, "Tools")
    follow(page, "Create Tool")
    page.get_by_label("Name", exact=True).fill(name)
    page.get_by_role("radio", name=re.compile(f"^{kind}")).check()
    if needs_approval:
        page.get_by_text("Sharing, approval, limits and tags").click()
        page.get_by_label("Each call waits for a person's approval").check()
    go_on(page, "parameters")
    press(page, "Add parameter")
    page.get_by_label("Name", exact=True).fill(parameter)
    page.get_by_label("Required").check()
    go_on(page, "endpoint")


def set_secret(page, name, value):
    press(page, f"Set {name}")
    page.get_by_label("Value", exact=True).fill(value)
    press(page, "Save secret")
    expect(page.get_by_text(f"{name} is saved")).to_be_visible()


def expect_test_to_return(page, text, **arguments):
    for name, value in arguments.items():
        page.get_by_role("textbox", name=re.compile(f"^{name}")).fill(value)
    press(page, "Run Test")
    result = page.get_by_role("region", name="Result")
    expect(result).to_contain_text("Succeeded")
    expect(result).to_contain_text(text)


def save_tool(page):
    press(page, "Save tool")
    page.wait_for_url("**/tools/t/**")


def connect(page, url):
    follow(page, "Connect")
    press(page, "Create key")
    return AgentClient(url, None, None, page.locator("#shown-once code").inner_text())


def call_over_mcp(agent, tool, **arguments):
    reply = agent.mcp("tools/call", {"name": tool, "arguments": arguments})
    return reply.json()["result"]["content"][0]["text"]


def choose_password(page):
    page.get_by_label("Password", exact=True).fill(PASSWORD)
    page.get_by_label("Repeat the password").fill(PASSWORD)


def test_a_support_agent_gets_an_api_a_query_and_a_refund_that_needs_approval(
    page, team, upstream, postgres_shop
):
    upstream.handle(lambda request: {"state": "refunded" if request.method == "POST" else "shipped"})
    page.goto("/")

    begin_tool(page, "get_order", "HTTP", "order")
    page.get_by_label("URL", exact=True).fill(upstream.url + "/orders/{{order}}")
    go_on(page, "test")
    expect_test_to_return(page, "shipped", order="A-1")
    save_tool(page)

    begin_tool(page, "get_stock", "Database", "jar")
    page.get_by_label("Connection secret").fill("SHOP_URL")
    set_secret(page, "SHOP_URL", postgres_shop)
    page.get_by_label("A fixed query").check()
    page.locator("textarea[name=query]").fill("SELECT n FROM jars WHERE id = :jar")
    go_on(page, "test")
    expect_test_to_return(page, '"n": 7', jar="2")
    save_tool(page)

    begin_tool(page, "refund", "Webhook", "order", needs_approval=True)
    page.get_by_label("URL", exact=True).fill(upstream.url + "/refunds")
    go_on(page, "test")
    save_tool(page)

    go_to(page, "Agents")
    follow(page, "Create Agent")
    page.get_by_label("Name").fill("Support")
    for name in ("get_order", "get_stock", "refund"):
        page.get_by_role("checkbox", name=name).check()
    press(page, "Create Agent")
    agent = connect(page, team.url)

    listed = agent.mcp("tools/list").json()["result"]["tools"]
    assert {"get_order", "get_stock", "refund"} <= {tool["name"] for tool in listed}
    assert "shipped" in call_over_mcp(agent, "get_order", order="A-1")
    assert '"n":7' in call_over_mcp(agent, "get_stock", jar="2")
    with ThreadPoolExecutor() as pool:
        refund = pool.submit(call_over_mcp, agent, "refund", order="A-1")
        go_to(page, "Approvals")
        expect(page.get_by_role("article")).to_contain_text("A-1")
        assert "/refunds" not in [request.path for request in upstream.requests]
        press(page, "Approve")
        assert "refunded" in refund.result()


def test_an_alert_leads_to_its_cause_and_the_fix_is_tried_given_to_one_agent_and_rolled_back(
    page, team, upstream
):
    @upstream.handle
    def orders(request):
        moved = Reply({"error": "This API has moved to /v2."}, status=410)
        return {"state": "shipped"} if request.path.startswith("/v2/") else moved

    config = {"method": "GET", "url": upstream.url + "/v1/{{order}}"}
    team.add_tool(name="get_order", kind="http", config=config, input_schema=ORDER)
    support, billing = (team.add_agent(["get_order"], name=name) for name in ("Support", "Billing"))

    def status_of(agent, order="A-1"):
        return agent.call("get_order", {"order": order}).json()["status"]

    page.goto("/alerts")
    follow(page, "Add rule")
    page.get_by_label("Errors reach").fill("2")
    press(page, "Save rule")
    expect(page.get_by_text("Saved the rule.")).to_be_visible()
    go_to(page, "Overview")
    assert [status_of(support, order) for order in ("A-1", "B-2")] == ["error", "error"]

    follow(page.get_by_role("region", name="Alerts that are firing"), "get_order")
    page.wait_for_url("**/executions?*")
    expect(page.locator("#firing-count")).to_have_text("1 firing")
    page.locator("tbody .row-link").first.click()
    call = page.get_by_role("dialog")
    expect(call).to_contain_text("This API has moved to /v2.")
    follow(call, "Edit the tool")
    page.get_by_label("URL", exact=True).fill(upstream.url + "/v2/{{order}}")
    go_on(page, "test")
    press(page, "Check logged calls")
    press(page, "Run 2 calls again")
    expect(page.get_by_text("Now succeeds")).to_have_count(2)
    press(page, "Save changes")

    page.get_by_role("checkbox", name="Billing").uncheck()
    press(page, "Upgrade to v2")
    expect(page.get_by_role("row", name="Support")).to_contain_text("Newest")
    assert (status_of(support), status_of(billing)) == ("success", "error")

    follow(page, "Roll back Support")
    press(page, "Roll back to v1")
    expect(page.get_by_role("row", name="Support")).not_to_contain_text("Newest")
    assert status_of(support) == "error"


def test_one_tool_is_shared_one_stays_private_and_both_move_to_a_second_installation(
    page, browser, team, upstream, tmp_path
):
    upstream.reply(json={"state": "shipped"})
    team.set_secret("ORDERS_KEY", "first-key-123")
    config = {"url": upstream.url, "headers": {"X-Key": "{{ORDERS_KEY}}"}}
    for name in ("get_order", "get_salary"):
        team.add_tool(name=name, kind="http", config=config, visibility="private")
    team.add_agent(["get_order", "get_salary"], name="Support")

    page.goto("/settings/members")
    press(page, "Invite")
    page.get_by_label("Email").fill(f"teammate-{team.slug}@example.com")
    press(page, "Create the link")
    invitation = page.locator(".code code").inner_text()
    go_to(page, "Tools")
    follow(page, "get_order")
    follow(page, "Change rules")
    page.get_by_role("radio", name="Shared").check()
    press(page, "Save rules")

    with open_page(browser, team.url) as teammate:
        teammate.goto(invitation)
        choose_password(teammate)
        press(teammate, "Create account and join")
        go_to(teammate, "Tools")
        expect(teammate.get_by_role("link", name="get_order")).to_be_visible()
        expect(teammate.get_by_text("get_salary")).to_have_count(0)
        follow(teammate, "get_order")
        follow(teammate, "Run Test")
        expect_test_to_return(teammate, "shipped")

    go_to(page, "Settings")
    follow(page, "Configuration")
    with page.expect_download() as download:
        follow(page, "Download YAML")

    with Server(tmp_path / "second") as second, open_page(browser, second.url) as moved:
        moved.goto(eventually(lambda: re.search(r"http://\S+/setup/\w+", second.log))[0])
        moved.get_by_label("Email").fill("owner@example.com")
        choose_password(moved)
        moved.get_by_label("Install example tools").uncheck()
        press(moved, "Create account")
        go_to(moved, "Settings")
        follow(moved, "Configuration")
        moved.get_by_label("File", exact=True).set_input_files(download.value.path())
        press(moved, "Preview changes")
        press(moved, "Apply 3 changes")
        expect(moved.get_by_text("Created 3")).to_be_visible()
        follow(moved, "Secrets")
        set_secret(moved, "ORDERS_KEY", "second-key-456")

        go_to(moved, "Tools")
        expect(moved.get_by_role("row", name="get_salary")).to_contain_text("Private")
        expect(moved.get_by_role("row", name="get_order")).to_contain_text("Shared")
        follow(moved, "get_order")
        follow(moved, "Run Test")
        press(moved, "Run Test")
        press(moved, f"Allow {upstream.host}")
        expect(moved.get_by_text("Allowed.")).to_be_visible()
        go_to(moved, "Agents")
        follow(moved, "Support")
        assert "shipped" in call_over_mcp(connect(moved, second.url), "get_order")
        assert upstream.requests[-1].headers["X-Key"] == "second-key-456"
