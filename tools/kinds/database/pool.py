"""Keeps sessions open between calls, and keeps a burst of calls from using up a server's connections."""

import threading
import time
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache

from tools.deadlines import Deadline
from tools.errors import CallError
from tools.kinds.database.session import Session, Stale

IDLE_SECONDS = 30
SWEEP_SECONDS = 5


@dataclass(frozen=True)
class Source:
    """Calls share sessions only if their keys are equal, so a key holds all that decides who may connect."""

    key: Hashable
    dialect: str
    open: Callable[[], Session]
    max_sessions: int


@dataclass
class _Sessions:
    turns: threading.Semaphore
    callers: int = 0
    idle: list[tuple[float, Session]] = field(default_factory=list)  # The oldest first.


class Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._by_key: dict[Hashable, _Sessions] = {}
        threading.Thread(target=self._sweep, name="idle databases", daemon=True).start()

    def run(self, source: Source, deadline: Deadline, work: Callable[[Session], None]) -> None:
        with self._turn(source, deadline) as sessions:
            while True:
                with self._lock:
                    kept = sessions.idle.pop()[1] if sessions.idle else None
                try:
                    return self._use(kept or _open(source, deadline), sessions, deadline, work)
                except Stale:
                    if not kept:  # Else the server closed it while it was idle, and nothing has run.
                        raise

    @contextmanager
    def _turn(self, source: Source, deadline: Deadline) -> Iterator[_Sessions]:
        with self._lock:
            if source.key not in self._by_key:
                self._by_key[source.key] = _Sessions(threading.Semaphore(source.max_sessions))
            sessions = self._by_key[source.key]
            sessions.callers += 1
        try:
            with deadline.holding(sessions.turns, "Other calls kept every connection to the database busy."):
                yield sessions
        finally:
            with self._lock:
                sessions.callers -= 1

    def _use(
        self, session: Session, sessions: _Sessions, deadline: Deadline, work: Callable[[Session], None]
    ) -> None:
        aborts: list[threading.Thread] = []
        reusable = False

        def abort() -> None:
            aborts.append(threading.Thread(target=session.abort, name="cancel query", daemon=True))
            aborts[0].start()

        try:
            with deadline.interrupting(abort):
                try:
                    work(session)
                finally:
                    reusable = session.reset()
        except CallError as error:
            reusable = reusable and not isinstance(error, Stale)
            if not deadline.passed:
                raise
        finally:
            for thread in aborts:
                thread.join()
            if reusable and not aborts:
                with self._lock:
                    sessions.idle.append((time.monotonic(), session))
            else:
                session.close()
        if deadline.passed:  # Also without an error: MySQL can end an interrupted query as if it were whole.
            raise deadline.error("The query was stopped. Make it narrower, or give the tool more time.")

    def _sweep(self) -> None:
        while True:
            time.sleep(SWEEP_SECONDS)
            expired = []
            with self._lock:
                for key, sessions in list(self._by_key.items()):
                    while sessions.idle and time.monotonic() - sessions.idle[0][0] > IDLE_SECONDS:
                        expired.append(sessions.idle.pop(0)[1])
                    if not sessions.idle and not sessions.callers:
                        del self._by_key[key]
            for session in expired:
                session.close()


def _open(source: Source, deadline: Deadline) -> Session:
    """In a thread of its own, because neither the resolver nor a driver's handshake can be interrupted."""
    opened = deadline.waiting_for(source.open, "connect to database")
    if not opened.done():
        opened.add_done_callback(lambda late: late.exception() or late.result().close())
        raise deadline.error("The database was not reached in time.")
    return opened.result()


pool = cache(Pool)
