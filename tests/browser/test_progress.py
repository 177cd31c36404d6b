"""Long actions say how far they have come."""

import threading

import pytest
from playwright.sync_api import expect

from hive.common.progress import counted, watched


@pytest.fixture
def second_case(team, upstream):
    """`stock` has three cases that must pass, and the second waits until this event is set."""
    release = threading.Event()
    upstream.handle(lambda request: {"ok": request.json["n"] != 2 or release.wait(60)})
    schema = {"type": "object", "properties": {"n": {"type": "integer"}}}
    team.add_tool(name="stock", description="Old.", endpoint=upstream.url, input_schema=schema)
    team.owner.api.ok("PATCH", "/tools/stock", {"timeout_seconds": 60})
    team.owner.api.ok("PATCH", "/tools/stock", {"require_passing_cases": True})
    for n in (1, 2, 3):
        team.owner.api.ok("POST", "/tools/stock/cases", {"name": f"Case {n}", "arguments": {"n": n}})
    yield release
    release.set()


def press_and_see_progress(page, name, second_case):
    second_case.clear()
    page.get_by_role("button", name=name).click()
    card = page.locator(".toast:has(progress)")
    expect(card).to_contain_text("Running the cases of stock…")
    expect(card).to_contain_text("1 of 3 done")
    second_case.set()
    expect(card).to_have_count(0)


def test_running_cases_and_saving_in_the_wizard_count_the_cases(page, second_case):
    page.goto("/tools/t/stock/edit")
    page.get_by_label("Description").fill("New.")
    page.get_by_role("button", name="Test", exact=True).click()
    press_and_see_progress(page, "Run cases", second_case)
    expect(page.locator("#trial").get_by_text("Passed")).to_have_count(3)
    press_and_see_progress(page, "Save changes", second_case)
    expect(page.get_by_text("Saved version 3.")).to_be_visible()


def test_applying_a_file_counts_the_cases(page, team, second_case):
    exported = team.owner.pages.get("/settings/configuration/export").text
    page.goto("/settings/configuration")
    page.get_by_label("Or paste it").fill(exported.replace("Old.", "New."))
    page.get_by_role("button", name="Preview changes").click()
    press_and_see_progress(page, "Apply 1 change", second_case)
    expect(page.get_by_role("heading", name="Applied")).to_be_focused()


def test_only_whoever_asked_sees_the_progress(team):
    with watched(team.owner.user.pk, "7"):
        assert list(counted("ab", "Reading")) == ["a", "b"]
    assert team.owner.pages.get("/progress?ticket=7").json() == {"label": "Reading", "done": 1, "total": 2}
    assert team.admin.pages.get("/progress?ticket=7").json() == {}
