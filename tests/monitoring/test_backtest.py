import random
from collections import defaultdict
from itertools import groupby
from unittest import mock

from monitoring.alerts import sifting
from monitoring.alerts.backtest import backtest
from monitoring.alerts.conditions import breaches
from monitoring.alerts.rules import draft_rule
from monitoring.figures import histogram
from monitoring.figures.sums import Figures, total
from monitoring.figures.tiers import DAY, HOUR, MINUTE, round_down
from monitoring.views import alerts
from tests.monitoring.history import add_tool, call, record
from tests.monitoring.pages import read


def replayed(team, **fields):
    rule = draft_rule(fields, by=team.owner.membership)
    return rule, backtest(rule, team.owner.membership, seconds=60)


def test_a_backtest_counts_each_crossing(team):
    tool, other = add_tool(team), add_tool(team, "other")
    bursts = [call(tool, hours * HOUR + gap, error="x") for hours in (2, 5, 30) for gap in (0, 60, 120)]
    record(*bursts, call(tool, 12 * HOUR, error="x"), call(other, HOUR, latency_ms=2000))

    def firings(**fields):
        return len(replayed(team, **fields)[1].firings)

    assert [firings(error_threshold=threshold) for threshold in (1, 3, 4)] == [3, 2, 0]
    assert firings(error_threshold=4, window_minutes=240) == 1
    assert [firings(latency_threshold_ms=1000, tool=name) for name in (None, "quote")] == [1, 0]
    assert [firings(silence=True, tool=name, window_minutes=30) for name in ("other", None)] == [2, 5]


def minute_by_minute(rule, calls, first):
    """What a backtest should find for one tool, with no minute skipped."""
    windows = defaultdict(list)
    for one in calls:
        ms, ended = one.latency_ms, round_down(one.finished_at.timestamp(), MINUTE)
        figures = Figures(1, one.status == "error", 1, ms, slowest_ms=ms, latencies=histogram.of(ms))
        for minute in range(rule.window_minutes):
            windows[ended + minute * MINUTE].append(figures)
    moments = range(first, first + DAY + MINUTE, MINUTE)
    for crossed, run in groupby(moments, lambda moment: bool(breaches(rule, total(windows[moment])))):
        if crossed:
            minutes = list(run)
            yield minutes[0], minutes[-1] + MINUTE


def test_skipping_quiet_hours_and_minutes_changes_no_answer(team):
    chance = random.Random(1)
    calls = [
        record(
            *(
                call(tool, age + chance.uniform(0, 900), "x" * (chance.random() < 0.2), latency_ms=latency)
                for age in range(0, 28 * HOUR, 2500)
                for latency in chance.choices([20, 400, 3000], [20, 4, 1], k=chance.randrange(9))
            )
        )
        for tool in (add_tool(team, "a"), add_tool(team, "b"))
    ]
    for fields in (
        {"error_threshold": 1, "window_minutes": 1},
        {"error_threshold": 2},
        {"error_threshold": 3, "window_minutes": 61},
        {"error_rate_threshold": 0.3, "window_minutes": 45},
        {"latency_threshold_ms": 1000, "window_minutes": 120},
        {"latency_threshold_ms": 350, "latency_statistic": "average", "error_threshold": 2},
        {"latency_threshold_ms": 400, "latency_statistic": "maximum", "window_minutes": 30},
    ):
        rule, found = replayed(team, **fields)
        expected = sorted(firing for own in calls for firing in minute_by_minute(rule, own, found.since))
        assert found.firings == expected != [], fields


def test_a_preview_that_runs_out_of_time_says_so_and_asks_for_the_rest(team):
    record(*(call(add_tool(team, name), HOUR, error="x") for name in "abc"))
    path = "/alerts/rules/preview?error_threshold=1&window_minutes=5&min_calls=5&latency_statistic=p95"
    with mock.patch.object(alerts, "PREVIEW_SECONDS", 0), mock.patch.object(sifting, "BATCH", 0):
        early = read(team.owner, path)
        whole = read(team.owner, early.select_one("[hx-get]")["hx-get"])
    assert (early.h2.text, whole.h2.text) == (
        "It would have fired at least once",
        "It would have fired 3 times",
    )
    assert not whole.select("[hx-get]")
