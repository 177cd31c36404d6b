import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support import missing_program

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


@contextmanager
def chromium():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if not program:
        missing_program("Chromium", "apt-get install chromium, or brew install chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=[*OFFLINE, "--disable-gpu"])
        yield browser
        browser.close()


@contextmanager
def open_page(browser, url, person=None, **options):
    """A page, signed in as `person` if one is given. An error in its console fails the test."""
    context = browser.new_context(**{"base_url": url, "viewport": {"width": 1360, "height": 900}} | options)
    context.set_default_timeout(20_000)
    if person:
        context.add_cookies(
            [{"name": "sessionid", "value": person.pages.cookies["sessionid"].value, "url": url}]
        )
    page = context.new_page()
    page.errors = []

    def note(message):
        # Chromium logs each 4xx reply, such as a form that is sent back with its errors.
        if message.type == "error" and "status of 4" not in message.text:
            page.errors.append(message.text)

    page.on("console", note)
    page.on("pageerror", lambda error: page.errors.append(str(error)))
    try:
        yield page
    finally:
        context.close()
    assert page.errors == []
