"""A thread that waits, or goes back to its pool, holds no database connection."""

import threading
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.dispatch import receiver


class _Opened(threading.local):
    connection: BaseDatabaseWrapper | None = None


_opened = _Opened()


@receiver(connection_created)
def _note(connection: BaseDatabaseWrapper, **_: Any) -> None:
    if not connection.allow_thread_sharing:  # A lane belongs to no thread.
        _opened.connection = connection


def release_connection() -> None:
    """Most calls open none. Asking Django would cost more than a lane's query, and set one up for the thread."""
    connection = _opened.connection
    if connection and not connection.in_atomic_block:
        _opened.connection = None
        connection.close()
