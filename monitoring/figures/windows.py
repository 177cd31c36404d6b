"""The stretches of time that dashboards show."""

import time
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from django.utils import timezone

from monitoring.figures.tiers import DAY, FOREVER, HOUR, MINUTE, Piece, Tier, cover, round_down

DEFAULT_WINDOW = "24h"
# The words, the length and the length of a bar.
WINDOWS = {
    "1h": ("hour", HOUR, MINUTE),
    "24h": ("24 hours", DAY, HOUR),
    "7d": ("7 days", 7 * DAY, 6 * HOUR),
    "30d": ("30 days", 30 * DAY, DAY),
}


@dataclass(frozen=True)
class Window:
    """Whole minutes or hours, ending with the one under way. The figures and their links share `since`."""

    name: str
    words: str
    since: int
    step: int
    bar: int
    now: float

    @classmethod
    def named(cls, name: str) -> "Window":
        name = name if name in WINDOWS else DEFAULT_WINDOW
        words, length, bar = WINDOWS[name]
        step, now = min(bar, HOUR), time.time()
        return cls(name, words, round_down(now, step) + step - length, step, bar, now)

    @property
    def began(self) -> datetime:
        return as_datetime(self.since)

    @property
    def until(self) -> int:
        return round_down(self.now, self.step) + self.step

    def in_fewest_rows(self, family: list[Tier]) -> list[Piece]:
        return cover([tier for tier in family if tier.span >= self.step], self.since)

    def in_steps(self, family: list[Tier]) -> list[Piece]:
        return [(tier, self.since, FOREVER) for tier in family if tier.span == self.step]

    @cached_property
    def bar_starts(self) -> list[int]:
        """A bar that is longer than a step starts by the viewer's clock."""
        steps = range(self.since, self.until, self.step)
        if self.bar == self.step:
            return list(steps)
        zone = timezone.get_current_timezone()
        starts: dict[tuple[int, int], int] = {}
        for step in steps:
            local = datetime.fromtimestamp(step, zone)
            starts.setdefault((local.toordinal(), local.hour * HOUR // self.bar), step)
        return list(starts.values())


def as_datetime(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


def in_url(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))
