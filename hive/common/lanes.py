"""Two database connections that a process's threads share on the path of a call.

A thousand waiting threads then hold no connection, and SQLite sees one writer a process, which
keeps them out of its sleeping busy handler. Never write through a lane from inside a transaction
of your own: on SQLite it would wait for you.
"""

import fcntl
import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any

from django.conf import settings
from django.db import InterfaceError, OperationalError, connections, transaction
from django.db.backends.base.base import BaseDatabaseWrapper


class Lane:
    def __init__(self, *, writes: bool = False) -> None:
        self._lock = threading.RLock()
        self._writes = writes

    @cached_property
    def database(self) -> BaseDatabaseWrapper:
        database = connections.create_connection("default")
        database.inc_thread_sharing()
        return database

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[tuple[Any, ...]]:
        return self._run(sql, parameters)[0]

    def execute(self, sql: str, parameters: Sequence[Any] = ()) -> int:
        """Returns the number of rows changed."""
        return self._run(sql, parameters)[1]

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """Inside, the ORM too uses this lane."""
        with self._lock:
            self._drop_if_broken()
            own, connections["default"] = connections["default"], self.database
            try:
                with transaction.atomic():
                    yield
            finally:
                connections["default"] = own

    def _run(self, sql: str, parameters: Sequence[Any], retry: bool = True) -> tuple[list[Any], int]:
        with self._lock:
            database = self.database
            sqlite = database.vendor == "sqlite"
            try:
                with self._in_turn(), database.wrap_database_errors:
                    cursor = self._driver().execute(sql.replace("%s", "?") if sqlite else sql, parameters)
                    return (cursor.fetchall() if cursor.description else []), cursor.rowcount
            except (OperationalError, InterfaceError):
                # A restarted server breaks the connection. Statements sent here are safe to repeat.
                if retry and self._drop_if_broken():
                    return self._run(sql, parameters, retry=False)
                raise

    def _driver(self) -> Any:
        """The driver's own connection. Django's cursor around it costs more than most of these statements."""
        if self.database.connection is None:
            self.database.connect()
        return self.database.connection

    @cached_property
    def _turns(self) -> int:
        return os.open(settings.HIVE_DATA_DIR / "write.lock", os.O_CREAT | os.O_RDWR, 0o600)

    @contextmanager
    def _in_turn(self) -> Iterator[None]:
        """SQLite sleeps for milliseconds when it finds another process writing. A file lock wakes at once."""
        # A transaction already holds SQLite's lock, for which the holder of this one may be waiting.
        if not self._writes or self.database.vendor != "sqlite" or self.database.in_atomic_block:
            yield
            return
        fcntl.flock(self._turns, fcntl.LOCK_EX)
        try:
            yield
        finally:
            fcntl.flock(self._turns, fcntl.LOCK_UN)

    def _drop_if_broken(self) -> bool:
        database = self.database
        broken = database.connection is not None and not database.in_atomic_block and not database.is_usable()
        if broken:
            database.close()
        return broken


reader = Lane()
writer = Lane(writes=True)


def marks(count: int) -> str:
    return ",".join(["%s"] * count)
