"""Finds a table's header among its first rows, below any title."""

import re
from collections import Counter
from typing import NamedTuple

from hive.common.jsontext import JSON

SAMPLE_ROWS = 50
BLANK = ("", None)

Row = list[JSON]  # With no blank cell at its end.


class Top(NamedTuple):
    titles: list[Row]
    header: Row  # Empty if the table has none.
    body: list[Row]


def split_top(sample: list[Row], after_gaps: set[int]) -> Top:
    """`sample` has no empty rows. `after_gaps` holds the places in it of the rows that followed one."""
    if not sample:
        return Top([], [], [])
    margin = margin_of(sample)
    rows = [row[margin:] for row in sample]
    start = _below_preamble(rows, after_gaps) or _below_titles(rows)
    if len(rows) > start + 1 and _is_data(rows[start]) and _is_figure(rows[start + 1][0]):
        if start and len(rows[start - 1]) > 1:  # A header that names only the first columns.
            return Top(sample[: start - 1], sample[start - 1], sample[start:])
        return Top(sample[:start], [], sample[start:])
    return Top(sample[:start], sample[start], sample[start + 1 :])


def margin_of(rows: list[Row]) -> int:
    """How many columns on the left are empty."""
    return min(
        (next(at for at, cell in enumerate(row) if cell not in BLANK) for row in rows if row), default=0
    )


def _below_preamble(rows: list[Row], after_gaps: set[int]) -> int:
    """A statement or report opens with narrower lines or comments, such as `Account;123`, and an empty row."""
    for at in range(2, len(rows) - 1):
        if at in after_gaps and at + 1 not in after_gaps and _is_names(rows[at]):
            above = [row for row in rows[:at] if not str(row[0]).startswith("#")]
            if (
                all(len(row) < len(rows[at]) for row in above)
                and len(rows[at]) > 1
                and _has_figure(rows[at + 1])
            ):
                return at
    return 0


def _below_titles(rows: list[Row]) -> int:
    """A title is a row much narrower than the table."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if widths.total() * 3 <= len(rows):
        return 0
    usual = max(widths, key=lambda width: (widths[width], width))
    start = next(index for index, row in enumerate(rows) if len(row) * 2 > usual)
    return start + _groups_columns(rows[start : start + 3], usual)


def _groups_columns(rows: list[Row], width: int) -> bool:
    """Whether these are a row of merged headings, then the real header, and then data."""
    if len(rows) < 3 or rows[0][0] in BLANK or not any(cell in BLANK for cell in rows[0]):
        return False
    return len(rows[1]) == width and _is_names(rows[1]) and _has_figure(rows[2])


def _is_figure(cell: JSON) -> bool:
    """A number, a date or a time."""
    return bool(re.fullmatch(r"[-+$€£]?\d[-+\d.,:/ T%]*", str(cell)))


def _has_figure(row: Row) -> bool:
    return any(map(_is_figure, row))


def _is_names(row: Row) -> bool:
    return all(re.match(r"[^\W\d]", str(cell or "")) for cell in row)


def _is_data(row: Row) -> bool:
    """A header may have years or dates, but seldom in its first column unless it has nothing else."""
    return _is_figure(row[0]) and not all(re.fullmatch(r"(19|20)\d\d", str(cell)) for cell in row)
