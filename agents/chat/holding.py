"""One worker at a time works on a turn. Its hold lapses if it dies, and ends if someone presses Stop."""

import secrets
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from django.db import DatabaseError, InterfaceError
from django.utils import timezone

from agents.models import Turn
from hive.common.lanes import writer
from tools.deadlines import Deadline
from tools.models import Status

HOLD = timedelta(seconds=10)
RENEW_SECONDS = 1.0
TICK_SECONDS = 0.08


class HoldLost(Exception):
    pass


class Hold:
    def __init__(self, turn_id: str) -> None:
        self._worker = secrets.token_hex(8)
        self._turn = Turn.objects.filter(pk=turn_id, status=Status.RUNNING)
        self._mine = self._turn.filter(worker=self._worker)

    def take(self) -> bool:
        with writer.transaction():
            now = timezone.now()
            return bool(
                self._turn.filter(held_until__lte=now).update(worker=self._worker, held_until=now + HOLD)
            )

    def release(self) -> None:
        with writer.transaction():
            self._mine.update(worker="", held_until=timezone.now())

    @contextmanager
    def writing(self, **changes: object) -> Iterator[None]:
        """A transaction that happens only while the turn is still this worker's."""
        with writer.transaction():
            if not self._mine.update(held_until=timezone.now() + HOLD, **changes):
                raise HoldLost
            yield

    def renew(self, **changes: object) -> None:
        with self.writing(**changes):
            pass

    @contextmanager
    def kept(self, deadline: Deadline, tick: Callable[[], None]) -> Iterator[None]:
        """Renews the hold and calls `tick` while the block waits on the network. Losing it cancels the deadline."""
        done = threading.Event()

        def keep() -> None:
            renewed = time.monotonic()
            while not done.wait(TICK_SECONDS):
                if time.monotonic() - renewed >= RENEW_SECONDS:
                    renewed = time.monotonic()
                    try:
                        with suppress(DatabaseError, InterfaceError):
                            self.renew()
                    except HoldLost:
                        return deadline.cancel()
                tick()
            return None

        keeper = threading.Thread(target=keep, name="chat", daemon=True)
        keeper.start()
        try:
            yield
        finally:
            done.set()
            keeper.join()
