"""Tables as people save them: any common separator, empty rows, and a title above the header."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from hive.common.jsontext import JSON, JSONObject
from hive.common.text import without_fence
from tools.builtins.reading.pages import PAGE_CHARACTERS, Unreadable, text_pages
from tools.columns import distinct_names
from tools.limits import MAX_UPLOAD_BYTES

SAMPLE_ROWS = 50
BLANK = ("", None)
MAX_ROW_CHARACTERS = 3 * PAGE_CHARACTERS  # A longer row comes as pages of text.
UNNAMED_COLUMN_CHARACTERS = 20
SEPARATORS = "\t;,|"  # The first wins a tie: "1,5;2,5" has decimal commas.

Row = list[JSON]


def csv_rows(text: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_UPLOAD_BYTES)
    text = without_fence(text)
    if declared := re.match(r'"?sep=(.)"?\r?\n', text, re.IGNORECASE):  # Excel's own convention.
        separator = declared[1]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(text[:200_000], candidate))
        if not _fit(text[:200_000], separator)[0]:
            separator = "\0"  # One column, in which a comma is only a comma.
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for cells in islice(reader, 1 if declared else 0, None):
        yield list(map(str.strip, cells))
    _refuse_open_quote(text, separator)


def _refuse_open_quote(text: str, separator: str) -> None:
    """A quote that is never closed would turn all the rows after it into one cell."""
    if text.count('"') % 2 == 0:
        return
    reader = csv.reader(
        io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 0
    try:
        for _ in reader:
            line = reader.line_num
    except csv.Error:
        raise Unreadable(f"A quote on line {line + 1} is not closed. Close it, or write it twice.") from None


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many of the first rows the separator cuts into equally many cells, and how many it cuts at all."""
    reader = csv.reader(io.StringIO(sample, newline=None), delimiter=separator, skipinitialspace=True)
    widths = [len(row) for row in islice((row for row in reader if any(row)), SAMPLE_ROWS)]
    cut = Counter(width for width in widths if width > 1)
    is_table = bool(cut) and cut.total() * (3 if widths[0] > 1 or widths[-1] > 1 else 2) > len(widths)
    return (max(cut.values()), cut.total()) if is_table else (0, 0)


def _trimmed(row: Row) -> Row:
    while row and row[-1] in BLANK:
        row.pop()
    return row


def _header_index(sample: list[Row]) -> int:
    """The first row that is not a title, which is a row much narrower than the table."""
    margin = _margin(sample)
    sample = [row[margin:] for row in sample]
    widths = Counter(len(row) for row in sample if len(row) > 1)
    if widths.total() * 3 <= len(sample):
        return 0
    usual = max(widths, key=lambda width: (widths[width], width))
    start = next(index for index, row in enumerate(sample) if len(row) * 2 > usual)
    return start + _groups_columns(sample[start : start + 3], usual)


def _groups_columns(rows: list[Row], width: int) -> bool:
    """Whether these are a row of merged headings, then the real header, and then data."""
    if len(rows) < 3 or rows[0][0] in BLANK or not any(cell in BLANK for cell in rows[0]):
        return False
    is_header = len(rows[1]) == width and all(re.match(r"[^\W\d]", str(cell or "")) for cell in rows[1])
    return is_header and any(str(cell)[:1].isdigit() for cell in rows[2])


def _margin(rows: list[Row]) -> int:
    """How many columns on the left are empty."""
    return min((next(at for at, cell in enumerate(row) if cell not in BLANK) for row in rows), default=0)


def _without_margin(row: Row, margin: int, width: int, empty: JSON) -> Row:
    """A note in the margin moves past the last column."""
    notes, cells = _trimmed(row[:margin]), row[margin:]
    return cells + [empty] * (width - len(cells)) + notes if notes else cells


def table_pages(source: Iterable[Row], empty: JSON, about: JSONObject) -> Iterator[JSONObject]:
    """`empty` stands for a cell that a short row lacks, and `about` is added to each page."""
    rows = filter(None, map(_trimmed, source))
    sample = list(islice(rows, SAMPLE_ROWS))
    start = _header_index(sample)
    if (
        len(str(sample[: start + 1])) > PAGE_CHARACTERS
    ):  # No header is so long, and each page would repeat it.
        for row in chain(sample, rows):
            yield from (about | page for page in text_pages("\t".join(map(str, row)) + "\n"))
        return
    if start:
        titles = (" ".join(str(cell) for cell in row if cell != empty) for row in sample[:start])
        about = about | {"title": "\n".join(titles)}
    margin = _margin(sample[start:])
    header = ["" if cell is None else str(cell) for cell in sample[start][margin:]] if sample else []
    body: Iterable[Row] = chain(sample[start + 1 :], rows)
    if margin:
        body = (_without_margin(row, margin, len(header), empty) for row in body)
    yield from _cut(header, body, empty, about)
    if len(sample) <= start + 1:
        yield about | _page(header, [], empty)


def _cut(header: list[str], rows: Iterable[Row], empty: JSON, about: JSONObject) -> Iterator[JSONObject]:
    names_size = len(str(_columns(header, 0)))
    page: list[Row] = []
    used = width = 0
    for row in rows:
        # Each row of a page is given every column of its widest row, names and all.
        size, wider = len(str(row)), max(width, len(row), len(header))
        padding = names_size + (wider - len(header)) * UNNAMED_COLUMN_CHARACTERS
        if page and used + size + padding * (len(page) + 1) > PAGE_CHARACTERS:
            yield about | _page(header, page, empty)
            page, used, width = [], 0, 0
        if size + len(row) * UNNAMED_COLUMN_CHARACTERS > MAX_ROW_CHARACTERS:
            cells = zip(_columns(header, len(row)), row, strict=False)
            text = "".join(f"{name}: {cell}\n" for name, cell in cells if cell != empty)
            yield from (about | {"long_row": True} | part for part in text_pages(text))
        else:
            page.append(row)
            used, width = used + size, max(width, len(row))
    if page:
        yield about | _page(header, page, empty)


def _columns(header: list[str], width: int) -> list[str]:
    """A cell beyond the header gets a column of its own, so that it is not lost."""
    names = header + [""] * (width - len(header))
    return distinct_names([name or f"column_{number}" for number, name in enumerate(names, 1)])


def _page(header: list[str], rows: list[Row], empty: JSON) -> JSONObject:
    columns = _columns(header, max(map(len, rows), default=0))
    return {"columns": columns, "rows": [row + [empty] * (len(columns) - len(row)) for row in rows]}
