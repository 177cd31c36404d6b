"""One backup format for both databases: gzipped JSON Lines.

The first line names the migrations that were applied, so that a later release can restore it and
migrate on from there. Then each table is a line with its columns, and a line for each row. Values
are copied as they are stored, so secrets stay encrypted.
"""

import gzip
import json
import os
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cryptography.fernet import InvalidToken
from django.core.management import CommandError, call_command
from django.core.management.color import no_style
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model, TextField
from django.db.models.functions import Cast

from agents.models import Turn
from hive.common.encryption import decrypt
from hive.common.lanes import marks
from hive.models import Installation
from hive.workspaces.models import User
from tools.errors import CallError
from tools.execution import ending
from tools.execution.store import read_moment
from tools.models import Execution, Status

FORMAT = 1
REBUILT = {"auth", "contenttypes", "sessions"}  # Apps whose rows a migration or a sign-in makes again.
BATCH_BYTES = 2**20
RESTORED = f"Hive was restored from a backup that was taken before this ended. {ending.OUTCOME_UNKNOWN}"
WRITE: dict[str, Callable[[Any], Any]] = {
    "DateTimeField": lambda value: read_moment(value).isoformat(),
    "BinaryField": lambda value: b64encode(value).decode(),
    "BooleanField": bool,
}
READ: dict[str, Callable[[Any], Any]] = {
    "DateTimeField": lambda value: connection.ops.adapt_datetimefield_value(read_moment(value)),
    "BinaryField": b64decode,
}


def write_backup(path: Path) -> int:
    """A consistent copy, while Hive runs. Returns the number of rows."""
    applied = list(MigrationExecutor(connection).loader.applied_migrations)
    # As it is stored: a scheduled backup may run without the key, and must not record the one that it has.
    key_check = (
        applied and Installation.objects.values_list(Cast("key_check", TextField()), flat=True).first()
    )
    if not key_check:
        raise CommandError("The database is empty. Check HIVE_DATA_DIR and DATABASE_URL.")
    rows = 0
    private = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    try:
        with open(private, "wb") as file, gzip.open(file, "wt", compresslevel=3) as out, _one_view():
            print(
                json.dumps({"hive_backup": FORMAT, "migrations": applied, "key_check": key_check}),
                file=out,
            )
            for table, model in _tables(applied).items():
                columns = [str(field.column) for field in model._meta.concrete_fields]
                print(json.dumps({"table": table, "columns": columns}), file=out)
                convert = _converter(model, columns, WRITE)
                with connection.chunked_cursor() as cursor:
                    cursor.execute(f"SELECT {_quoted(columns)} FROM {_quoted([table])}")
                    for row in cursor:
                        print(json.dumps(convert(row), default=str), file=out)
                        rows += 1
    except BaseException:
        path.unlink()
        raise
    return rows


def restore_backup(path: Path, *, resume: bool) -> tuple[int, int]:
    """Into a database with no users, all or nothing. Returns the numbers of rows and of interrupted calls."""
    with gzip.open(path, "rt") as lines:
        header = json.loads(lines.readline())
        applied = _check_header(header)
        _migrate_to(applied)
        tables = _tables(applied)
        with transaction.atomic(), connection.cursor() as cursor:
            for table in tables:
                cursor.execute(f"DELETE FROM {_quoted([table])}")
            count = 0
            for table, columns, rows in _batches(lines):
                convert = _converter(tables[table], columns, READ)
                statement = (
                    f"INSERT INTO {_quoted([table])} ({_quoted(columns)}) VALUES ({marks(len(columns))})"
                )
                cursor.executemany(statement, [convert(row) for row in rows])
                count += len(rows)
            for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
                cursor.execute(statement)
            if not resume:
                _halt_work(tables)
    call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    halted = list(Execution.objects.pending().filter(status=Status.RUNNING))
    for execution in halted:
        ending.end(execution, CallError("interrupted", RESTORED, reason="restored"))
    return count, len(halted)


def _halt_work(tables: dict[str, type[Model]]) -> None:
    """What was under way may have gone on since the backup, so none of it starts again."""
    calls, turns = (tables[model._meta.db_table]._default_manager for model in (Execution, Turn))
    calls.filter(status__in=[Status.QUEUED, Status.AWAITING_APPROVAL]).update(status=Status.RUNNING)
    error = {"code": "interrupted", "message": RESTORED}
    turns.filter(status=Status.RUNNING).update(status=Status.ERROR, error=error)


def _check_header(header: Any) -> list[tuple[str, str]]:
    if not isinstance(header, dict) or "hive_backup" not in header:
        raise ValueError("it is not a backup of Hive")
    applied = [(app, name) for app, name in header["migrations"]]
    if header["hive_backup"] > FORMAT or set(applied) - set(MigrationExecutor(connection).loader.graph.nodes):
        raise CommandError("This backup comes from a later release of Hive. Upgrade, then restore it.")
    try:
        decrypt(header["key_check"])
    except InvalidToken:
        raise CommandError(
            "This backup's secrets are encrypted with another key. Set HIVE_SECRET_KEY to that key, "
            "or copy the file secret_key from the old data folder into this one."
        ) from None
    return applied


def _migrate_to(applied: list[tuple[str, str]]) -> None:
    if User._meta.db_table in connection.introspection.table_names() and User.objects.values("pk").exists():
        raise CommandError(
            "This database already has users. Restore into a new data folder or an empty database."
        )
    executor = MigrationExecutor(connection)
    if set(executor.loader.applied_migrations) - set(applied):
        executor.migrate([(app, None) for app in executor.loader.migrated_apps])
    executor = MigrationExecutor(connection)
    plan = executor.migration_plan(executor.loader.graph.leaf_nodes())
    executor.migrate(applied, [step for step in plan if (step[0].app_label, step[0].name) in applied])


def _tables(applied: list[tuple[str, str]]) -> dict[str, type[Model]]:
    models = (
        MigrationExecutor(connection).loader.project_state(applied).apps.get_models(include_auto_created=True)
    )
    return {model._meta.db_table: model for model in models if model._meta.app_label not in REBUILT}


def _batches(lines: Iterator[str]) -> Iterator[tuple[str, list[str], list[list[Any]]]]:
    table: dict[str, Any] = {}
    rows: list[list[Any]] = []
    size = 0
    for line in lines:
        item = json.loads(line)
        if rows and (isinstance(item, dict) or size > BATCH_BYTES):
            yield table["table"], table["columns"], rows
            rows, size = [], 0
        if isinstance(item, dict):
            table = item
        else:
            rows.append(item)
            size += len(line)
    if rows:
        yield table["table"], table["columns"], rows


def _converter(
    model: type[Model], columns: list[str], steps: dict[str, Callable[[Any], Any]]
) -> Callable[[Any], list[Any]]:
    by_column = {field.column: steps.get(field.get_internal_type()) for field in model._meta.concrete_fields}
    ordered = [by_column[column] for column in columns]
    return lambda row: [
        step(value) if step and value is not None else value for step, value in zip(ordered, row, strict=True)
    ]


def _quoted(names: list[str]) -> str:
    return ", ".join(map(connection.ops.quote_name, names))


@contextmanager
def _one_view() -> Iterator[None]:
    """Every read inside sees the same moment, and blocks no writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with transaction.atomic():
                cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY")
                yield
        else:
            cursor.execute("BEGIN DEFERRED")
            try:
                yield
            finally:
                cursor.execute("ROLLBACK")
