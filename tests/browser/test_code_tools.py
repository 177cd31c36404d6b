import pytest
from playwright.sync_api import expect

from tools.starters import STARTERS


def go_to_step(page, step):
    page.get_by_role("list", name="Steps").get_by_role("button", name=step).click()
    expect(page.locator("[aria-current=step]")).to_have_text(step)


def run_test(page):
    page.get_by_role("button", name="Run Test").click()
    return page.get_by_role("region", name="Result")


@pytest.fixture
def editor(page):
    page.goto("/tools/new")
    page.get_by_label("Name", exact=True).fill("doubler")
    page.get_by_label("Description").fill("Doubles a sum.")
    page.locator("[name=kind][value=javascript]").check()
    go_to_step(page, "Endpoint")
    return page.get_by_label("Code", exact=True)


def test_the_editor_highlights_and_indents_and_never_traps_the_keyboard(page, editor):
    editor.fill("")
    editor.press_sequentially("() => {\nreturn '<b>';")
    page.keyboard.press("Tab")
    page.keyboard.press("Shift+Tab")

    expect(editor).to_have_value("() => {\nreturn '<b>';  ")
    expect(page.locator(".editor .token-keyword")).to_have_text("return")
    expect(page.locator(".editor .token-string")).to_have_text("'<b>'")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(editor).not_to_be_focused()


def test_a_syntax_error_marks_its_line_and_the_mended_tool_calls_a_picked_one(team, page, editor):
    editor.fill("async (args, {callTool}) => {\n  let x = ;\n}")
    page.get_by_label("Tools that it calls").fill("calculator")
    page.keyboard.press("Enter")
    expect(page.get_by_role("checkbox", name="calculator")).to_be_checked()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator(".editor .at-fault")).to_have_text("let x = ;")

    editor.fill(
        "async (args, {callTool}) => (await callTool('calculator', {expression: '600 + 17'})).value * 2"
    )
    go_to_step(page, "Test")

    expect(run_test(page)).to_contain_text("1234")


def test_every_sample_template_passes_its_test_in_the_wizard(page):
    for starter in STARTERS:
        if starter.is_sample:
            page.goto("/tools/new")
            page.get_by_role("button", name=starter.title).click()
            expect(page.get_by_label("Display name")).to_have_value(starter.definition["display_name"])
            go_to_step(page, "Endpoint")
            go_to_step(page, "Test")
            expect(run_test(page)).to_contain_text("Succeeded")


def test_an_empty_workspace_installs_the_examples_and_lands_on_a_test_that_is_ready(page):
    page.goto("/tools")
    page.get_by_role("button", name="Install examples").click()
    expect(page.get_by_label("symbol")).to_have_value("ACME")
    expect(run_test(page)).to_contain_text("Made-up figures")


def test_run_test_shows_live_progress_and_cancels(team, page):
    code = """async function* () {
      yield {progress: 40, status: 'Counting'};
      await new Promise((resolve) => setTimeout(resolve, 60_000));
    }"""
    team.add_tool(name="slow", kind="javascript", config={"code": code}, timeout_seconds=90)
    page.goto("/tools/t/slow/test")
    result = run_test(page)
    expect(result).to_contain_text("40% · Counting")

    result.get_by_role("button", name="Cancel").click()

    expect(result).to_contain_text("cancelled")
