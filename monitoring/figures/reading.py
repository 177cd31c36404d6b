"""Sums rollups. Each function here makes one query, so that what it returns is of one moment."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any, TypeVar

from django.db.models import QuerySet, Sum

from monitoring.figures.sums import COLUMNS, COUNTS, Figures
from monitoring.figures.tiers import Piece
from monitoring.models import Rollup

Key = TypeVar("Key", bound=Hashable)
Row = Sequence[Any]


def rollups(
    workspace_id: int, pieces: list[Piece], *, tests: bool = False, **where: Any
) -> list[QuerySet[Rollup]]:
    """`where` should name tools or an agent, which is empty for all tools, so that an index serves it."""
    rows = Rollup.objects.filter(workspace_id=workspace_id, **where, **({} if tests else {"test": False}))
    return [rows.filter(tier=tier.code, start__gte=since, start__lt=until) for tier, since, until in pieces]


def read(parts: list[QuerySet[Rollup]], *columns: str) -> list[Row]:
    return _union([part.values_list(*columns) for part in parts])


def _union(parts: list[QuerySet[Any, Any]]) -> list[Row]:
    """With OR in its place, SQLite would not use the index for each part."""
    return list(parts[0].union(*parts[1:], all=True) if len(parts) > 1 else parts[0])


def sum_by(rows: Iterable[Row], group: Callable[[Any], Key] = lambda value: value) -> dict[Key, Figures]:
    """Each row holds the value that it is grouped by, then the first of COLUMNS."""
    groups = defaultdict(list)
    for row in rows:
        groups[group(row[0])].append(row[1:])
    return {name: Figures.of_rows(members) for name, members in groups.items()}


def figures_by(
    parts: list[QuerySet[Rollup]], column: str, columns: Sequence[str] = COLUMNS
) -> dict[Any, Figures]:
    return sum_by(read(parts, column, *columns))


def counts_by(parts: list[QuerySet[Rollup]], column: str) -> dict[Any, Figures]:
    """Without percentiles or labels, which lets the database do the adding."""
    sums = {f"all_{name}": Sum(name) for name in COUNTS}
    rows = _union([part.values(column).annotate(**sums).values_list(column, *sums) for part in parts])
    return sum_by(rows)
