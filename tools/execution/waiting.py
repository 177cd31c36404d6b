"""Waiting for a call, with no database connection held."""

import math
import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from queue import Empty, SimpleQueue

from django.conf import settings
from django.db import DatabaseError
from django.utils import timezone

from hive.common.capacity import Capacity
from hive.common.connections import release_connection
from hive.common.jsontext import JSONObject
from tools.execution import ending, notices, store
from tools.models import Execution, Status

LOOK_SECONDS = 1.0  # How long a lost wake-up can delay an answer.
places = Capacity(settings.HIVE_MAX_CALLS)  # Each waiter holds one of the web server's threads.


class Watch:
    def __init__(self, execution: Execution) -> None:
        self.execution = execution
        self._notices: SimpleQueue[JSONObject] = SimpleQueue()
        self._has_place = False
        self._backlog: list[JSONObject] = []
        notices.listener().add(execution.id, self._notices.put)

    @classmethod
    def of(cls, execution: Execution) -> "Watch":
        """Watch a call that is already under way."""
        watch = cls(execution)
        watch._notices.put(notices.LOOK)
        watch._backlog = notices.progress_so_far(execution.id)
        return watch

    def __enter__(self) -> "Watch":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def take_place(self) -> bool:
        self._has_place = self._has_place or places.take(self.execution.parties)
        return self._has_place

    def close(self) -> None:
        notices.listener().remove(self.execution.id, self._notices.put)
        if self._has_place:
            self._has_place = False
            places.release(self.execution.parties)

    def wait(self, seconds: float = math.inf, *, approval_seconds: float = 0) -> Execution:
        """The execution once it has ended, or as it stands when the time is up."""
        for _ in self.follow(seconds, approval_seconds=approval_seconds):
            pass
        return self.execution

    def follow(
        self, seconds: float = math.inf, *, approval_seconds: float = 0
    ) -> Iterator[JSONObject | None]:
        """Yields each report of progress, and None every second or so, for heartbeats."""
        backlog, self._backlog = self._backlog, []
        yield from backlog
        step = backlog[-1]["step"] if backlog else 0
        if self.execution.ended or not self.take_place():
            return
        release_connection()
        started = time.monotonic()
        while not self.execution.ended:
            limit = (
                min(seconds, approval_seconds)
                if self.execution.status == Status.AWAITING_APPROVAL
                else seconds
            )
            left = started + limit - time.monotonic()
            if left <= 0 or self._is_hopeless():
                return
            try:
                notice = self._notices.get(timeout=min(left, LOOK_SECONDS))
            except Empty:
                notice = notices.LOOK
            if "outcome" in notice:
                vars(self.execution).update(
                    notice["outcome"], finished_at=datetime.fromisoformat(notice["at"])
                )
            elif "progress" not in notice:
                self._look()
                yield None
            elif notice["progress"]["step"] > step:
                step = notice["progress"]["step"]
                yield notice["progress"]

    def _is_hopeless(self) -> bool:
        """Only a database that has stopped answering leaves a call pending this long."""
        return timezone.now() > self.execution.deadline + 2 * ending.OVERDUE

    def _look(self) -> None:
        with suppress(DatabaseError):
            if store.status_of(self.execution.id) != self.execution.status:
                self.execution = store.load(self.execution.id) or self.execution
            # The sweep does this too, but a caller's timeout must not depend on a worker.
            if ending.end_if_overdue(self.execution):
                self.execution = store.load(self.execution.id) or self.execution
