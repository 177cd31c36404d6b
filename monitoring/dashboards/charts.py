"""Where everything in a chart goes. Across is in percent, so that it fits any width, and down is in pixels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby
from math import ceil
from typing import Any

from django.utils import timezone

from hive.templatetags.ui import ms, number
from monitoring.dashboards.lens import Lens
from monitoring.dashboards.series import Bar
from monitoring.figures.tiers import DAY, HOUR
from monitoring.figures.windows import as_datetime, in_url

HEIGHT = 150
GRID_LINES = 4
MIN_BAR = 2  # So that one error among thousands of calls still shows.
LABELS = 6
SPARK_HEIGHT = 20
MARK_GAP = 6  # In percent. Closer marks than this share one label.


@dataclass(frozen=True)
class Scale:
    step: int

    @classmethod
    def reaching(cls, highest: float) -> "Scale":
        needed = max(ceil(highest / GRID_LINES), 1)
        power = 10 ** (len(str(needed)) - 1)
        steps = (power * tenths // 10 for tenths in (10, 15, 20, 25, 30, 40, 50, 75, 100))
        return cls(next(step for step in steps if step >= needed))

    def height(self, value: float) -> float:
        return value / (self.step * GRID_LINES) * HEIGHT

    def y(self, value: float) -> str:
        return f"{HEIGHT - self.height(value):.1f}"

    def grid(self, label: Callable[[int], str]) -> list[tuple[str, str]]:
        return [(self.y(self.step * line), label(self.step * line)) for line in range(GRID_LINES + 1)]


def charts(
    lens: Lens, bars: list[Bar], versions: Sequence[tuple[datetime, int]], thresholds: Sequence[int]
) -> dict[str, Any]:
    width = 100 / len(bars)
    calls = Scale.reaching(max(bar.figures.calls for bar in bars))
    p50, p95 = [bar.figures.p50 for bar in bars], [bar.figures.p95 for bar in bars]
    slowest = max(filter(None, p95), default=0)
    # A higher threshold would flatten the lines.
    thresholds = [limit for limit in thresholds if limit <= 10 * slowest]
    latency = Scale.reaching(max([slowest, *thresholds]))
    return {
        "slot_width": f"{width:.3f}%",
        "bar_width": f"{width * 0.72:.3f}%",
        "slots": [
            _slot(lens, bar, at * width, width, calls) | {"p50": ms(p50[at]), "p95": ms(p95[at])}
            for at, bar in enumerate(bars)
            if bar.figures.calls
        ],
        "calls_grid": calls.grid(_short_count),
        "latency_grid": latency.grid(_short_time),
        "lines": {"p50": _line(p50, latency), "p95": _line(p95, latency)},
        "thresholds": [(latency.y(limit), ms(limit)) for limit in thresholds],
        "ticks": _ticks(bars, lens.window.bar),
        "marks": _marks(bars, versions),
    }


def _slot(lens: Lens, bar: Bar, left: float, width: float, scale: Scale) -> dict[str, str]:
    figures = bar.figures
    failed, ok = (
        count and max(scale.height(count), MIN_BAR) for count in (figures.errors, figures.successes)
    )
    return {
        "x": f"{left:.3f}%",
        "bar_x": f"{left + width * 0.14:.3f}%",
        "ok_y": f"{HEIGHT - failed - ok:.1f}",
        "ok_height": f"{ok:.1f}",
        "failed_y": f"{HEIGHT - failed:.1f}",
        "failed_height": f"{failed:.1f}",
        "when": _period(bar),
        "calls": number(figures.calls),
        "errors": number(figures.errors),
        "link": lens.link(since=in_url(bar.start), until=in_url(bar.end)),
    }


def _local(seconds: int) -> datetime:
    return timezone.localtime(as_datetime(seconds))


def _period(bar: Bar) -> str:
    start, end = _local(bar.start), _local(bar.end)
    day = f"{start:%a} {start.day} {start:%b}"
    return day if f"{start:%H:%M}" == f"{end:%H:%M}" == "00:00" else f"{day}, {start:%H:%M}–{end:%H:%M}"


def _ticks(bars: list[Bar], length: int) -> list[tuple[str, str]]:
    ticks = []
    for at, bar in enumerate(bars):
        local = _local(bar.start)
        if length < HOUR:
            shown = local.minute % 10 == 0
        elif length == HOUR:
            shown = local.hour % 4 == 0
        else:
            shown = local.hour == 0 and (length < DAY or (len(bars) - at) % (len(bars) // LABELS) == 1)
        if shown and bar.start % min(length, HOUR) == 0:  # The first bar may start at any minute.
            label = f"{local:%H:%M}" if length <= HOUR else f"{local.day} {local:%b}"
            ticks.append((f"{(at + 0.5) * 100 / len(bars):.2f}%", label))
    return ticks


def _line(values: list[int | None], scale: Scale) -> dict[str, str]:
    """Paths in a box 100 wide. The line breaks where there were no calls, and a value on its own is a dot."""
    paths = {"line": "", "area": "", "dots": ""}
    for present, run in groupby(enumerate(values), lambda pair: pair[1] is not None):
        if present:
            points = [(f"{(at + 0.5) * 100 / len(values):.2f}", scale.y(value or 0)) for at, value in run]
            path = "M" + "L".join(f"{x} {y}" for x, y in points)
            paths["line" if len(points) > 1 else "dots"] += f"{path}h0"
            paths["area"] += f"{path}V{HEIGHT}H{points[0][0]}Z"
    return paths


def _marks(bars: list[Bar], versions: Sequence[tuple[datetime, int]]) -> list[tuple[str, str]]:
    marks, labelled = [], 100.0 + MARK_GAP
    for made, version in sorted(versions, reverse=True):
        for at, bar in enumerate(bars):
            if bar.start <= made.timestamp() < bar.end:
                x = (at + (made.timestamp() - bar.start) / (bar.end - bar.start)) * 100 / len(bars)
                fits = labelled - x >= MARK_GAP
                marks.append((f"{x:.2f}%", f"v{version}" if fits else ""))
                labelled = x if fits else labelled
    return marks


def _short_count(count: int) -> str:
    size, unit = next(
        step for step in ((10**6, "M"), (1000, "k"), (1, "")) if count >= step[0] or step[0] == 1
    )
    return f"{count / size:g}{unit}"


def _short_time(milliseconds: int) -> str:
    return f"{milliseconds / 1000:g} s" if milliseconds >= 1000 else f"{milliseconds} ms"


def sparkline(slots: int, counts: dict[int, tuple[int, int]]) -> dict[str, Any]:
    """`counts` has the calls and the errors of each slot that had any."""
    highest = max((calls for calls, _ in counts.values()), default=1)

    def path(which: int) -> str:
        heights = ((at, pair[which] * SPARK_HEIGHT / highest) for at, pair in counts.items() if pair[which])
        return "".join(f"M{at}.5 {SPARK_HEIGHT}v-{max(height, MIN_BAR):.0f}" for at, height in heights)

    return {"slots": str(slots), "calls": path(0), "errors": path(1)}
