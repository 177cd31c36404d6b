"""A table's rows, as pages that each name the columns."""

from collections.abc import Iterable, Iterator
from itertools import chain

from hive.common.jsontext import JSON, JSONObject
from tools.builtins.reading.headers import BLANK, SAMPLE_ROWS, Row, margin_of, split_top
from tools.builtins.reading.pages import PAGE_CHARACTERS, text_pages
from tools.columns import distinct_names

MAX_ROW_CHARACTERS = 3 * PAGE_CHARACTERS  # A longer row comes as pages of text.
UNNAMED_COLUMN_CHARACTERS = 20


def _trimmed(row: Row) -> Row:
    while row and row[-1] in BLANK:
        row.pop()
    return row


def _sample(rows: Iterator[Row]) -> tuple[list[Row], set[int]]:
    sample: list[Row] = []
    after_gaps = set()
    while len(sample) < SAMPLE_ROWS and (row := next(rows, None)) is not None:
        if row:
            sample.append(row)
        else:
            after_gaps.add(len(sample))
    return sample, after_gaps


def _without_margin(row: Row, margin: int, width: int, empty: JSON) -> Row:
    """A note in the margin moves past the last column."""
    notes, cells = _trimmed(row[:margin]), row[margin:]
    return cells + [empty] * (width - len(cells)) + notes if notes else cells


def table_pages(source: Iterable[Row], empty: JSON, about: JSONObject) -> Iterator[JSONObject]:
    """`empty` stands for a cell that a short row lacks, and `about` is added to each page."""
    rows = map(_trimmed, source)
    top, rest = split_top(*_sample(rows)), filter(None, rows)
    # No header is so long, and each page would repeat it.
    if len(str([top.titles, top.header])) > PAGE_CHARACTERS:
        for row in filter(None, chain(top.titles, [top.header], top.body, rest)):
            yield from (about | page for page in text_pages("\t".join(map(str, row)) + "\n"))
        return
    if top.titles:
        titles = (" ".join(str(cell) for cell in row if cell != empty) for row in top.titles)
        about = about | {"title": "\n".join(titles)}
    margin = margin_of([top.header, *top.body])
    header = ["" if cell is None else str(cell) for cell in top.header[margin:]]
    body: Iterable[Row] = chain(top.body, rest)
    if margin:
        width = len(header) or max(map(len, top.body)) - margin
        body = (_without_margin(row, margin, width, empty) for row in body)
    yield from _cut(header, body, empty, about)
    if not top.body:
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
