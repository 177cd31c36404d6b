import json
import re

import pytest

from hive.common.errors import Conflict
from hive.workspaces.changes import changing
from tests.support.forms import WizardPages, text_of
from tests.tools.pages.conftest import HTMX, SYMBOL
from tools.permissions import find_tool
from tools.saving import save_tool, vet_change

STOCK_CASES = [
    {"name": "Apple", "arguments": {"symbol": "AAPL"}, "checks": ["price > `0`", "symbol == 'AAPL'"]},
    {"name": "Unknown", "arguments": {"symbol": "INVALID"}, "should_succeed": False},
    {"name": "Empty", "arguments": {"symbol": ""}, "should_succeed": False},
    {"name": "Missing", "should_succeed": False, "error_code": "invalid_arguments"},
]


def add_cases(team, cases=STOCK_CASES):
    return [team.owner.api.ok("POST", "/tools/stock/cases", case) for case in cases]


def broken(stock):
    return {"config": stock["config"] | {"select": "symbol"}}


def test_the_stock_cases_pass_through_the_api_and_the_page(team, stock):
    cases = add_cases(team)
    assert team.owner.api.ok("POST", "/tools/stock/cases/run")["passed"] is True
    for after in [0, *(case["id"] for case in cases[:-1])]:
        page = team.owner.pages.post("/tools/t/stock/cases", {"after": after}, headers=HTMX)
    assert "4 of 4 passed" in page.text


@pytest.mark.parametrize(
    ("case", "reason"),
    [
        ({"arguments": {"symbol": "INVALID"}}, "should succeed, but ended in upstream_error"),
        ({"arguments": {"symbol": "A"}, "should_succeed": False}, "should fail, but succeeded"),
        ({"should_succeed": False, "error_code": "upstream_error"}, "another reason"),
        ({"arguments": {"symbol": "A"}, "checks": ["price > `9`"]}, "gave false"),
        ({"arguments": {"symbol": "A"}, "checks": ["length(price)"]}, "does not fit the result"),
    ],
)
def test_a_failing_case_says_why(team, stock, case, reason):
    add_cases(team, [{"name": "c", **case}])
    report = team.owner.api.ok("POST", "/tools/stock/cases/run")
    assert not report["passed"] and reason in report["items"][0]["reason"]


def test_a_case_fails_when_the_call_is_too_slow(team):
    code = "() => new Promise(done => setTimeout(done, 30))"
    team.add_tool(name="stock", kind="javascript", config={"code": code})
    add_cases(team, [{"name": "c", "max_latency_ms": 5}])
    assert "may take 5" in team.owner.api.ok("POST", "/tools/stock/cases/run")["items"][0]["reason"]


def test_an_expected_failure_does_not_pass_when_the_tool_never_ran(team, stock):
    add_cases(team, STOCK_CASES[1:2])
    team.allow()
    assert "blocked_host" in team.owner.api.ok("POST", "/tools/stock/cases/run")["items"][0]["reason"]


def test_cases_are_checked_changed_and_deleted(team, stock):
    api, [case] = team.owner.api, add_cases(team, STOCK_CASES[:1])
    path = f"/tools/stock/cases/{case['id']}"
    assert api.post("/tools/stock/cases", json={"name": "Apple"}).status_code == 409
    assert "backticks" in api.patch(path, json={"checks": ["price > 0"]}).json()["error"]["message"]
    assert team.member.api.delete(path).status_code == 403
    assert api.delete(f"/tools/stock/cases/{10**30}").status_code == 404
    team.owner.pages.post(
        f"/tools/t/stock/cases/{case['id']}", {"name": "New", "outcome": "timeout", "checks": "a"}
    )
    changed = api.ok("GET", "/tools/stock/cases")["items"][0]
    assert [changed[key] for key in ("name", "should_succeed", "error_code", "checks")] == [
        "New",
        False,
        "timeout",
        [],
    ]
    api.ok("DELETE", path)
    assert api.ok("GET", "/tools/stock/cases")["items"] == []


def test_a_logged_call_is_kept_with_the_outcome_that_it_had(team, stock):
    call = team.add_agent(["stock"]).call("stock", {"symbol": "INVALID"}).json()
    assert team.outsider.pages.post("/tools/cases/keep", {"execution": call["id"]}).status_code == 404
    for _ in range(2):
        team.owner.pages.post("/tools/cases/keep", {"execution": call["id"]})
    kept = team.owner.api.ok("GET", "/tools/stock/cases")["items"]
    assert [(case["name"], case["error_code"]) for case in kept] == [
        ("INVALID", "upstream_error"),
        ("INVALID (2)", "upstream_error"),
    ]


