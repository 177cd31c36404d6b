import re

import pytest

from tests.support.forms import WizardPages, text_of
from tests.tools.pages.conftest import HTMX, SYMBOL
from tools.models import Draft
from tools.starters import STARTERS
from tools.wizard.drafts import start_draft


def editing(person, name="stock", step="basics"):
    return WizardPages(person, f"/tools/t/{name}/edit?step={step}")


def saved(team, name="stock"):
    return team.owner.api.ok("GET", f"/tools/{name}")


@pytest.mark.parametrize("starter", STARTERS, ids=lambda starter: starter.key)
def test_a_template_is_saved_and_then_passes_through_every_step_unchanged(team, starter):
    wizard = WizardPages(team.owner, team.owner.pages.post("/tools/new", {"template": starter.key}).url)
    wizard.press("go:parameters").press("go:endpoint").press("go:test")
    if starter.is_sample and starter.key != "dataset_processing":
        assert "Failed" not in text_of(wizard.post("try/once"))
    name = wizard.press("save").step
    before = saved(team, name)
    assert before["config"] == starter.definition["config"]

    wizard = editing(team.owner, name).press("go:parameters").press("schema:json").press("schema:builder")
    assert "still version 1" in wizard.press("go:endpoint").press("go:test").press("save").text
    assert saved(team, name) == before


def test_what_an_input_cannot_show_survives_an_edit_of_something_else(team, upstream):
    config = {"url": upstream.url, "query": {"query": "{ a\nb }", "separator": " "}}
    team.add_tool(name="stock", kind="http", config=config)
    editing(team.owner, step="endpoint").press("save", timeout_seconds="5")
    assert (saved(team)["timeout_seconds"], saved(team)["config"]) == (5, config)


@pytest.mark.parametrize(
    ("name", "message"),
    [("", "Give the tool a name"), ("9 lives", "letters, digits"), ("calculator", "already taken")],
)
def test_a_bad_name_stops_at_basics_and_keeps_the_rest(team, name, message):
    wizard = WizardPages(team.owner).press("go:endpoint", name=name, description="Kept <as> typed")
    assert (wizard.step, wizard.values["description"]) == ("basics", ["Kept <as> typed"])
    assert message in wizard.text


def test_unfinished_text_survives_reload_and_going_back_without_being_called_wrong(team):
    wizard = WizardPages(team.owner).press("go:parameters", name=" t\n").press("schema:json")
    wizard.type(input_schema='{"type": ')
    assert wizard.open(wizard.url).values["input_schema"] == ['{"type": ']
    assert wizard.press("go:basics").values["name"] == ["t"]
    wizard.press("go:test")
    assert (wizard.step, wizard.values["input_schema"]) == ("parameters", ['{"type": '])
    assert "not valid JSON" in wizard.text


def test_a_late_autosave_does_not_undo_a_submitted_step(team):
    wizard = WizardPages(team.owner)
    url, old_page = wizard.url, wizard.values | {"name": "half"}
    wizard.press("go:parameters", name="whole")
    team.owner.pages.post(f"{url}/autosave", old_page, headers=HTMX)
    assert wizard.open(url).values["name"] == ["whole"]


def test_switching_kind_and_back_keeps_what_was_written_for_each(team, stock):
    wizard = editing(team.owner).press("go:endpoint", kind="python")
    wizard.press("go:basics", code="def run(args):\n    return 1").press("go:endpoint", kind="http")
    assert wizard.values["url"] == [stock["config"]["url"]]
    wizard.press("go:basics").press("save", kind="python")
    assert team.run("stock", {"symbol": "A"})["result"] == 1


def test_a_kind_that_was_chosen_but_not_submitted_gets_the_endpoint_typed_for_it(team, stock):
    wizard = editing(team.owner)
    wizard.type(kind="python")
    wizard.open(wizard.url.replace("basics", "endpoint")).type(code="def run(args):\n    return 2")
    wizard.open(wizard.url).press("save")
    assert team.run("stock", {"symbol": "A"})["result"] == 2


def test_an_error_that_the_kind_finds_is_shown_in_its_step(team, stock):
    wizard = editing(team.owner, step="endpoint").press("go:basics", url="https://api.example.com/{{nope}}")
    wizard.press("save")
    assert (wizard.step, wizard.values["url"]) == ("endpoint", ["https://api.example.com/{{nope}}"])
    assert 'id="id_url_error"' in wizard.response.text
    assert saved(team)["version"] == 1


def test_drafts_are_listed_and_opened_for_their_writer_alone(team):
    urls = [start_draft({"name": name}, by=team.member.membership) for name in ("first_idea", "second_idea")]
    assert "second_idea" in text_of(team.member.pages.get("/tools"))
    assert "first_idea" not in text_of(team.owner.pages.get("/tools"))
    assert WizardPages(team.owner, urls[0]).url == "/tools"
    team.member.pages.post(urls[1].replace("basics", "discard"))
    assert [draft.fields["name"] for draft in Draft.objects.filter(member=team.member.membership)] == [
        "first_idea"
    ]


def test_a_pasted_schema_that_is_not_valid_opens_as_json(team):
    url = start_draft({"name": "t", "parameters": {"properties": ["a"]}}, by=team.owner.membership)
    wizard = WizardPages(team.owner, url).press("go:endpoint")
    assert wizard.step == "parameters" and '"a"' in wizard.values["input_schema"][0]


