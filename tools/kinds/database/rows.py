"""A query's rows as JSON, up to a row limit and the size limit of a result."""

import math
from base64 import b64encode
from collections.abc import Iterable, Sequence
from datetime import date, time
from decimal import Decimal

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.columns import distinct_names
from tools.errors import CallError
from tools.limits import MAX_RESULT_BYTES, MB

DEFAULT_ROWS = 100
MAX_ROWS = 10_000
ROOM_BYTES = MAX_RESULT_BYTES - 16 * 1024  # Redaction can lengthen a result a little.


class Rows:
    def __init__(self, limit: int) -> None:
        self.limit = limit
        self.truncated = False
        self._columns: list[str] = []
        self._rows: list[JSONObject] = []
        self._bytes = 0

    def name_columns(self, names: Iterable[str]) -> None:
        self._columns = distinct_names(list(names))

    def add(self, values: Sequence[object]) -> bool:
        """False once there is no room, and the row was left out."""
        if len(self._rows) >= self.limit:
            self.truncated = True
            return False
        row = dict(zip(self._columns, map(_json_value, values), strict=True))
        self._bytes += len(jsontext.dumps(row).encode()) + 1
        if self._bytes > ROOM_BYTES:
            self.stop_at_size()
            return False
        self._rows.append(row)
        return True

    def stop_at_size(self) -> None:
        if not self._rows:
            raise CallError(
                "too_large",
                f"One row is larger than the limit of {MAX_RESULT_BYTES // MB} MB for a result. "
                "Select fewer columns, or part of the long ones.",
            )
        self.truncated = True

    @property
    def result(self) -> JSONObject:
        return {"rows": self._rows, "count": len(self._rows), "truncated": self.truncated}


def _json_value(value: object) -> JSON:
    match value:
        case None | str() | int():
            return value
        case float():
            return value if math.isfinite(value) else str(Decimal(value))
        case Decimal():
            return format(value, "f")
        case date() | time():
            return value.isoformat()
        case bytes():
            return {"size": len(value), "base64": b64encode(value).decode()}
        case list() | tuple():
            return [_json_value(item) for item in value]
        case dict():
            return {key: _json_value(item) for key, item in value.items()}
    return str(value)
