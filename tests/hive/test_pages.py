import html
import json
import re
from datetime import UTC, datetime, timedelta

import pytest
from django import forms
from django.template.loader import render_to_string
from django.test import Client
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from hive.templatetags import ui
from tests.support.people import visitor

HTMX = {"HX-Request": "true"}
json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text('<>&"\\:true1 '),
    lambda inner: st.lists(inner) | st.dictionaries(st.text('<"\\:'), inner),
    max_leaves=8,
)


@given(json_values)
def test_a_json_block_shows_its_value_as_text(value):
    code = re.search(r"<code>(.*)</code>", ui.json_block(value), re.DOTALL)[1]
    text = re.sub(r'<span class="json-\w+">|</span>', "", code)
    assert "<" not in text
    assert json.loads(html.unescape(text)) == value


@pytest.mark.parametrize(
    ("show", "value", "text"),
    [
        (ui.percent, None, "–"),
        (ui.percent, 0.99999, "99.9%"),
        (ui.percent, 0.00001, "0.1%"),
        (ui.percent, 1, "100%"),
        (ui.percent, 7 / 37, "18.9%"),
        (ui.ms, 0, "0 ms"),
        (ui.ms, 1234.4, "1,234 ms"),
        (ui.ms, 12_340, "12.3 s"),
        (ui.number, 1_204_000, "1,204,000"),
    ],
)
def test_figures_are_rounded_honestly(show, value, text):
    assert show(value) == text


def test_times_are_relative_and_exact_in_the_viewers_zone():
    assert ">5 min ago<" in ui.ago(timezone.now() - timedelta(minutes=5))
    assert ">in 7 d<" in ui.ago(timezone.now() + timedelta(days=7))
    with timezone.override("Asia/Tokyo"):
        assert ">2 Jan 2027, 09:00:00 JST<" in ui.moment(datetime(2027, 1, 2, tzinfo=UTC))


def test_labels_and_help_stay_text():
    class Form(forms.Form):
        symbol = forms.CharField(label="<i>", help_text="<b>")

    assert not re.search("<[ib]>", str(Form()))


@pytest.mark.parametrize(("zone", "shown"), [("Asia/Tokyo", "JST"), ("../../nowhere", "UTC")])
def test_a_cookie_sets_the_time_zone(team, zone, shown):
    team.owner.pages.cookies["hive_time_zone"] = zone
    assert f' {shown}"' in team.owner.pages.get("/settings/members").text


def test_a_problem_is_a_page_or_a_toast(team):
    page = team.viewer.pages.get("/settings/audit")
    assert (page.status_code, "Your role is viewer" in page.text) == (403, True)
    assert page["Content-Security-Policy"].startswith("default-src 'self'")
    fragment = team.viewer.pages.get("/settings/audit", headers=HTMX)
    assert "Your role is viewer" in json.loads(fragment["HX-Trigger"])["toasts"]["items"][0]["message"]


def test_nobody_is_sent_to_sign_in(team):
    assert visitor().get("/settings").url == "/sign-in?next=/settings"
    assert visitor().get("/settings", headers=HTMX).status_code == 401


def test_error_pages_say_what_to_do(team):
    strict = Client(enforce_csrf_checks=True, headers={"host": "127.0.0.1"})
    assert "send it again" in strict.post("/sign-in").text
    assert "There is nothing here" in team.owner.pages.get("/nowhere").text
    assert "There is nothing here" in visitor().get("/nowhere").text
    assert "try again" in render_to_string("500.html")
