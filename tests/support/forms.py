"""Fills in a page's form as a browser would, for tests that need no browser."""

import re
from html import unescape
from html.parser import HTMLParser


class _Fields(HTMLParser):
    def __init__(self):
        super().__init__()
        self.values, self._open, self._options = {}, None, []

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "option":
            self._options.append(given)
        elif "name" not in given or "disabled" in given:
            return
        elif tag in ("select", "textarea"):
            self._open, self._options, self._text = given["name"], [], ""
        elif tag == "input" and given.get("type") not in ("checkbox", "radio"):
            self._add(given["name"], re.sub("[\r\n]", "", given.get("value") or ""))
        elif tag == "input" and "checked" in given:
            self._add(given["name"], given.get("value", "on"))

    def handle_data(self, text):
        if self._options:
            self._options[-1].setdefault("value", text)
        elif self._open:
            self._text += text

    def handle_endtag(self, tag):
        if tag == "textarea" and self._open:
            self._add(self._open, re.sub("\r\n?|\n", "\r\n", self._text.removeprefix("\n")))
        elif tag == "select" and self._open:
            chosen = next((option for option in self._options if "selected" in option), self._options[0])
            self._add(self._open, chosen["value"])
        else:
            return
        self._open = None

    def _add(self, name, value):
        self.values.setdefault(name, []).append(value)


def form_values(html):
    """What the fields in `html` would submit, by name."""
    fields = _Fields()
    fields.feed(re.sub(r"<template.*?</template>", "", html, flags=re.DOTALL))
    return fields.values


def text_of(response):
    return " ".join(unescape(re.sub(r"<[^>]*>", " ", response.text)).split())


class WizardPages:
    """One person's way through the wizard."""

    def __init__(self, person, url="/tools/new"):
        self.pages = person.pages
        self.open(url)

    def open(self, url):
        self._show(self.pages.get(url, follow=True))
        return self

    def _show(self, response):
        assert response.status_code == 200, text_of(response)
        self.response, self.text = response, text_of(response)
        self.url = response.request["PATH_INFO"]
        self.step = self.url.rpartition("/")[2]
        form = re.search(r'<form id="step".*?</form>', response.text, re.DOTALL)
        self.values = form_values(form[0]) if form else {}

    def press(self, action, fields=None, **more):
        self._show(
            self.pages.post(self.url, self.values | (fields or {}) | more | {"action": action}, follow=True)
        )
        return self

    def post(self, path, fields=None, **more):
        data = self.values | (fields or {}) | more
        return self.pages.post(f"{self.url.rpartition('/')[0]}/{path}", data, headers={"HX-Request": "true"})

    def type(self, fields=None, **more):
        return self.post(f"{self.step}/autosave", fields, **more)
