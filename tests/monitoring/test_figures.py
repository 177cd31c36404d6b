import math
import random
import time
from unittest import mock

import pytest
from django.db import DatabaseError
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from monitoring.figures import fold, histogram, tiers
from monitoring.figures.sums import MAX_LABELS, Figures
from monitoring.figures.tiers import DAY, HOUR
from monitoring.figures.windows import WINDOWS, Window, in_url
from monitoring.models import Rollup
from tests.monitoring.history import add_tool, call, logged, record, settle, stats
from tests.support import at_once
from tools.models import Execution


def test_every_latency_is_estimated_within_five_percent():
    for edge in histogram.EDGES[:-1]:
        for latency in (edge, edge + 1):
            assert histogram.at_rank(histogram.of(latency), 1) == pytest.approx(latency, rel=0.05)


@given(st.lists(st.integers(0, 3_600_000), min_size=1), st.sampled_from([50, 95, 99]))
def test_percentiles_survive_storage(latencies, percent):
    rows = [Figures(timed=1, slowest_ms=ms, latencies=histogram.of(ms)).as_row() for ms in latencies]
    exact = sorted(latencies)[math.ceil(len(latencies) * percent / 100) - 1]
    assert Figures.of_rows(rows).percentile(percent) == pytest.approx(exact, rel=0.05)


@given(st.integers(0, 5000), st.integers(1, 5000))
def test_a_cover_has_no_gap_or_overlap(first, length):
    since, until = first * 60, (first + length) * 60
    reached = since
    for tier, start, stop in sorted(tiers.cover(tiers.TOOL, since, until), key=lambda piece: piece[1]):
        assert (start, start % tier.span, stop % tier.span) == (reached, 0, 0)
        reached = stop
    assert reached == until


@given(
    st.sampled_from(list(WINDOWS)),
    st.builds(lambda hour, off: hour * HOUR + off, st.integers(500_000, 509_000), st.floats(-HOUR, HOUR)),
    st.sampled_from(["UTC", "Europe/Oslo", "Asia/Kolkata", "America/Santiago"]),
    st.sampled_from([tiers.WORKSPACE, tiers.TOOL]),
)
def test_a_windows_bars_cover_all_the_time_that_it_names(name, now, zone, family):
    length, precision = WINDOWS[name].length, WINDOWS[name].precision
    window = Window(name, now)
    with timezone.override(zone):
        rows = sorted(
            (start, tier) for tier, starts in window.rows_of_bars(family).items() for start in starts
        )
    assert now - length - precision < window.since <= now - length
    edges = [window.since, *(start + tier.span for start, tier in rows)]
    assert edges[:-1] == [start for start, _ in rows]
    assert edges[-1] > now and set(window.bar_starts) <= set(edges)
    assert all(start > now - tier.kept for start, tier in rows)


def test_a_call_from_just_under_a_window_ago_is_in_it(team):
    tool = add_tool(team)
    record(*(call(tool, shape.length - 300) for shape in WINDOWS.values()))
    for count, window in enumerate(WINDOWS, 1):
        assert stats(team.owner, window=window)["quote"]["executions"] == count
        assert len(logged(team.owner, window=window)) == count


def test_each_window_equals_the_log(team):
    tool, chance = add_tool(team), random.Random(1)
    edges = [length + shift for length in (HOUR, DAY, 7 * DAY) for shift in (-3000, -30, 0, 30)]
    ages = [*edges, *(chance.uniform(0, 29 * DAY) for _ in range(60)), *range(0, 4000, 200)]
    calls = record(
        *(
            call(tool, age, chance.choice(["", "", "rate limit"]), latency_ms=chance.randrange(900))
            for age in ages
        )
    )
    for window in ("1h", "24h", "7d", "30d"):
        reply = team.owner.api.ok("GET", "/stats", params={"window": window})
        (row,), ids = reply["items"], logged(team.owner, since=reply["since"])
        inside = [one for one in calls if one.id in ids]
        failed = sum(one.status == "error" for one in inside)
        assert row["executions"] == len(ids)
        assert row["success_rate"] == (len(ids) - failed) / len(ids)
        assert row["avg_latency_ms"] == sum(one.latency_ms for one in inside) / len(ids)
        assert row["errors"] == [{"code": "upstream_error", "reason": "rate limit", "count": failed}]


