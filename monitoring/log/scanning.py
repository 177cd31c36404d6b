"""Walks the log a stretch at a time, so that a search that finds little still answers quickly."""

import re
import time
from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Max, Min

from hive.common.errors import Invalid, NotFound
from hive.common.ids import time_part
from hive.workspaces.models import Membership
from monitoring.directory import Directory
from monitoring.log.filters import Filters, conditions
from tools.models import Execution

CURSOR = re.compile(r"exec_[0-9a-f]{13,25}")
MAX_STRETCH = 5000


@dataclass(frozen=True)
class Found:
    ids: list[str]  # In the order of the walk.
    cursor: str | None  # Where to go on from. None at the end of the log.
    cut_short: bool = False  # The time ran out before the page was full.


class Selection:
    def __init__(self, filters: Filters, member: Membership, directory: Directory | None = None) -> None:
        indexed, rest = conditions(filters, member, directory)
        self._candidates = Execution.objects.filter(indexed)
        self._matches = Execution.objects.visible_to(member).filter(rest)

    def scan(self, limit: int, cursor: str | None = None, *, seconds: float, newer: bool = False) -> Found:
        """Up to `limit` calls beyond `cursor`. Each stretch is sized by how long the last one took."""
        if cursor and not CURSOR.fullmatch(cursor):
            raise Invalid.field("cursor", "is not one that this list gave.")
        until, size = time.monotonic() + seconds, 2 * (limit + 1)
        ids: list[str] = []
        while True:
            started = time.monotonic()
            more, cursor = self._stretch(cursor, size, limit + 1 - len(ids), newer)
            ids += more
            if len(ids) > limit:
                return Found(ids[:limit], ids[limit - 1])
            now = time.monotonic()
            affordable = int(size * (until - now) / max(now - started, 0.001))
            if cursor is None or affordable <= limit:
                return Found(ids, cursor, cut_short=cursor is not None)
            size = min(8 * size, max(affordable, 20), MAX_STRETCH)

    def _stretch(
        self, cursor: str | None, size: int, wanted: int, newer: bool
    ) -> tuple[list[str], str | None]:
        order, beyond = ("id", "id__gt") if newer else ("-id", "id__lt")
        ahead = self._candidates.filter(**{beyond: cursor} if cursor else {})
        span = (
            ahead.order_by(order)
            .values("id")[:size]
            .aggregate(low=Min("id"), high=Max("id"), rows=Count("id"))
        )
        if not span["rows"]:
            return [], None
        low, high, following = span["low"], span["high"], None
        if span["rows"] == size:
            # A time, because the id there may be of a call that this member must not know of.
            following = time_part(high if newer else low)
            low, high = (low, following) if newer else (following, high)
        # With the index's own conditions apart in a subquery, the database cannot choose a worse one.
        stretch = self._candidates.filter(id__range=(low, high)).values("id")
        matches = self._matches.filter(id__in=stretch, id__range=(low, high)).order_by(order)
        return list(matches.values_list("id", flat=True)[:wanted]), following


def load(ids: list[str]) -> Iterator[Execution]:
    """Newest first, and a few at a time, since each may hold megabytes."""
    for start in range(0, len(ids), 25):
        yield from Execution.objects.filter(id__in=ids[start : start + 25]).order_by("-id")


def find_execution(execution_id: str, by: Membership) -> Execution:
    execution = None
    if CURSOR.fullmatch(execution_id):
        execution = Execution.objects.visible_to(by).filter(pk=execution_id).first()
    if execution is None:
        raise NotFound(f"There is no execution with the id {execution_id[:100]}. Old ones leave the log.")
    return execution
