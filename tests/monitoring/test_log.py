import csv
import io
import json
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from monitoring.figures.windows import in_url
from monitoring.log.export import cell
from monitoring.log.filters import Filters
from monitoring.log.scanning import Selection
from monitoring.views import log
from tests.monitoring.history import add_tool, call, logged, record
from tests.monitoring.pages import listed, read


def test_each_filter_finds_its_calls_on_the_page_and_in_the_api(team):
    quote, other = add_tool(team), add_tool(team, "other")
    calls = record(
        call(quote, 10, agent_id="agent_a", conversation_id="c/1", arguments={"city": 'Oslo "sentrum"'}),
        call(quote, 20, "rate limit", agent_id="agent_b", source="mcp", version=2),
        call(other, 30, source="test", result={"share": "100%"}, latency_ms=700),
        call(
            other,
            4000,
            "wrong",
            error_code="invalid_arguments",
            error_fields={"items.3.name": "is required."},
        ),
        call(other, 5000, "unknown tool", tool_id=0, tool_name="typo"),
    )
    middle = in_url(calls[2].created_at.timestamp() + 5)
    for query, expected in {
        "tool=quote": [0, 1],
        "tool=typo": [4],
        "tool=quote&status=error": [1],
        "agent=agent_a": [0],
        "status=success": [0, 2],
        "status=running&error=timeout": [],
        "error=upstream_error&reason=rate+limit": [1],
        "parameter=items.*.name": [3],
        "source=test": [2],
        "source=agents&window=1h": [0, 1],
        "conversation=+c/1+": [0],
        "version=2": [1],
        "min_latency_ms=700": [2],
        f"since={middle}": [0, 1],
        f"since={middle.replace('Z', '+00:00')}": [0, 1],
        f"until={middle}": [2, 3, 4],
        "q=oslo+%22sen": [0],
        "q=%25": [2],
        "q=oslo&tool=other": [],
    }.items():
        ids = [calls[at].id for at in expected]
        assert [item["id"] for item in team.viewer.api.ok("GET", f"/executions?{query}")["items"]] == ids, (
            query
        )
        assert listed(read(team.viewer, f"/executions?{query}", HX_Request="true")) == ids, query


@pytest.mark.parametrize(
    "query", ["since=soon", "status=fine", "version=99999999999", "cursor=x&before=x", "q=" + "x" * 201]
)
def test_a_bad_filter_is_named(team, query):
    assert team.owner.api.get(f"/executions?{query}").status_code == 422
    assert team.owner.pages.get(f"/executions?{query}").status_code == 422


def test_times_at_the_ends_of_the_calendar_are_fine(team):
    query = "since=0001-01-01T00:00:00%2B14:00&until=9999-12-31T23:59:59-14:00"
    assert team.owner.pages.get(f"/executions?{query}").status_code == 200
    assert team.owner.api.ok("GET", f"/stats?{query}")["items"] == []


def test_older_and_newer_visit_each_call_once(team):
    tool = add_tool(team)
    ids = [one.id for one in record(*(call(tool, age) for age in range(1, 131)))]
    pages = [read(team.owner, "/executions")]
    for way in ("next", "next", "prev", "prev"):
        pages.append(read(team.owner, "/executions" + pages[-1].select_one(f"[rel={way}]")["href"]))
    assert [listed(page) for page in pages] == [ids[:50], ids[50:100], ids[100:], ids[50:100], ids[:50]]
    assert not pages[2].select("[rel=next]") + pages[4].select("[rel=prev]")


@pytest.mark.parametrize("newer", [False, True])
def test_a_search_that_is_cut_short_misses_nothing(team, newer):
    tool = add_tool(team)
    calls = record(*(call(tool, age, arguments={"n": "needle" * (age % 7 == 0)}) for age in range(60)))
    selection, seen, cursor, stops = Selection(Filters(q="needle"), team.owner.membership), [], None, 0
    while (found := selection.scan(3, cursor, seconds=0, newer=newer)).cursor:
        seen, cursor, stops = seen + found.ids, found.cursor, stops + found.cut_short
    assert seen + found.ids == sorted((one.id for one in calls[::7]), reverse=not newer)
    assert stops > 3


def test_a_long_search_offers_to_go_on(team):
    tool = add_tool(team)
    oldest = record(call(tool, 500, result="needle"), *(call(tool, age) for age in range(150)))[0]
    with mock.patch.multiple(log, PAGE_SECONDS=0, SEARCH_SECONDS=0):
        assert "Searching further" in read(team.owner, "/executions?q=needle").text
        offer = read(team.owner, "/executions?q=needle", HX_Request="true", HX_Target="log")
        link = offer.find("a", string="Keep searching")["href"]
        assert listed(read(team.owner, f"/executions{link}")) == [oldest.id]


def test_a_secret_in_a_waiting_call_is_neither_shown_nor_found(team):
    team.set_secret("TOKEN", "hunter2-hunter2")
    add_tool(team, requires_approval=True, input_schema={"type": "object", "properties": {"note": {}}})
    waiting = team.add_agent(["quote"]).call("quote", {"note": "hunter2-hunter2"}).json()["id"]
    for path in ("/executions", f"/executions/{waiting}"):
        for client in (team.owner.api, team.owner.pages):
            text = client.get(path).text
            assert (waiting in text, "hunter2" in text) == (True, False)
    assert b"hunter2" not in team.owner.pages.get("/executions/export.csv").getvalue()
    assert logged(team.owner, q="hunter2") == []


def test_exports_hold_every_match_and_no_formula(team):
    tool = add_tool(team)
    odd = call(tool, agent_name="=cmd()", conversation_id=" @sum", result="é\n" * 20_000)
    record(odd, *(call(tool, age) for age in range(1, 520)), call(tool, error="left out"))
    text = team.viewer.pages.get("/executions/export.csv?status=success").getvalue().decode()
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    assert (text[0], len({row["id"] for row in rows}), len(rows)) == ("\ufeff", 520, 520)
    assert (rows[0]["agent_name"], rows[0]["conversation_id"]) == ("'=cmd()", "' @sum")
    assert len(rows[0]["result"]) < 32_767
    lines = team.viewer.pages.get("/executions/export.jsonl?status=success").getvalue().splitlines()
    assert (len(lines), json.loads(lines[0])["result"]) == (520, odd.result)


@given(st.text("=+-@ \t\r\na1", max_size=5))
def test_no_cell_starts_a_formula(text):
    assert cell(text) in (text, f"'{text}")
    assert not cell(text).lstrip().startswith(tuple("=+-@"))


def test_a_calls_page_shows_its_children_and_console_as_text(team, upstream):
    upstream.reply({"h": "<script>1</script>"})
    add_tool(team, url=upstream.url)
    code = "async (args, {callTool}) => { console.log('asking'); return callTool('quote', {}) }"
    team.add_tool(
        name="chain", description="Calls.", kind="javascript", config={"code": code, "calls": ["quote"]}
    )
    parent = team.run("chain")["id"]
    page = read(team.owner, f"/executions/{parent}")
    assert all(
        text in page.text for text in ("asking", "<script>1</script>", "Open in Run Test", "Keep as a case")
    )
    child = read(team.viewer, page.select_one(".waterfall a")["href"])
    assert f"{upstream.url}/quote" in child.text
    assert child.select(f'a[href="/executions/{parent}"]')
    assert "Open in Run Test" not in child.text
