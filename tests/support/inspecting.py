"""Looks over whatever a browser page shows: with axe-core, in both themes, and at a phone's width."""

from importlib.resources import files

from tests.support.crawl import shape_of

DESKTOP, PHONE = {"width": 1360, "height": 900}, {"width": 360, "height": 740}
# Only these rules can come out differently in the other theme, and at the other width.
COLOUR_RULES = ["color-contrast", "link-in-text-block"]
WIDTH_RULES = ["scrollable-region-focusable", "button-name", "link-name", "label", "select-name"]
OPENERS = '[hx-get][hx-target="#modal"], [data-dialog], form[data-confirm] button'

VIOLATIONS = """async ([rules, exclude]) => {
  const isSerious = ({ impact }) => ["serious", "critical"].includes(impact);
  // Leaving out the milder rules beforehand saves much of the time.
  const mild = axe._audit.rules.filter((rule) => !isSerious(rule)).map(({ id }) => [id, { enabled: false }]);
  const { violations } = await axe.run(document.querySelector("dialog[open]") ?? { exclude }, {
    resultTypes: ["violations"],
    preload: false,
    ...(rules ? { runOnly: rules } : { rules: Object.fromEntries(mild) }),
  });
  return violations.map(({ id, nodes }) => `${id}: ${nodes[0].html.slice(0, 200)} ${nodes[0].failureSummary}`);
}"""
OVERFLOWS = """() => [document.documentElement, ...document.querySelectorAll("main, dialog[open]")]
  .filter((element) => element.scrollWidth > element.clientWidth)
  .map((element) => `${element.localName} is ${element.scrollWidth - element.clientWidth}px too wide`)"""
UNFOLD = "() => document.querySelectorAll('details:not(.menu)').forEach((each) => { each.open = true; })"
PURPOSE = """(buttons) => buttons.map((each) =>
  each.getAttribute("hx-get") ?? each.dataset.dialog ?? "a confirmation")"""


class Inspector:
    def __init__(self, page):
        self.page, self.faults, self.seen = page, [], set()
        page.add_init_script((files("axe_playwright_python") / "axe.min.js").read_text())
        page.emulate_media(reduced_motion="reduce")
        page.on("response", self._note_missing_file)

    def _note_missing_file(self, response):
        if (
            response.status >= 400
            and response.request.method == "GET"
            and response.request.resource_type != "document"
        ):
            self.faults.append(f"{response.url} answered {response.status}")

    def look(self, label):
        page = self.page
        skipped = ["#sidebar"] if self.seen else []  # It is the same on every page.
        page.evaluate(UNFOLD)
        found = {"light": page.evaluate(VIOLATIONS, [None, skipped])}
        page.emulate_media(color_scheme="dark")
        page.evaluate("new Promise(requestAnimationFrame)")  # Scripts hear of the change at the next frame.
        found["dark"] = page.evaluate(VIOLATIONS, [COLOUR_RULES, skipped])
        page.set_viewport_size(PHONE)
        found["phone"] = page.evaluate(OVERFLOWS) + page.evaluate(VIOLATIONS, [WIDTH_RULES, skipped])
        page.emulate_media(color_scheme="light")
        page.set_viewport_size(DESKTOP)
        found["console"], page.errors[:] = page.errors[:], []
        self.faults += [f"{label} ({how}): {fault}" for how, faults in found.items() for fault in faults]
        self.seen.add(label)

    def visit(self, path):
        """The page, and each of its dialogs that has not been seen on another."""
        self.page.goto(path)
        if path == "/api/v1/docs":  # It is drawn after the page has loaded.
            self.page.locator(".models").wait_for()
        self.look(path)
        openers = self.page.locator(OPENERS)
        for index, purpose in enumerate(map(shape_of, openers.evaluate_all(PURPOSE))):
            if purpose not in self.seen:
                openers.nth(index).dispatch_event("click")  # It may be in a closed menu.
                self.look_at_dialog(purpose)

    def look_at_dialog(self, label):
        dialog = self.page.locator("dialog[open]")
        dialog.wait_for()
        self.look(label)
        dialog.evaluate("(dialog) => dialog.close()")
