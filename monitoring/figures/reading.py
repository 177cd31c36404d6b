"""Sums rollups. Each function here makes one query, so that what it returns is of one moment.

It is plain SQL, because the ORM takes longer to build a query of many pieces than the database to answer it.
"""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import chain
from typing import Any, NamedTuple, TypeVar

from django.db import connection

from hive.common.lanes import marks
from monitoring.figures.sums import COLUMNS, SUMS, Figures
from monitoring.figures.tiers import Piece
from monitoring.models import Rollup

TABLE = Rollup._meta.db_table
Key = TypeVar("Key", bound=Hashable)
Row = Sequence[Any]


class Rows(NamedTuple):
    """Rollups that one range of an index finds."""

    where: str
    values: tuple[Any, ...]

    def narrowed(self, condition: str, *values: Any) -> "Rows":
        return Rows(f"{self.where} AND ({condition})", self.values + values)


def rollups(workspace_id: int, pieces: list[Piece], *, tests: bool = False, **equal: Any) -> list[Rows]:
    """`equal` has a value or a list of them for each column.

    So that an index serves it, it should name tools or an agent, which is empty in rows that are not by agent.
    """
    rows = Rows("workspace_id = %s" if tests else "workspace_id = %s AND NOT test", (workspace_id,))
    for column, wanted in equal.items():
        if not (values := wanted if isinstance(wanted, list) else [wanted]):
            return []
        rows = rows.narrowed(f"{column} IN ({marks(len(values))})", *values)
    return [
        rows.narrowed("tier = %s AND start >= %s AND start < %s", tier.code, since, until)
        for tier, since, until in pieces
    ]


def fetch(sql: str, values: Iterable[Any]) -> list[Row]:
    with connection.cursor() as cursor:
        cursor.execute(sql, list(values))
        return list(cursor.fetchall())


def _union(parts: list[Rows], columns: Iterable[str], around: str = "{}") -> list[Row]:
    """With OR in its place, SQLite would not use the index for each part."""
    if not parts:
        return []
    select = f"SELECT {','.join(columns)} FROM {TABLE} WHERE "
    union = " UNION ALL ".join(select + part.where for part in parts)
    return fetch(around.format(union), chain.from_iterable(part.values for part in parts))


def read(parts: list[Rows], *columns: str) -> list[Row]:
    return _union(parts, columns)


def sum_by(rows: Iterable[Row], group: Callable[[Any], Key] = lambda value: value) -> dict[Key, Figures]:
    """Each row holds the value that it is grouped by, then the first of COLUMNS."""
    groups = defaultdict(list)
    for row in rows:
        groups[group(row[0])].append(row[1:])
    return {name: Figures.of_rows(members) for name, members in groups.items()}


def figures_by(parts: list[Rows], column: str, columns: Sequence[str] = COLUMNS) -> dict[Any, Figures]:
    return sum_by(read(parts, column, *columns))


def counts_by(parts: list[Rows], column: str) -> dict[Any, Figures]:
    """Without percentiles or labels, which lets the database do the adding."""
    sums = ",".join(f"CAST(SUM({name}) AS BIGINT)" for name in SUMS)
    grouped = f"SELECT {column}, {sums}, MAX(slowest_ms) FROM ({{}}) AS parts GROUP BY {column}"
    return {key: Figures(*counts) for key, *counts in _union(parts, [column, *SUMS, "slowest_ms"], grouped)}