def test_folds_at_once_count_each_call_once(team):
    tool = add_tool(team)
    Execution.objects.bulk_create([call(tool, age) for age in range(300)])
    at_once(4, lambda _: [fold.fold_batch(20) for _ in range(10)])
    settle(team.workspace.pk)
    assert stats(team.owner)["quote"]["executions"] == 300


def test_a_fold_that_fails_halfway_loses_nothing(team):
    tool = add_tool(team)
    with (
        mock.patch.object(fold, "_STORE", f"not {fold._STORE}"),
        pytest.raises(DatabaseError, match="syntax"),
    ):
        for _ in range(20):  # The worker's own fold may get there first.
            call(tool).save()
            fold.fold_batch()
    settle(team.workspace.pk)
    assert stats(team.owner)["quote"]["executions"] == len(logged(team.owner))


def test_a_call_that_ends_late_counts_under_the_time_it_was_made(team):
    tool = add_tool(team)
    late = call(tool, 3 * HOUR, status="awaiting_approval", finished_at=None, deadline="2200-01-01T00:00Z")
    record(late, call(tool))
    assert stats(team.owner)["quote"]["executions"] == 1
    Execution.objects.filter(pk=late.pk).update(status="success", finished_at=call(tool).finished_at)
    settle(team.workspace.pk)
    assert [stats(team.owner, window=window)["quote"]["executions"] for window in ("1h", "24h")] == [1, 2]


def test_tests_stay_out_unless_asked_for(team):
    tool = add_tool(team)
    record(call(tool), call(tool, source="test"), call(tool, source="test", tool_id=0))
    assert {name: row["executions"] for name, row in stats(team.owner).items()} == {"quote": 1}
    asked = {name: row["executions"] for name, row in stats(team.owner, tests=True).items()}
    assert asked == {"quote": 2, "(drafts)": 1}
    assert list(stats(team.admin, tests=True)) == ["quote"]


def test_a_new_tool_with_an_old_name_inherits_nothing(team):
    old = record(call(add_tool(team), error="rate limit"))
    team.owner.api.ok("DELETE", "/tools/quote")
    assert stats(team.owner)["quote"]["deleted"]
    assert logged(team.owner, tool="quote") == [old[0].id]
    new = record(call(add_tool(team)))
    assert {name: row["error_count"] for name, row in stats(team.owner).items()} == {
        "quote": 0,
        "quote (deleted)": 1,
    }
    assert logged(team.owner, tool="quote") == [new[0].id]


def test_reasons_are_bounded_and_the_commonest_are_kept(team):
    tool = add_tool(team)
    age = time.time() % 60 + 55  # Early in the last minute, so that the calls share their rollups.
    record(
        *(call(tool, age, f"rare {number}") for number in range(150)),
        *(call(tool, age, "usual") for _ in "123"),
    )
    row = stats(team.owner)["quote"]
    assert (row["error_count"], len(row["errors"]), row["errors"][0]["reason"]) == (153, 20, "usual")
    assert max(rollup.reasons.count(":") for rollup in Rollup.objects.filter(tool_id=tool.pk)) == MAX_LABELS


def test_stats_are_paged(team):
    record(*(call(add_tool(team, name)) for name in ("a", "a_b", "b")))
    first = team.owner.api.ok("GET", "/stats?limit=2")
    assert [row["tool"] for row in first["items"]] == ["a", "a_b"]
    assert list(stats(team.owner, cursor=first["next"])) == ["b"]


def test_hours_are_kept_for_thirteen_months(team):
    tool = add_tool(team)
    record(call(tool, 390 * DAY), call(tool, 60))
    year = {"since": in_url(time.time() - 500 * DAY)}
    fold.prune_rollups()
    assert stats(team.owner, **year)["quote"]["executions"] == 2
    assert stats(team.owner, **year, until=in_url(time.time() - DAY))["quote"]["executions"] == 1
    shorter = [tier._replace(kept=380 * DAY) for tier in tiers.TOOL]
    with mock.patch.object(tiers, "ALL", shorter):
        fold.prune_rollups()
    assert stats(team.owner, **year)["quote"]["executions"] == 1
