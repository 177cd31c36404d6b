"""The slow things that one call's code has started and may await together."""

import contextvars
import queue
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from django.db import connections

from hive.common.jsontext import JSON
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.limits import MB

# Replies count until the code has taken them, so these bound what one call can make the worker hold.
MAX_AT_ONCE = 20
MAX_WAITING = 1000
MAX_WAITING_BYTES = 32 * MB


class Task(NamedTuple):
    id: int
    work: Callable[[], JSON]
    size: int
    joined: bool  # The call does not end before it does.


class Background:
    """Used by the call's own thread alone."""

    def __init__(self, deadline: Deadline) -> None:
        self._deadline = deadline
        self._waiting: deque[Task] = deque()
        self._waiting_bytes = 0
        self._started: list[Task] = []
        self._settled: queue.SimpleQueue[tuple[Task, JSON] | None] = queue.SimpleQueue()

    @property
    def idle(self) -> bool:
        return not self._started

    def start(self, task: Task) -> None:
        if len(self._waiting) >= MAX_WAITING or self._waiting_bytes + task.size > MAX_WAITING_BYTES:
            raise CallError(
                "too_large",
                f"At most {MAX_WAITING:,} requests, of {MAX_WAITING_BYTES // MB} MB in all, may wait "
                "at once. Await them in batches.",
            )
        self._waiting.append(task)
        self._waiting_bytes += task.size
        self._launch()

    def next_settled(self, seconds: float | None = None) -> tuple[int, JSON] | None:
        """A task's id and what it returned, or None after `seconds`. Raises at the deadline."""
        settled = None
        with self._deadline.interrupting(lambda: self._settled.put(None)), suppress(queue.Empty):
            settled = self._settled.get(
                timeout=None if seconds is None else min(seconds, self._deadline.seconds)
            )
        self._deadline.check()
        if settled is None:
            return None
        task, answer = settled
        if isinstance(answer, Exception):
            raise answer
        self._started.remove(task)
        self._launch()
        return task.id, answer

    def join(self) -> None:
        """See that everything has been sent, and that the joined tasks have ended."""
        while self._waiting or any(task.joined for task in self._started):
            self.next_settled()

    def drop_waiting(self) -> None:
        self._waiting.clear()

    def _launch(self) -> None:
        while self._waiting and len(self._started) < MAX_AT_ONCE:
            task = self._waiting.popleft()
            self._waiting_bytes -= task.size
            self._started.append(task)
            threading.Thread(
                target=contextvars.copy_context().run, args=(self._run, task), daemon=True
            ).start()

    def _run(self, task: Task) -> None:
        try:
            self._settled.put((task, task.work()))
        except Exception as fault:  # Hive's own. The call's thread raises it.
            self._settled.put((task, fault))
        finally:
            connections.close_all()
