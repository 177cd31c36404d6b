"""A dashboard's calls over time."""

from bisect import bisect_right
from typing import NamedTuple

from monitoring.dashboards.lens import Lens
from monitoring.figures import tiers
from monitoring.figures.reading import Row, read, sum_by
from monitoring.figures.sums import COLUMNS, TIMINGS, Figures


class Bar(NamedTuple):
    start: int
    end: int
    figures: Figures


def bars(lens: Lens) -> list[Bar]:
    starts = lens.window.bar_starts

    def bar_of(start: int) -> int:
        return starts[bisect_right(starts, start) - 1]

    counted, hidden = _rows(lens)
    sums = sum_by(counted, bar_of)
    for start, private in sum_by(hidden, bar_of).items():
        sums[start].remove(private)
    ends = [*starts[1:], lens.window.until]
    return [Bar(start, end, sums.get(start) or Figures()) for start, end in zip(starts, ends, strict=True)]


def _rows(lens: Lens) -> tuple[list[Row], list[Row]]:
    """What to add, and what to take away: totals hold other people's private tools too."""
    in_steps = lens.window.in_steps
    if lens.tool:
        return read(lens.rollups(in_steps(tiers.TOOL), tool_id=lens.tool.pk), "start", *COLUMNS), []
    hidden = lens.directory.hidden
    if lens.agent_id:
        totals = lens.rollups(in_steps(tiers.AGENT), agent_id=lens.agent_id)
        apart = lens.rollups(in_steps(tiers.PART), agent_id=lens.agent_id, tool_id__in=hidden)
    else:
        totals = lens.rollups(in_steps(tiers.WORKSPACE), agent_id="")
        apart = lens.rollups(in_steps(tiers.TOOL), tool_id__in=[*hidden, lens.directory.drafts])
    rows = read(totals + apart, "tool_id", "start", *TIMINGS)
    return [row[1:] for row in rows if row[0] <= 0], [row[1:] for row in rows if row[0] > 0]
