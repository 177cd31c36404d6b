"""No page has a serious axe-core violation or a console error, or scrolls sideways on a phone."""

from contextlib import contextmanager

import pytest
import requests

from hive.workspaces.accounts import enrol
from tests.support.browser import open_page
from tests.support.cast import Cast
from tests.support.crawl import crawl
from tests.support.inspecting import Inspector
from tests.support.routes import ROWS, YES
from tests.support.things import Things
from tests.support.upstream import Reply
from tools.kinds.registry import creatable_kinds
from tools.starters import STARTERS
from tools.wizard.drafts import start_draft

ORDER = {
    "id": "A-1001",
    "paid": True,
    "total": 25.5,
    "note": None,
    "link": "https://example.com/" + "a" * 200,
}
PAGE_ROWS = [row for row in ROWS if row.method == "GET" and not row.is_api]


class CrowdedThings(Things):
    description = (
        "Finds one order by its number, with its lines, its payments and where the parcel is now. " * 3
    )
    arguments = {"order": "A-1001-" + "0" * 120}

    @property
    def new(self):
        return f"look_up_an_order_in_the_european_warehouse_{super().new}"


@pytest.fixture(scope="module")
def cast(server):
    with Cast(server.url, CrowdedThings) as made:
        author, things = made.people["author"], made.things
        author.membership = enrol(author.user.email, workspace=made.team.slug, role="owner")
        made.upstream.handle(
            lambda request: Reply({"error": "busy"}, status=429) if "fail" in request.target else ORDER
        )
        author.pages.post("/examples/install")
        made.team.member.api.add_tool(name="notes", endpoint=things.url, visibility="private")
        things.api.ok(
            "PATCH", f"/tools/{things.tool}", {"description": "Finds an order.", "tags": ["orders"]}
        )
        things.api.ok("POST", f"/tools/{things.tool}/cases/run?{things.case}", {})
        things.api.ok("POST", f"/executions/{things.waiting}/deny", {"reason": "Not this customer."})
        del things.waiting
        things.caller.call(things.tool, {"unknown": 1})
        made.failed = things.caller.call(things.tool, {"order": "fail"}).json()["id"]
        for row in ROWS:
            row.filled(things)  # So that every list has something in it.
        things.wait_for_alert()
        yield made


@pytest.fixture
def inspecting(browser, cast):
    @contextmanager
    def inspect(who):
        with open_page(browser, cast.team.url, cast.people.get(who)) as page:
            inspector = Inspector(page)
            yield inspector
        assert not inspector.faults, "\n".join(inspector.faults)

    return inspect


def whole_pages(cast, who, rows):
    """The table's pages and all that they link to, without the fragments that htmx asks for."""
    url, session = cast.team.url, requests.Session()
    if who != "nobody":
        session.cookies["sessionid"] = cast.people[who].pages.cookies["sessionid"].value
    found = crawl(session, url, [row.filled(cast.things).path for row in rows]).values()
    return [path for path in found if session.get(url + path).text.lstrip().lower().startswith("<!doctype")]


@pytest.mark.timeout(600)
def test_the_pages_and_dialogs_of_a_busy_workspace(cast, inspecting):
    with inspecting("author") as inspector:
        for path in whole_pages(cast, "author", [row for row in PAGE_ROWS if row.access.author == YES]):
            inspector.visit(path)
        for execution in (cast.failed, cast.things.call, cast.things.waiting):
            inspector.visit(f"/executions/{execution}")
        assert {"/", "/alerts", "#invite", "/tools/t/NAME/delete", "a confirmation"} <= inspector.seen


def test_the_pages_of_an_empty_workspace(inspecting):
    with inspecting("outsider") as inspector:
        for path in ("/", "/tools", "/agents", "/executions", "/approvals", "/alerts", "/nowhere"):
            inspector.visit(path)


def test_the_pages_before_signing_in(cast, inspecting):
    with inspecting("nobody") as inspector:
        for path in whole_pages(cast, "nobody", [row for row in PAGE_ROWS if row.access.nobody == YES]):
            inspector.visit(path)
        inspector.visit("/setup/used")
        assert {"/sign-in", "/password"} <= inspector.seen


def test_each_step_of_the_wizard_and_each_kind(cast, inspecting):
    by = cast.people["author"].membership
    filled = {fields["kind"]: fields for fields in (starter.fields(by) for starter in reversed(STARTERS))}
    with inspecting("author") as inspector:
        for kind in creatable_kinds():
            draft = start_draft(filled.get(kind.name, {"kind": kind.name}), by=by).removesuffix("basics")
            for step in ("parameters", "endpoint", "test") if kind.name == "http" else ("endpoint",):
                inspector.visit(draft + step)


def test_what_only_a_form_leads_to(cast, inspecting):
    things = cast.things
    with inspecting("author") as inspector:
        page = inspector.page

        def press(name, then):
            page.get_by_role("button", name=name).last.click()
            page.locator(then).first.wait_for()
            inspector.look(f"{page.url} after {name}")

        page.goto("/tools/new")
        press("Continue", "[aria-invalid]")
        page.goto(f"/tools/t/{things.tool}/test")
        press("Run", "#test-result >> text=A-1001")
        page.get_by_label("order").first.fill("fail")
        press("Run", "#test-result >> text=upstream_error")
        page.goto(f"/agents/{things.agent}/connect")
        press("key", "text=hive_key")
        page.goto(f"/tools/import/{things.preview}")
        press("Import", "text=Save secret")
        page.goto("/alerts/channels/new")
        page.locator("[name=type]").select_option("webhook")
        page.locator("[name=name]").fill("Operations")
        page.locator("[name=target]").fill(things.url)
        press("Save channel", "text=whsec_")
        page.goto("/executions")
        page.locator("main a[href^='/executions/exec_']").first.click()
        page.get_by_text("Arguments").first.wait_for()
        inspector.look("a call beside the log")
        page.goto("/settings/configuration")
        page.locator("[name=source]").fill(f"tools: [{{name: refund, endpoint: '{things.url}'}}]")
        press("Preview", "[name=previewed] >> xpath=..")
        page.goto("/tools")
        page.locator(f"[name=names][value={things.tool}]").check()
        page.get_by_role("button", name="Delete").first.click()
        inspector.look_at_dialog("a bulk action")


def test_the_inspector_notices_each_sort_of_fault(page):
    inspector = Inspector(page)
    page.goto("/settings/account")
    page.evaluate("""() => {
      const fault = Object.assign(document.createElement("p"), { innerHTML: "Black, and wide<button></button>" });
      Object.assign(fault.style, { color: "black", width: "600px" });
      document.querySelector("main").append(fault);
      console.error("Planted");
    }""")
    inspector.look("")
    for found in ("(light): button-name", "(dark): color-contrast", "(phone): html is", "(console): Planted"):
        assert found in "".join(inspector.faults)