def test_required_cases_stop_a_bad_version_from_the_api_the_wizard_and_a_restore(team, stock):
    api = team.owner.api
    api.ok("PATCH", "/tools/stock", broken(stock))
    add_cases(team)
    assert (
        api.ok("PATCH", "/tools/stock", {"config": stock["config"], "require_passing_cases": True})["version"]
        == 3
    )
    for refused in (
        api.patch("/tools/stock", json=broken(stock)),
        api.post("/tools/stock/restore", json={"version": 2}),
    ):
        assert refused.status_code == 422 and "1 of its 4 cases failed" in refused.text
    wizard = WizardPages(team.owner, "/tools/t/stock/edit?step=endpoint").press("save", select="symbol")
    assert "“Apple”" in wizard.text and wizard.values["select"] == ["symbol"]
    assert api.ok("GET", "/tools/stock")["version"] == 3


def test_required_cases_stop_a_bad_version_from_an_import(team, stock):
    definition = {"name": "stock", "kind": "http", "input_schema": SYMBOL, "config": stock["config"]}
    team.owner.api.ok("DELETE", "/tools/stock")
    team.owner.api.ok("POST", "/imports", {"source": json.dumps(definition)})
    add_cases(team)
    team.owner.api.ok("PATCH", "/tools/stock", {"require_passing_cases": True})
    report = team.owner.api.ok("POST", "/imports", {"source": json.dumps(definition | broken(stock))})
    assert "cases failed" in report["skipped"][0]["reason"]
    team.owner.api.ok("POST", "/imports", {"source": json.dumps(definition | {"description": "Better"})})
    assert team.owner.api.ok("GET", "/tools/stock")["description"] == "Better"


def test_inside_a_transaction_only_the_change_that_was_vetted_is_saved(team, stock):
    add_cases(team)
    team.owner.api.ok("PATCH", "/tools/stock", {"require_passing_cases": True})
    by = team.owner.membership
    tool = find_tool("stock", by)
    vetted = vet_change(tool, {"description": "Better"}, by=by)
    with changing(by.workspace_id):
        with pytest.raises(Conflict):
            save_tool(broken(stock), by=by, tool=tool, vetted=vetted)
        assert save_tool({"description": "Better"}, by=by, tool=tool, vetted=vetted).latest.number == 2


def rerun_fields(page):
    return json.loads(re.search(r"""hx-vals='(\{"version_id[^']*)'""", page.text)[1])


def test_a_draft_lists_the_logged_calls_that_it_would_refuse_and_reruns_the_rest(team, stock, upstream):
    agent = team.add_agent(["stock"])
    for symbol in ("AAPL", "MSFT", "AAPL", "IBM"):
        agent.call("stock", {"symbol": symbol})
    team.run("stock", {"symbol": "A_TEST"})
    wizard = WizardPages(team.owner, "/tools/t/stock/edit?step=parameters").press(
        "go:test", {"p0-allowed": "AAPL, IBM"}
    )
    assert "symbol now allows only" in wizard.text
    page = wizard.post("try/replay")
    assert "refuse 1 of the last 4" in text_of(page) and "MSFT" in page.text and len(upstream.requests) == 5

    first = team.owner.pages.post("/tools/t/stock/replay", rerun_fields(page))
    upstream.reply({"symbol": "AAPL", "price": 6})
    second = team.owner.pages.post("/tools/t/stock/replay", rerun_fields(first))
    assert "Same" in first.text and "<del>  price: 5</del><ins>  price: 6</ins>" in second.text
    assert "hx-post" not in second.text
    assert team.admin.pages.post("/tools/t/stock/replay", rerun_fields(page)).status_code == 404


def test_a_call_that_may_write_is_run_again_only_when_confirmed(team, upstream):
    team.add_tool(name="refund", endpoint=upstream.url)
    team.add_agent(["refund"]).call("refund")
    page = team.owner.pages.get("/tools/t/refund/replay?version=1")
    assert "hx-confirm" in page.text
    assert (
        team.owner.pages.post("/tools/t/refund/replay", rerun_fields(page) | {"confirmed": ""}).status_code
        == 422
    )
    assert len(upstream.requests) == 1
    team.owner.pages.post("/tools/t/refund/replay", rerun_fields(page))
    assert len(upstream.requests) == 2
