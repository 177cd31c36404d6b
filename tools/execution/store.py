"""The statements on the path of a call. They are plain SQL, because the ORM would cost more than the call."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import attrgetter
from typing import Any

from django.db import models
from django.db.models.base import ModelState

from hive.common import jsontext
from hive.common.batching import Batcher
from hive.common.fields import JSONTextField
from hive.common.lanes import marks, reader, writer
from hive.workspaces.models import Workspace
from tools.models import Execution

TABLE = Execution._meta.db_table
ALL = tuple(field.attname for field in Execution._meta.concrete_fields)
_DEFAULTS = {field.attname: field.get_default() for field in Execution._meta.concrete_fields}
OUTCOME = (
    *("id", "status", "finished_at", "latency_ms", "wait_ms", "result_size", "repeat_key"),
    *("error_code", "error_reason", "error_fields", "error_message", "metadata", "detail"),
)


def _columns_of(kind: type, names: tuple[str, ...]) -> list[int]:
    return [at for at, name in enumerate(names) if isinstance(Execution._meta.get_field(name), kind)]


def moment(value: datetime) -> Any:
    return writer.database.ops.adapt_datetimefield_value(value)


def read_moment(value: datetime | str) -> datetime:
    value = datetime.fromisoformat(value) if isinstance(value, str) else value
    return value if value.tzinfo else value.replace(tzinfo=UTC)


@cache
def _converter(names: tuple[str, ...], encode: bool) -> Callable[[Sequence[Any]], list[Any]]:
    steps: list[tuple[int, Callable[[Any], Any]]] = [
        *((at, jsontext.dumps if encode else jsontext.loads_own) for at in _columns_of(JSONTextField, names)),
        *((at, moment if encode else read_moment) for at in _columns_of(models.DateTimeField, names)),
    ]

    def convert(values: Sequence[Any]) -> list[Any]:
        row = list(values)
        for at, step in steps:
            if row[at] is not None:
                row[at] = step(row[at])
        return row

    return convert


_all_values, _outcome_values = attrgetter(*ALL), attrgetter(*OUTCOME)


def row_of(execution: Execution) -> list[Any]:
    return _converter(ALL, True)(_all_values(execution))


def outcome_of(execution: Execution, result_text: str | None) -> list[Any]:
    return [*_converter(OUTCOME, True)(_outcome_values(execution)), result_text]


def build(**fields: Any) -> Execution:
    """What `Execution(**fields)` gives, in a tenth of the time."""
    execution = Execution.__new__(Execution)
    vars(execution).update(_DEFAULTS, **fields, _state=ModelState())
    return execution


def _execution(row: Sequence[Any]) -> Execution:
    return build(**dict(zip(ALL, _converter(ALL, False)(row), strict=True)))


def _values(rows: list[list[Any]]) -> tuple[str, list[Any]]:
    return ",".join([f"({marks(len(rows[0]))})"] * len(rows)), [value for row in rows for value in row]


def insert(rows: list[list[Any]]) -> None:
    values, parameters = _values(rows)
    writer.execute(
        f"INSERT INTO {TABLE} ({','.join(ALL)}) VALUES {values} ON CONFLICT (id) DO NOTHING", parameters
    )


def claim(ids: list[str], worker: str, now: datetime) -> list[tuple[Execution, int]]:
    """Those that were still queued, each with its workspace's revision. A second delivery finds none."""
    revision = f"SELECT revision FROM {Workspace._meta.db_table} w WHERE w.id = {TABLE}.workspace_id"
    rows = writer.query(
        f"UPDATE {TABLE} SET status = 'running', worker = %s, started_at = %s "
        f"WHERE id IN ({marks(len(ids))}) AND status = 'queued' AND deadline > %s "
        f"RETURNING {','.join(ALL)}, ({revision})",
        [worker, moment(now), *ids, moment(now)],
    )
    return [(_execution(row[:-1]), row[-1]) for row in rows]


_SET_OUTCOME = ", ".join(
    f"{name} = CAST(v.column{at + 1} AS integer)"
    if at in _columns_of(models.IntegerField, OUTCOME)
    else f"{name} = v.column{at + 1}"
    for at, name in enumerate([*OUTCOME, "result"])
    if name != "id"
)


def finish(outcomes: list[list[Any]]) -> bool:
    """False if any of them had already been ended, by a cancellation or by the sweep."""
    values, parameters = _values(outcomes)
    changed = writer.execute(
        f"UPDATE {TABLE} SET {_SET_OUTCOME}, caller = NULL FROM (VALUES {values}) AS v "
        f"WHERE id = v.column1 AND status = 'running'",
        parameters,
    )
    return changed == len(outcomes)


def load(execution_id: str) -> Execution | None:
    return _first("id = %s", execution_id)


def load_repeated(repeat_key: str) -> Execution | None:
    return _first("repeat_key = %s AND repeat_key > ''", repeat_key)


def _first(condition: str, value: str) -> Execution | None:
    rows = reader.query(f"SELECT {','.join(ALL)} FROM {TABLE} WHERE {condition}", [value])
    if not rows:
        return None
    execution, text = _execution(rows[0]), rows[0][ALL.index("result")]
    execution.stored_result = jsontext.Encoded(text) if text else None
    return execution


def _read_statuses(ids: list[str]) -> list[str]:
    found = dict(reader.query(f"SELECT id, status FROM {TABLE} WHERE id IN ({marks(len(ids))})", ids))
    return [found.get(execution_id, "") for execution_id in ids]


status_of: Batcher[str, str] = Batcher(_read_statuses)