def test_rules_are_saved_without_a_new_version(team, stock):
    rules = {
        "visibility": "shared",
        "requires_approval": "on",
        "rate_calls": "10",
        "role": "admin",
        "tags": "a, b,a",
    }
    wizard = editing(team.owner).press("save", rules, condition="user.verified &&")
    assert 'id="id_condition_error"' in wizard.response.text
    wizard.press("save", condition="user.verified", namespace=" finance ")
    tool = saved(team)
    assert (tool["version"], tool["tags"], tool["namespace"], tool["requires_approval"]) == (
        1,
        ["a", "b"],
        "finance",
        True,
    )
    assert tool["rate_limit"] == {"calls": 10, "seconds": 60, "per": "caller"}
    assert tool["access"] == {"roles": ["admin"], "condition": "user.verified"}


def test_the_second_editor_keeps_their_text_and_the_first_one_s_change(team, stock):
    first, second = editing(team.owner), editing(team.admin)
    first.press("save", display_name="Theirs", description="Also theirs")
    second.press("save", description="Mine")
    assert saved(team)["description"] == "Also theirs"
    assert second.values["description"] == ["Mine"]
    assert "You both changed: Description." in second.text and "Also theirs" in second.text
    second.press("catch_up").press("save")
    assert [saved(team)[key] for key in ("display_name", "description", "version")] == ["Theirs", "Mine", 3]


def test_an_edit_outlives_the_deletion_of_its_tool(team, stock):
    wizard = editing(team.owner)
    team.owner.api.ok("DELETE", "/tools/stock")
    wizard.press("save", description="Rescued", name="stock")
    assert saved(team)["description"] == "Rescued"


def test_a_new_version_offers_to_upgrade_pinned_agents_and_moves_none(team, stock):
    agent = team.add_agent(["stock"])
    wizard = editing(team.owner).press("save", description="Better")
    assert wizard.response.redirect_chain[-1][0] == "/tools/t/stock/agents?saved=1"
    assert agent.call("stock", {"symbol": "A"}).json()["version"] == 1


def test_a_draft_is_tested_and_gives_its_schema_and_a_case_to_the_tool(team, stock):
    fields = {"name": "quote", "config": stock["config"], "input_schema": SYMBOL}
    wizard = WizardPages(team.owner, start_draft(fields, by=team.owner.membership)).press("go:test")
    assert "Run a test that returns a result first" in wizard.press("infer").text
    result = wizard.post("try/once", {"args-p-symbol": "AAPL"})
    assert team.owner.api.get("/tools/quote").status_code == 404
    team.owner.pages.post("/tools/cases/keep", {"execution": re.search(r"exec_\w+", result.text)[0]})
    wizard.open(wizard.url).press("infer")
    assert wizard.values["args-p-symbol"] == ["AAPL"] and "Succeeded" in wizard.text
    wizard.press("save")
    assert saved(team, "quote")["output_schema"]["properties"]["price"] == {"type": ["number", "null"]}
    assert team.owner.api.ok("POST", "/tools/quote/cases/run")["items"][0]["case"] == "AAPL"


@pytest.mark.parametrize(
    ("kind", "field", "text"),
    [
        ("http", "url", "UP/a?api_key=s3cr3t%2Bvalue"),
        (
            "javascript",
            "code",
            "async () => (await fetch(`UP/a`, {headers: {a: 'Bearer s3cr3t+value'}})).status",
        ),
        (
            "python",
            "code",
            'def run(args):\n    token = "s3cr3t+value"\n    return fetch("UP/a", headers={"a": token}).status',
        ),
    ],
)
def test_a_typed_credential_moves_to_secrets_and_is_still_sent(team, upstream, kind, field, text):
    wizard = WizardPages(team.owner).press("go:endpoint", name="t", kind=kind)
    typed = {field: text.replace("UP", upstream.url)}
    wizard.press(re.search(r"move:\w+", wizard.type(typed).text)[0], typed)
    assert "s3cr3t" not in wizard.response.text
    wizard.press("go:test").press("save")
    assert "s3cr3t" not in str(saved(team, "t")) + str(team.run("t"))
    sent = upstream.requests[-1]
    assert (sent.headers["a"] or sent.query["api_key"][0]).removeprefix("Bearer ") == "s3cr3t+value"


def test_only_those_who_may_edit_reach_the_wizard(team, stock):
    assert team.viewer.pages.get("/tools/new").status_code == 403
    assert team.member.pages.get("/tools/t/stock/edit").status_code == 403
    assert team.outsider.pages.get("/tools/t/stock/edit").status_code == 404


@pytest.mark.parametrize(
    "text", ["\0", "[" * 5000, '{"a":' * 200 + "1" + "}" * 200, "1e999", "[1]", "9" * 30]
)
def test_odd_text_in_any_field_gets_a_page(team, stock, text):
    for step in ("basics", "parameters", "endpoint", "test"):
        wizard = editing(team.owner, step=step)
        hidden = (
            "edition",
            "row",
            "csrfmiddlewaretoken",
            "p0-original",
            "p0-parent",
            "p0-type",
            "p0-item_type",
        )
        odd = {name: text for name in wizard.values if name not in hidden}
        assert wizard.type(odd).status_code == 200
        assert wizard.post("try/once", odd).status_code < 500
        assert wizard.type(odd | {"p0-original": text}).status_code < 500
        wizard.press("save", odd)
        Draft.objects.filter(member=team.owner.membership).delete()
