import json

from playwright.sync_api import expect

from hive.workspaces.models import User
from tests.support import eventually

STREAM = """async function* () {
  yield {progress: 40, status: "Reading rows"};
  await new Promise((done) => setTimeout(done, 25000));
}"""


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def at_step(page, name):
    expect(page.locator(".steps [aria-current]")).to_have_text(name)


def begin(page, name):
    page.goto("/tools/new")
    page.get_by_label("Name", exact=True).fill(name)
    page.keyboard.press("Enter")
    at_step(page, "Parameters")


def test_the_builder_adds_nests_moves_and_removes_rows_beside_a_live_preview(page):
    begin(page, "orders")
    rows, preview = (
        page.get_by_role("group", name="Parameter", exact=True),
        page.locator("#schema-preview code"),
    )
    for name in ("spare", "status", "ship"):
        press(page, "Add parameter")
        page.keyboard.type(name)
    rows.nth(1).get_by_label("Allowed values").fill("open, closed")
    rows.nth(2).get_by_label("Type").select_option("object")
    press(page, "Add field")
    page.keyboard.type("zip")
    rows.nth(3).get_by_label("Required").check()
    rows.nth(2).get_by_role("button", name="Move up").first.click()
    rows.nth(0).get_by_role("button", name="Remove").click()
    ship = {"type": "object", "properties": {"zip": {"type": "string"}}, "required": ["zip"]}
    schema = {
        "type": "object",
        "properties": {"ship": ship, "status": {"type": "string", "enum": ["open", "closed"]}},
    }
    expect(preview).to_have_text(json.dumps(schema, indent=2))

    press(page, "JSON")
    schema["properties"]["status"] |= {"description": "\nTwo\nlines ", "x-big": 2**64, "default": "a\nb"}
    page.get_by_label("JSON Schema", exact=True).fill(json.dumps(schema))
    press(page, "Builder")
    expect(page.get_by_text("Also kept, and edited as JSON: x-big")).to_be_visible()
    press(page, "JSON")
    expect(page.get_by_label("JSON Schema", exact=True)).to_have_value(json.dumps(schema, indent=2))


def test_reload_back_and_an_error_keep_what_was_typed(page):
    begin(page, "orders")
    press(page, "Add parameter")
    page.keyboard.type("id")
    page.get_by_label("Type").select_option("integer")
    page.get_by_label("Default").fill("many")
    expect(page.locator("#schema-preview")).to_contain_text("type integer")
    page.reload()
    press(page, "Continue")
    expect(page.get_by_label("Default")).to_be_focused()
    expect(page.get_by_label("Default")).to_have_value("many")
    page.get_by_label("Default").fill("1")
    press(page, "Continue")

    page.get_by_label("URL", exact=True).fill("https://api.example.com/{{id}}")
    page.go_back()
    expect(page.get_by_label("Default")).to_have_value("1")
    page.go_forward()
    expect(page.get_by_label("URL", exact=True)).to_have_value("https://api.example.com/{{id}}")


def test_the_errors_of_a_test_are_put_right_where_they_show(page, team, upstream):
    User.objects.filter(pk=team.owner.user.pk).update(is_operator=True)
    team.allow()
    team.add_tool(name="t", kind="http", config={"url": upstream.url, "headers": {"X-Key": "{{KEY}}"}})
    page.goto("/tools/t/t/test")
    page.keyboard.press("Control+Enter")
    press(page, "Set KEY")
    page.get_by_label("Value").fill("short")
    press(page, "Save secret")
    expect(page.get_by_text("at least 6 characters")).to_be_visible()
    page.get_by_label("Value").press_sequentially("-no-more")
    press(page, "Save secret")
    expect(page.get_by_role("button", name="Set KEY")).to_be_hidden()
    press(page, "Run Test")
    press(page, f"Allow {upstream.host}")
    expect(page.get_by_text("Allowed. Run the test again.")).to_be_visible()
    page.keyboard.press("Enter")
    expect(page.get_by_text("Succeeded")).to_be_visible()
    assert sorted(upstream.requests[0].headers["X-Key"]) == sorted("short-no-more")


def test_a_streaming_test_shows_its_progress_and_can_be_cancelled(page, team):
    schema = {"properties": {"rows": {"type": "integer"}}}
    team.add_tool(name="t", kind="javascript", config={"code": STREAM}, input_schema=schema)
    page.goto("/tools/t/t/test")
    page.get_by_label("rows").fill("7")
    press(page, "JSON")
    expect(page.get_by_label("Arguments, as JSON")).to_have_value('{\n  "rows": 7\n}')
    page.get_by_label("Arguments, as JSON").press("Control+Enter")
    expect(page.get_by_text("40% · Reading rows")).to_be_visible()
    press(page, "Cancel")
    expect(page.get_by_text("cancelled while it ran")).to_be_visible()


def test_cases_are_added_and_all_run(page, team):
    team.add_tool(name="t", kind="javascript", config={"code": "() => ({n: 1})"})
    page.goto("/tools/t/t/cases")
    for name, check in (("One", "n == `1`"), ("Two", "n == `2`")):
        press(page, "Add case")
        page.get_by_label("Name", exact=True).fill(name)
        page.get_by_label("Checks").fill(check)
        press(page, "Save case")
        expect(page.get_by_role("button", name=f"Edit {name}")).to_be_visible()
    press(page, "Run all")
    expect(page.get_by_text("1 of 2 passed")).to_be_visible()


def test_the_list_is_searched_as_one_types_and_tagged_in_bulk(page, team):
    for name in ("orders_get", "orders_list", "other"):
        team.add_tool(name=name, endpoint="https://api.example.com")
    page.goto("/tools")
    page.get_by_label("Search tools").fill("orders_")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_label("Select every tool").check()
    press(page, "Add tag")
    page.get_by_label("Tag to add").fill("shop")
    page.keyboard.press("Enter")
    expect(page.locator("tbody .badge", has_text="shop")).to_have_count(2)
    expect(page.get_by_label("Search tools")).to_have_value("orders_")
    page.get_by_role("link", name="orders_get").click()
    page.get_by_role("switch", name="Enabled").click()
    expect(page.get_by_text("switched off for everyone")).to_be_visible()


def test_a_fix_is_tried_on_logged_calls_saved_and_given_to_the_agent(page, team):
    schema = {"properties": {"n": {"type": "integer"}}}
    team.add_tool(name="t", kind="javascript", config={"code": "({n}) => n.wrong.x"}, input_schema=schema)
    agent = team.add_agent(["t"])
    for number in (1, 2):
        agent.call("t", {"n": number})
    page.goto("/tools/t/t/edit?step=endpoint")
    page.get_by_label("Code", exact=True).fill("({n}) => n * 2")
    press(page, "Continue")
    press(page, "Check logged calls")
    press(page, "Run 2 calls again")
    page.get_by_role("dialog").get_by_role("button", name="Run 2 calls again").click()
    expect(page.get_by_text("Now succeeds")).to_have_count(2)
    press(page, "Save changes")
    press(page, "Upgrade to v2")
    assert eventually(lambda: agent.call("t", {"n": 4}).json()["result"]) == 8
