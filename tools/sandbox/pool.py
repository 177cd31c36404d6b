"""Warm helper processes. One serves a single workspace for its whole life, and one call at a time."""

import logging
import os
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from tools.deadlines import Deadline
from tools.errors import CallError
from tools.sandbox.places import Claim, Places

logger = logging.getLogger("hive.calls")
MAX_IDLE = 64
IDLE_SECONDS = 30.0
FULL_PRIORITY_SECONDS = 0.25  # Of computing, in one call. Most code needs a hundredth of it.

places = Places(size=512, reserve=32)


class Helper(ABC):
    pid: int
    reusable = False  # Set by a call that ends in good order.
    demoted = False
    computed = 0.0

    @abstractmethod
    def alive(self) -> bool: ...

    @abstractmethod
    def interrupt(self) -> None:
        """Make the thread that waits for this helper stop waiting."""

    @abstractmethod
    def close(self) -> None: ...

    @contextmanager
    def computing(self) -> Iterator[None]:
        """Code that computes for long gets only the processor time that nothing else wants."""
        started = time.monotonic()
        with Deadline(FULL_PRIORITY_SECONDS - self.computed).interrupting(self._demote):
            yield
        self.computed += time.monotonic() - started

    def _demote(self) -> None:
        if self.demoted:
            return
        self.demoted = True
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, self.pid, 19)
            # Linux keeps a priority for each thread, and can be told whom to kill first if memory runs out.
            for thread in os.listdir(f"/proc/{self.pid}/task"):
                os.setpriority(os.PRIO_PROCESS, int(thread), 19)
            Path(f"/proc/{self.pid}/oom_score_adj").write_text("1000")


H = TypeVar("H", bound=Helper)


class Rest(NamedTuple):
    workspace_id: int
    since: float


class Pool(Generic[H]):
    def __init__(self, start: Callable[[], H], idle_seconds: float = IDLE_SECONDS) -> None:
        self._start = start
        self._idle_seconds = idle_seconds
        self._lock = threading.Lock()
        self._idle: dict[H, Rest] = {}  # Longest idle first.
        self._shrinking = False

    @contextmanager
    def lease(self, claim: Claim, deadline: Deadline) -> Iterator[H]:
        with places.take(claim, deadline):
            deadline.check()
            helper = self._take_idle(claim.workspace_id) or self._start_helper()
            helper.reusable, helper.computed = False, 0.0
            try:
                with deadline.interrupting(helper.interrupt):
                    yield helper
            finally:
                # A priority cannot be raised again.
                if helper.reusable and not helper.demoted and not deadline.passed:
                    self._rest(helper, claim.workspace_id)
                else:
                    helper.close()

    def _start_helper(self) -> H:
        try:
            return self._start()
        except (OSError, RuntimeError):
            logger.exception("Could not start a sandbox")
            raise CallError("overloaded", "Hive could not start a sandbox. Try again shortly.") from None

    def _take_idle(self, workspace_id: int) -> H | None:
        while True:
            with self._lock:
                own = (
                    each for each, rest in reversed(self._idle.items()) if rest.workspace_id == workspace_id
                )
                if (helper := next(own, None)) is None:
                    return None
                del self._idle[helper]
            if helper.alive():
                return helper
            helper.close()

    def _rest(self, helper: H, workspace_id: int) -> None:
        with self._lock:
            self._idle[helper] = Rest(workspace_id, time.monotonic())
            crowded = len(self._idle) > MAX_IDLE
            if len(self._idle) > 1 and not self._shrinking:
                self._shrinking = True
                threading.Thread(target=self._shrink, name="sandbox-pool", daemon=True).start()
        if crowded:
            self._close_oldest(idle_for=0)

    def _shrink(self) -> None:
        """Runs until only the helper that was last used is left."""
        while True:
            time.sleep(self._idle_seconds / 4)
            while self._close_oldest(idle_for=self._idle_seconds):
                pass
            with self._lock:
                if len(self._idle) <= 1:
                    self._shrinking = False
                    return

    def _close_oldest(self, idle_for: float) -> bool:
        with self._lock:
            if len(self._idle) <= 1:
                return False
            helper, rest = next(iter(self._idle.items()))
            if time.monotonic() - rest.since < idle_for:
                return False
            del self._idle[helper]
        helper.close()
        return True
