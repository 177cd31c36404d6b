import io
import math
import re
from collections.abc import Callable, Iterator
from datetime import date, datetime, time, timedelta
from functools import cache
from typing import Any

from openpyxl import load_workbook

from hive.common.jsontext import JSON, JSONObject
from tools.builtins.reading.headers import Row
from tools.builtins.reading.tables import table_pages


def workbook_pages(content: bytes) -> Iterator[JSONObject]:
    @cache
    def opened(results: bool) -> Any:
        return load_workbook(io.BytesIO(content), read_only=True, data_only=results, keep_links=False)

    def cells(title: str, results: bool) -> Iterator[Any]:
        sheet = opened(results)[title]
        sheet.reset_dimensions()  # Some programs write the wrong size.
        return sheet.iter_rows()

    for sheet in opened(False).worksheets:
        about = {"sheet": sheet.title} | ({} if sheet.sheet_state == "visible" else {"hidden": True})
        pages = table_pages(_rows(sheet.title, cells), None, about)
        yield from (page for page in pages if page.get("columns") != [])


def _rows(title: str, cells: Callable[[str, bool], Iterator[Any]]) -> Iterator[Row]:
    """A formula gives its saved result or, if no program has worked it out, its own text."""
    results: Iterator[tuple[int, Any]] | None = None  # A second pass, made only for a sheet with formulas.
    for index, row in enumerate(cells(title, False)):
        values = [cell.value for cell in row]
        if any(cell.data_type == "f" for cell in row):
            results = results or enumerate(cells(title, True))
            saved = next(found for at, found in results if at == index)
            values = [_result(cell, value) for cell, value in zip(saved, values, strict=True)]
        yield list(map(_json_value, values, row))


def _result(saved: Any, formula: Any) -> Any:
    if saved.value is None and saved.data_type != "str":  # The type marks a result that is empty text.
        return getattr(formula, "text", formula)
    return saved.value


def _json_value(value: object, cell: Any) -> JSON:
    match value:
        case int() if re.fullmatch("00+", cell.number_format or ""):  # How a postcode keeps its zeros.
            return f"{value:0{len(cell.number_format)}}"
        case None | int():
            return value
        case float() if math.isfinite(value):
            return float(f"{value:.15g}")  # The digits that Excel shows.
        case datetime() if value.time() == time():
            return value.date().isoformat()
        case timedelta():
            minutes, seconds = divmod(round(abs(value).total_seconds()), 60)
            return f"{'-' * (value.days < 0)}{minutes // 60}:{minutes % 60:02}:{seconds:02}"
        case date() | time():
            return value.isoformat()
    return str(value).strip() or None
