import math
from datetime import datetime
from urllib.parse import parse_qsl, urlsplit
from zoneinfo import ZoneInfo

import pytest
import requests
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext
from prometheus_client.parser import text_string_to_metric_families

from hive.templatetags.ui import ms
from monitoring.alerts.evaluation import evaluate
from monitoring.figures.sums import MAX_LABELS
from monitoring.figures.tiers import DAY, HOUR
from tests.monitoring.history import add_tool, behind, call, logged, record, stats
from tests.monitoring.pages import listed, read, rows, totals
from tests.support import eventually
from tests.support.upstream import Reply
from tools.models import WorkerHeartbeat


def metrics(person):
    text = person.api.get(f"{person.api.url}/metrics").text
    families = text_string_to_metric_families(text)
    return {(one.name, *one.labels.values()): one.value for family in families for one in family.samples}


def test_known_traffic_gives_the_same_figures_everywhere(team, upstream):
    upstream.handle(lambda request: Reply({}, status=429 if request.query["n"][0] in ("0", "1") else 200))
    add_tool(
        team, url=upstream.url, input_schema={"type": "object", "properties": {"n": {"type": "integer"}}}
    )
    agent = team.add_agent(["quote", "calculator"])
    team.run("quote", {"n": 9})
    answers = [agent.call("quote", {"n": n}).json() for n in [*range(32), *["many"] * 5]]
    latencies = sorted(answer["latency_ms"] for answer in answers[:32])
    eventually(lambda: stats(team.viewer).get("quote", {}).get("executions") == 37)

    row = stats(team.viewer)["quote"]
    assert (row["success_rate"], row["avg_latency_ms"]) == (30 / 37, sum(latencies) / 32)
    assert [(error["reason"], error["count"]) for error in row["errors"]] == [
        ("invalid arguments", 5),
        ("rate limit", 2),
    ]
    for percent in (50, 95, 99):
        assert row[f"p{percent}_ms"] == pytest.approx(latencies[math.ceil(32 * percent / 100) - 1], rel=0.05)

    average = ms(sum(latencies) / 32)
    pages = [read(team.viewer, path) for path in ("/", "/tools/t/quote/stats", f"/agents/{agent.id}/stats")]
    for page in pages:
        assert list(totals(page).values())[:4] == ["37", "81.1%", "7", average]
        assert list(rows(page).values()) == [
            ["37", "81.1%", average, ms(row["p95_ms"]), "5 (invalid arguments) 2 (rate limit)"]
        ]
    assert [[name.text for name in page.select(".badge.name")] for page in pages[::2]] == [["calculator"]] * 2
    wrong = pages[1].select_one('.ranking a[title="n"]')
    assert (wrong.get_text(" "), len(behind(team.viewer, wrong["href"]))) == ("n 5", 5)

    scraped = metrics(team.viewer)
    assert [
        scraped["hive_executions_total", *labels] for labels in (("success", "quote"), ("error", "quote"))
    ] == [30, 7]
    assert scraped["hive_errors_total", "invalid_arguments", "quote"] == 5
    assert scraped["hive_latency_seconds_sum", "quote"] == sum(latencies) / 1000
    assert scraped["hive_latency_seconds_bucket", "0.01", "quote"] == sum(
        latency <= 10 for latency in latencies
    )
    assert (scraped["hive_latency_seconds_count", "quote"], scraped["hive_workers",]) == (32, 1)
    assert (
        requests.get(f"{team.url}/metrics").status_code
        == agent.api.get(f"{team.url}/metrics").status_code
        == 401
    )


@pytest.mark.parametrize("window", ["1h", "24h", "7d", "30d"])
def test_every_bar_and_count_links_to_its_calls(team, window):
    tool, agent = add_tool(team), team.add_agent()
    ages = [0, 100, 3500, 3700, 23.5 * HOUR, 25 * HOUR, 6.99 * DAY, 8 * DAY, 29.9 * DAY]
    record(
        *(
            call(tool, age, "x" * (at % 2), agent_id=agent.id, version=1 + at % 3)
            for at, age in enumerate(ages)
        ),
        call(tool, source="test"),
        call(tool, source="test", tool_id=0),
    )
    team.owner.pages.cookies["hive_time_zone"] = "Asia/Kolkata"
    for path in ("/?", "/?tests=1&", "/tools/t/quote/stats?tests=1&", f"/agents/{agent.id}/stats?"):
        page = read(team.owner, f"{path}window={window}")
        counts = [
            *page.select("#chart-table tbody tr"),
            *page.select(".split td:nth-child(3), .reasons:has(b)"),
        ]
        assert len(counts) > 2
        for count in counts:
            assert len(behind(team.owner, count.a["href"])) == int(
                (count.select_one("td.num, b") or count.a).text
            )
        assert len(behind(team.owner, page.select_one(".stat")["href"])) == int(totals(page)["Executions"])


def test_a_tools_page_lists_who_called_it_and_with_what(team):
    [made] = record(
        call(add_tool(team), agent_id="agent_a", agent_name="Analyst", arguments={"symbol": "AAPL"})
    )
    page = read(team.viewer, "/tools/t/quote/stats")
    assert listed(page) == [made.id]
    assert all(text in page.select_one(".calls tbody").text for text in ("Analyst", "AAPL"))


def test_a_days_bar_starts_at_the_viewers_midnight(team):
    record(call(add_tool(team), 3 * DAY))
    team.owner.pages.cookies["hive_time_zone"] = "Asia/Tokyo"
    link = read(team.owner, "/?window=30d").select_one("[data-tip]")["href"]
    start = datetime.fromisoformat(dict(parse_qsl(urlsplit(link).query))["since"])
    assert f"{start.astimezone(ZoneInfo('Asia/Tokyo')):%H:%M}" == "00:00"


