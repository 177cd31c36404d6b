"""CSV and its relatives, with any common separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import Any

from hive.common.text import without_fence
from tools.builtins.reading.headers import SAMPLE_ROWS, Row
from tools.builtins.reading.pages import Unreadable
from tools.limits import MAX_UPLOAD_BYTES

SAMPLE_CHARACTERS = 200_000
SEPARATORS = "\t;,|"  # The first wins a tie: "1,5;2,5" has decimal commas.


def csv_rows(text: str) -> Iterator[Row]:
    csv.field_size_limit(MAX_UPLOAD_BYTES)
    text = without_fence(text)
    if declared := re.match(r'"?sep=(.)"?\r?\n', text, re.IGNORECASE):  # Excel's own convention.
        separator = declared[1]
    else:
        fits = {candidate: _fit(text[:SAMPLE_CHARACTERS], candidate) for candidate in SEPARATORS}
        separator = max(fits, key=fits.__getitem__)
        if not fits[separator][0]:
            separator = "\0"  # One column, in which a comma is only a comma.
    reader = _reader(text, separator, quoting=_quoting(text, separator))
    for cells in islice(reader, 1 if declared else 0, None):
        yield list(map(str.strip, cells))


def _reader(text: str, separator: str, **options: Any) -> Any:
    return csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True, **options)


def _quoting(text: str, separator: str) -> int:
    """A stray quote would join the rows after it into one cell."""
    reader, line = _reader(text if '"' in text else "", separator, strict=True), 0
    has_backslashes = '\\"' in text
    while True:
        try:
            for _ in reader:
                line = reader.line_num
            return csv.QUOTE_MINIMAL
        except csv.Error as error:
            if separator == "\t":  # Many programs write tabs between cells, and never quote one.
                return csv.QUOTE_NONE
            if reader.line_num > line + 1 or "end of data" in str(error):
                raise Unreadable(
                    f"A quote on line {line + 1} is not closed. Close it, or write it twice."
                ) from None
            if has_backslashes:
                raise Unreadable(
                    f'Line {line + 1} has a stray quote. Inside quotes, write "" and not \\".'
                ) from None
            line = reader.line_num


def _fit(sample: str, separator: str) -> tuple[int, int]:
    """How many of the first rows the separator cuts into equally many cells, and how many it cuts at all."""
    rows = list(islice(filter(any, _reader(sample, separator)), SAMPLE_ROWS))
    widths = list(map(len, rows))
    cut = Counter(width for width in widths if width > 1)
    if not cut or (separator == "," and widths[0] == 1 and all(row[0][:1].isdigit() for row in rows[1:])):
        return (0, 0)  # With no row of names, the commas are those of prices or addresses.
    is_table = cut.total() * (3 if widths[0] > 1 or widths[-1] > 1 else 2) > len(widths)
    return (max(cut.values()), cut.total()) if is_table else (0, 0)
