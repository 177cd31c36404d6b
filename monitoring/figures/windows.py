"""The stretches of time that dashboards show."""

import time
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from django.utils import timezone

from monitoring.figures.tiers import DAY, HOUR, MINUTE, Piece, Tier, cover, round_down


class Shape(NamedTuple):
    words: str
    length: int
    precision: int  # It starts on the minute or hour before its length ago, so it is never short.
    bar: int


WindowName = Literal["1h", "24h", "7d", "30d"]
DEFAULT_WINDOW: WindowName = "24h"
WINDOWS = {
    "1h": Shape("hour", HOUR, MINUTE, MINUTE),
    "24h": Shape("24 hours", DAY, MINUTE, HOUR),
    "7d": Shape("7 days", 7 * DAY, HOUR, 6 * HOUR),
    "30d": Shape("30 days", 30 * DAY, HOUR, DAY),
}


@dataclass(frozen=True)
class Window:
    """The figures, the charts and their links share `since`. The first bar and the last are partial."""

    name: str
    now: float

    @classmethod
    def named(cls, name: str) -> "Window":
        return cls(name if name in WINDOWS else DEFAULT_WINDOW, time.time())

    @property
    def words(self) -> str:
        return WINDOWS[self.name].words

    @property
    def length(self) -> int:
        return WINDOWS[self.name].length

    @property
    def bar(self) -> int:
        return WINDOWS[self.name].bar

    @property
    def since(self) -> int:
        return round_down(self.now - self.length, WINDOWS[self.name].precision)

    @property
    def began(self) -> datetime:
        return as_datetime(self.since)

    @property
    def step(self) -> int:
        """Each bar but the first starts at a multiple of this."""
        return min(self.bar, HOUR)

    @property
    def until(self) -> int:
        return round_down(self.now, self.step) + self.step

    def pieces(self, family: list[Tier], longest: int | None = None) -> list[Piece]:
        """The fewest rows that make up the window, of those that span no more than `longest`."""
        return cover([tier for tier in family if tier.span <= (longest or self.length)], self.since)

    @cached_property
    def bar_starts(self) -> list[int]:
        """A bar that is longer than a step starts by the viewer's clock."""
        steps = [self.since, *range(round_down(self.since, self.step) + self.step, self.until, self.step)]
        if self.bar == self.step:
            return steps
        zone = timezone.get_current_timezone()
        starts: dict[tuple[int, int], int] = {}
        for step in steps:
            local = datetime.fromtimestamp(step, zone)
            starts.setdefault((local.toordinal(), local.hour * HOUR // self.bar), step)
        return list(starts.values())

    @property
    def bars(self) -> list[tuple[int, int]]:
        return list(pairwise([*self.bar_starts, self.until]))

    def rows_of_bars(self, family: list[Tier]) -> dict[Tier, list[int]]:
        """The starts of the fewest rows that make up each bar."""
        starts: dict[Tier, list[int]] = defaultdict(list)
        for bar in self.bars:
            for tier, since, until in cover(family, *bar):
                starts[tier] += range(since, until, tier.span)
        return starts


def as_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def in_url(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
