"""The log as a file. It streams, so memory stays flat at any size."""

import csv
import io
from collections.abc import Iterator

from hive.common import jsontext
from hive.common.jsontext import JSON
from monitoring.log.scanning import Selection, load
from tools.execution.outcomes import shorten
from tools.execution.presenting import present_to_operator
from tools.models import Execution

COLUMNS = (
    *(
        "id",
        "created_at",
        "tool",
        "version",
        "agent_id",
        "agent_name",
        "source",
        "status",
        "latency_ms",
        "wait_ms",
    ),
    *("error_code", "error_reason", "error_message", "conversation_id", "parent_id", "arguments", "result"),
)
MAX_CELL = 32_000  # Excel spills a longer cell into the rows below.
FORMULA_STARTS = tuple("=+-@＝＋－＠")
PIECE = 64 * 1024


def _everything(selection: Selection) -> Iterator[Execution]:
    found = selection.scan(500, seconds=5)
    yield from load(found.ids)
    while found.cursor:
        found = selection.scan(500, found.cursor, seconds=5)
        yield from load(found.ids)


def as_json_lines(selection: Selection) -> Iterator[str]:
    return (f"{jsontext.dumps(present_to_operator(execution))}\n" for execution in _everything(selection))


def as_csv(selection: Selection) -> Iterator[str]:
    text = io.StringIO()
    text.write("\ufeff")  # Without it, Excel does not read the file as UTF-8.
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(COLUMNS)
    for execution in _everything(selection):
        row = present_to_operator(execution) | {
            name: getattr(execution, name) for name in COLUMNS if name.startswith("error_")
        }
        row |= {name: jsontext.dumps(row[name]) for name in ("arguments", "result") if row[name] is not None}
        writer.writerow(cell(row[name]) for name in COLUMNS)
        if text.tell() > PIECE:
            yield text.getvalue()
            text.seek(0)
            text.truncate()
    yield text.getvalue()


def cell(value: JSON) -> JSON:
    """A spreadsheet takes text that starts with an apostrophe as text."""
    if not isinstance(value, str):
        return value
    risky = value.lstrip().startswith(FORMULA_STARTS) or value.startswith(("\t", "\r", "\n"))
    return "'" * risky + shorten(value, MAX_CELL)