def test_a_private_tool_is_in_nobody_elses_figures(team):
    shared, diary, agent = add_tool(team), add_tool(team, "diary", team.member), team.add_agent()
    _, private = record(
        call(shared, agent_id=agent.id), call(diary, error="x", latency_ms=9000, agent_id=agent.id)
    )
    team.member.api.ok("PATCH", "/tools/diary", {"visibility": "private"})
    for path in ("/", f"/agents/{agent.id}/stats"):
        assert list(totals(read(team.owner, path)).values())[:6] == ["1", "100%", "0", *["10 ms"] * 3]
        assert totals(read(team.member, path))["Executions"] == "2"
    for path in (
        "/",
        f"/agents/{agent.id}/stats",
        "/executions",
        f"/executions?tool={diary.pk}",
        "/alerts/rules/new",
    ):
        assert "diary" not in team.owner.pages.get(path).text
    assert "diary" not in f"{stats(team.owner)} {metrics(team.owner)}"
    for person in (team.owner, team.outsider):
        assert private.id not in logged(person) + logged(person, agent=agent.id)
        assert person.api.get(f"/executions/{private.id}").status_code == 404
        assert person.pages.get("/tools/t/diary/stats").status_code == 404


@pytest.mark.parametrize("window", ["24h", "30d"])
def test_a_private_tools_slow_call_is_in_no_other_percentile(team, window):
    shared, diary = add_tool(team), add_tool(team, "diary", team.member, visibility="private")
    record(
        *(call(shared, 23.9 * HOUR, latency_ms=latency) for latency in (20, 40)),
        *(call(diary, age, latency_ms=9000) for age in (23.9 * HOUR, 5 * DAY)),
    )
    shown = totals(read(team.owner, f"/?window={window}"))
    assert list(shown.values()) == ["2", "100%", "0", "30 ms", "20 ms", "40 ms"]


def test_prometheus_counts_every_error_however_many_reasons_there_are(team):
    tool = add_tool(team)
    record(*(call(tool, error=f"reason {number}") for number in range(MAX_LABELS + 20)))
    assert metrics(team.owner)["hive_errors_total", "upstream_error", "quote"] == MAX_LABELS + 20


def test_tools_sort_by_each_column(team):
    busy, slow, broken = (add_tool(team, name) for name in ("busy", "slow", "broken"))
    record(call(busy), call(busy), call(slow, latency_ms=900), call(broken, error="x", latency_ms=None))
    firsts = {
        "": "busy",
        "p95": "slow",
        "-average": "busy",
        "success": "broken",
        "-name": "slow",
        "odd": "busy",
    }
    assert {sort: next(iter(rows(read(team.owner, f"/?sort={sort}")))) for sort in firsts} == firsts


def test_a_tools_charts_mark_versions_and_thresholds(team):
    tool = add_tool(team)
    team.owner.api.ok("PATCH", "/tools/quote", {"description": "Better."})
    team.owner.api.ok("POST", "/alert-rules", {"latency_threshold_ms": 1000})
    record(call(tool, latency_ms=300), call(tool, version=2, error="x"))
    page = read(team.owner, "/tools/t/quote/stats")
    assert [label.text for label in page.select(".mark-label, .threshold-label")] == [
        "v2",
        "v2",
        "Alert above 1,000 ms",
    ]
    assert {name: row[1] for name, row in rows(page, "#version_split").items()} == {
        "Version 1": "100%",
        "Version 2": "0%",
    }
    assert len(listed(page)) == 2


def test_a_newcomer_is_led_to_the_first_call(team):
    def next_step():
        return read(team.owner, "/").select_one(".first-steps .primary").text

    assert (next_step(), "Install examples" in team.owner.pages.get("/").text) == ("Create a tool", True)
    tool = add_tool(team)
    assert next_step() == "Run a test"
    record(call(tool, source="test"))
    assert next_step() == "Create an agent"
    assert totals(read(team.owner, "/?tests=1"))["Executions"] == "1"
    team.add_agent(["quote"])
    assert next_step() == "Connect the agent"
    record(call(tool, 2 * DAY))
    assert "No calls in the last 24 hours" in read(team.owner, "/").text


def test_query_counts_do_not_grow(team):
    agent = team.add_agent()
    paths = [
        "/",
        "/tools/t/tool_0/stats",
        f"/agents/{agent.id}/stats",
        "/executions",
        "/alerts",
        "/alerts/history",
    ]

    def queries(path):
        with CaptureQueriesContext(connection) as seen:
            team.owner.pages.get(path)
        return len(seen)

    team.owner.pages.get("/")
    for number in range(6):
        tool = add_tool(team, f"tool_{number}")
        team.owner.api.ok("POST", "/alert-rules", {"tool": tool.name, "error_threshold": 1})
        record(*(call(tool, age, "x", agent_id=agent.id) for age in (0, HOUR, 2 * DAY)))
        evaluate(workspace_id=team.workspace.pk)  # Else the count would depend on whether the worker has.
        if number in (0, 5):
            assert [queries(path) for path in paths] == [16, 27, 19, 14, 11, 8]


def test_the_health_page_shows_the_oldest_waiting_call_and_a_missing_worker(team):
    tool = add_tool(team)
    with transaction.atomic():  # So that the real worker never sees this.
        call(tool, 300, status="queued", finished_at=None).save()
        page = read(team.viewer, "/settings/health")
        assert (totals(page)["Queued"], totals(page)["Oldest waiting call"]) == ("1", "5 min ago")
        assert not page.select_one(".banner").text
        WorkerHeartbeat.objects.all().delete()
        assert "No worker is running" in read(team.viewer, "/tools").select_one(".banner").text
        transaction.set_rollback(True)
