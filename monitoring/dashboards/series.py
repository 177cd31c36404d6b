"""A dashboard's calls over time."""

from bisect import bisect_right
from typing import Any, NamedTuple

from monitoring.dashboards.lens import Lens
from monitoring.figures import tiers
from monitoring.figures.reading import Row, Rows, read, sum_by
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
    return [Bar(start, end, sums.get(start) or Figures()) for start, end in lens.window.bars]


def _rows(lens: Lens) -> tuple[list[Row], list[Row]]:
    """What to add, and what to take away: totals hold other people's private tools too."""
    if lens.tool:
        return read(_in_bars(lens, tiers.TOOL, tool_id=lens.tool.pk), "start", *COLUMNS), []
    hidden = lens.directory.hidden
    if lens.agent_id:
        totals = _in_bars(lens, tiers.AGENT, agent_id=lens.agent_id)
        apart = _in_bars(lens, tiers.PART, agent_id=lens.agent_id, tool_id=hidden)
    else:
        totals = _in_bars(lens, tiers.WORKSPACE, agent_id="")
        drafts = [lens.directory.drafts] if lens.tests else []
        apart = _in_bars(lens, tiers.TOOL, tool_id=hidden + drafts)
    rows = read(totals + apart, "tool_id", "start", *TIMINGS)
    return [row[1:] for row in rows if row[0] <= 0], [row[1:] for row in rows if row[0] > 0]


def _in_bars(lens: Lens, family: list[tiers.Tier], **equal: Any) -> list[Rows]:
    parts = []
    for tier, starts in lens.window.rows_of_bars(family).items():
        since, until = starts[0], starts[-1] + tier.span
        stretch = lens.rollups([(tier, since, until)], **equal)
        if len(starts) * tier.span < until - since:
            # With `+ 0`, the database walks one range of the index, and does not seek each start for each tool.
            stretch = [rows.narrowed(f"start + 0 IN ({','.join(map(str, starts))})") for rows in stretch]
        parts += stretch
    return parts
