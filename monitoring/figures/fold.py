"""Adds each ended call to the rollups, exactly once."""

import re
import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from math import ceil
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from hive.common import jsontext
from hive.common.ids import made_at
from hive.common.lanes import marks
from monitoring.figures import histogram, tiers
from monitoring.figures.reading import fetch
from monitoring.figures.sums import COLUMNS, Figures
from monitoring.models import FoldTurn, Rollup
from tools.execution.store import read_moment
from tools.execution.sweep import delete_in_batches
from tools.models import Execution, Source

BATCH = 1000  # Calls wait for SQLite's write lock while a batch is stored.
SECONDS = 5
BEHIND = timedelta(seconds=10)  # Several folds should have come and gone by then.
CALLS, ROLLUPS = Execution._meta.db_table, Rollup._meta.db_table
PLACE = ("tier", "start", "workspace_id", "tool_id", "version", "test", "agent_id")
ARRAY_INDEX = re.compile(r"(?<=\.)\d+(?=\.|$)")

# Plain SQL, because the ORM would cost several times as much for each call.
_UNCOUNTED = (
    "SELECT id, workspace_id, tool_id, version, agent_id, user_id, source, finished_at, latency_ms, wait_ms, "
    f"result_size, error_code, error_reason, error_fields FROM {CALLS} "
    "WHERE NOT counted AND finished_at IS NOT NULL ORDER BY id LIMIT %s"
)
_STORE = (
    f"INSERT INTO {ROLLUPS} (key, {','.join(PLACE + COLUMNS)}) VALUES ({marks(1 + len(PLACE + COLUMNS))}) "
    f"ON CONFLICT (key) DO UPDATE SET {','.join(f'{name} = excluded.{name}' for name in COLUMNS)}"
)

Place = tuple[Any, ...]  # The values of PLACE.


def fold() -> None:
    until = time.monotonic() + SECONDS
    while fold_batch() == BATCH and time.monotonic() < until:
        pass


def fold_batch(size: int = BATCH) -> int:
    """Returns the number of calls. The sums are worked out first, so that the transaction only writes."""
    turn = FoldTurn.objects.get_or_create(pk=1)[0].number
    with connection.cursor() as cursor:
        cursor.execute(_UNCOUNTED, [size])
        if not (calls := cursor.fetchall()):
            return 0
        rows = _added_to_stored(_spread(_group(calls)))
        with transaction.atomic():
            if not FoldTurn.objects.filter(pk=1, number=turn).update(number=turn + 1):
                return 0
            ids = [call[0] for call in calls]
            cursor.execute(f"UPDATE {CALLS} SET counted = true WHERE id IN ({marks(len(ids))})", ids)
            cursor.executemany(_STORE, rows)
    return len(calls)


def uncounted(workspace_id: int) -> QuerySet[Execution]:
    """Ended calls that are not in the figures yet."""
    waiting = Execution.objects.filter(counted=False).order_by("pk").values("pk")[: 10 * BATCH]
    return Execution.objects.filter(pk__in=waiting, workspace_id=workspace_id).exclude(finished_at=None)


def is_behind(uncounted_since: datetime | None) -> bool:
    return uncounted_since is not None and timezone.now() - uncounted_since > BEHIND


def _group(calls: Sequence[Sequence[Any]]) -> dict[Place, Figures]:
    """Calls that belong in all the same rows are summed once."""
    groups: dict[Place, Figures] = defaultdict(Figures)
    tick = tiers.ENDED[0].span
    for call_id, workspace, tool, version, agent, user, source, finished_at, *outcome in calls:
        latency, wait, size, code, reason, wrong = outcome
        test = source == Source.TEST
        made, ended = made_at(call_id), read_moment(finished_at).timestamp()
        when = tiers.round_down(made, tiers.MINUTE), tiers.round_down(ended, tick)
        figures = groups[*when, workspace, -user if test and not tool else tool, version, test, agent]
        figures.calls += 1
        figures.longest_ms = max(figures.longest_ms, ceil((ended - made) * 1000))
        if latency is not None:
            figures.timed += 1
            figures.run_ms += latency
            figures.wait_ms += wait or 0
            figures.slowest_ms = max(figures.slowest_ms, latency)
            figures.latencies += histogram.of(latency)
        if code:
            paths = dict.fromkeys(_parameters(wrong) if code == "invalid_arguments" else (), 1)
            figures.add(Figures(errors=1, reasons={f"{code} {reason}": 1}, parameters=paths))
        else:
            figures.result_bytes += size
            figures.largest_result = max(figures.largest_result, size)
    return groups


def _parameters(error_fields: str | None) -> list[str]:
    """`items.3.name` counts as `items.*.name`."""
    paths = jsontext.loads(error_fields or "null") or ()
    return [ARRAY_INDEX.sub("*", path) for path in paths if 0 < len(path) <= 200]


def _spread(groups: dict[Place, Figures]) -> dict[Place, Figures]:
    changes: dict[Place, Figures] = defaultdict(Figures)
    now = time.time()

    def add(family: list[tiers.Tier], at: int, figures: Figures, *whose: Any, labels: bool = True) -> None:
        for code, span, kept in family:
            if at > now - kept:
                changes[code, at - at % span, *whose].add(figures, labels=labels)

    for (made, ended, workspace, tool, version, test, agent), figures in groups.items():
        add(tiers.TOOL, made, figures, workspace, tool, 0, test, "")
        add([tiers.LIFETIME], made, _by_code(figures), workspace, tool, 0, test, "")
        add(tiers.PART, made, figures, workspace, tool, version, test, agent)
        if tool >= 0:  # Drafts are for their author alone.
            add(tiers.WORKSPACE, made, figures, workspace, 0, 0, test, "", labels=False)
        if agent:
            add(tiers.AGENT, made, figures, workspace, 0, 0, test, agent, labels=False)
        if not test:
            add(tiers.ENDED, ended, figures, workspace, tool, 0, test, "")
    return changes


def _by_code(figures: Figures) -> Figures:
    """Codes are few, so a row drops none of them, and Prometheus's counters never fall or stall."""
    if not figures.errors:
        return figures
    codes = Counter[str]()
    for label, calls in figures.reasons.items():
        codes[label.partition(" ")[0]] += calls
    return replace(figures, reasons=codes, parameters={})


def _added_to_stored(changes: dict[Place, Figures]) -> list[tuple[Any, ...]]:
    places = {_key(*place): place for place in changes}
    for key, *stored in _stored(list(places)):
        changes[places[key]].add(Figures.of_rows([stored]))
    return [(key, *place, *changes[place].as_row()) for key, place in places.items()]


def _stored(keys: list[str]) -> Iterator[Sequence[Any]]:
    for start in range(0, len(keys), BATCH):
        some = keys[start : start + BATCH]
        yield from fetch(
            f"SELECT key, {','.join(COLUMNS)} FROM {ROLLUPS} WHERE key IN ({marks(len(some))})", some
        )


def _key(tier: str, start: int, *whose: Any) -> str:
    return f"{tier}{start:010}/{'/'.join(map(str, whose))}"


def prune_rollups() -> None:
    for tier in tiers.ALL:
        if (cutoff := int(time.time()) - tier.kept - tier.span) > 0:
            delete_in_batches(Rollup.objects.filter(key__range=(_key(tier.code, 0), _key(tier.code, cutoff))))
