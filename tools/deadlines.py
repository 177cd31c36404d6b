"""When a call must stop: at its time limit, or when someone cancels it."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cache
from typing import TypeVar

from tools.errors import CallError

logger = logging.getLogger("hive.calls")
Result = TypeVar("Result")

TICK_SECONDS = 0.025


class Deadline:
    def __init__(self, seconds: float, *, within: "Deadline | None" = None, spent: float = 0) -> None:
        self.seconds = seconds
        self._at = time.monotonic() + (min(seconds, within.remaining()) if within else seconds) - spent
        self._parent = within
        self._cancelled = False

    def cancel(self) -> None:
        self._cancelled = True

    @property
    def cancelled(self) -> bool:
        return self._cancelled or (self._parent is not None and self._parent.cancelled)

    def remaining(self) -> float:
        return 0.0 if self.cancelled else max(0.0, self._at - time.monotonic())

    @property
    def passed(self) -> bool:
        return self.remaining() == 0

    def error(self, advice: str = "") -> CallError:
        """`advice` is a sentence to add, such as that the outcome of a write is unknown."""
        if self.cancelled:
            return CallError("cancelled", f"The call was cancelled. {advice}".strip())
        return CallError("timeout", f"The call did not finish within {self.seconds:g} s. {advice}".strip())

    def check(self) -> None:
        if self.passed:
            raise self.error()

    def sleep(self, seconds: float) -> None:
        """Raises the deadline's error if it passes first."""
        woken = threading.Event()
        with self.interrupting(woken.set):
            woken.wait(seconds)
        self.check()

    def waiting_for(self, work: Callable[[], Result], name: str) -> Future[Result]:
        """Run what cannot be interrupted in a thread of that name. It may not be done when the deadline passes."""
        outcome: Future[Result] = Future()
        ended = threading.Event()

        def run() -> None:
            try:
                outcome.set_result(work())
            except Exception as error:
                outcome.set_exception(error)
            ended.set()

        threading.Thread(target=run, name=name, daemon=True).start()
        with self.interrupting(ended.set):
            ended.wait()
        return outcome

    @contextmanager
    def holding(self, turns: threading.Semaphore, advice: str) -> Iterator[None]:
        """Wait for a turn, or raise the deadline's error with `advice`."""
        while not turns.acquire(timeout=min(self.remaining(), 0.5)):
            if self.passed:
                raise self.error(advice)
        try:
            yield
        finally:
            turns.release()

    @contextmanager
    def interrupting(self, interrupt: Callable[[], object]) -> Iterator[None]:
        """Call `interrupt` from another thread if the deadline passes inside the block.

        It must return at once: shut a socket, kill a process or set an event. It is never
        called after the block has ended.
        """
        watch = _watch()
        token = watch.add(self, interrupt)
        try:
            yield
        finally:
            watch.remove(token)


class _Watch:
    """One thread for all deadlines, because a timer thread for each call costs more than the call."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._busy = threading.Event()
        self._watched: dict[object, tuple[Deadline, Callable[[], object]]] = {}
        threading.Thread(target=self._run, name="deadlines", daemon=True).start()

    def add(self, deadline: Deadline, interrupt: Callable[[], object]) -> object:
        token = object()
        with self._lock:
            self._watched[token] = (deadline, interrupt)
            if not self._busy.is_set():
                self._busy.set()
        return token

    def remove(self, token: object) -> None:
        with self._lock:
            self._watched.pop(token, None)

    def _run(self) -> None:
        while self._busy.wait():
            time.sleep(TICK_SECONDS)
            with self._lock:
                for token in [token for token, (deadline, _) in self._watched.items() if deadline.passed]:
                    try:
                        self._watched.pop(token)[1]()
                    except Exception:
                        logger.exception("Could not interrupt a call")
                if not self._watched:
                    self._busy.clear()


_watch = cache(_Watch)
