"""How many helpers may be at work at once, and whose turn it is."""

import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from tools.deadlines import Deadline


class Claim(NamedTuple):
    workspace_id: int
    tool: str
    depth: int


class Places:
    """A tool may hold no more places than are left free, so it takes half at most and never the last.

    Each level of a chain has `reserve` places that the levels above it cannot take. The deepest
    calls can therefore always run, and parents that wait for their children cannot deadlock.
    """

    def __init__(self, size: int, reserve: int) -> None:
        self._size = size
        self._reserve = reserve
        self._lock = threading.Lock()
        self._total = 0
        self._held: Counter[Claim] = Counter()
        self._waiting: dict[threading.Event, Claim] = {}

    @contextmanager
    def take(self, claim: Claim, deadline: Deadline) -> Iterator[None]:
        with self._lock:
            turn = None if self._grant(claim) else threading.Event()
            if turn:
                self._waiting[turn] = claim
        if turn:
            with deadline.interrupting(turn.set):
                turn.wait()
            with self._lock:
                if self._waiting.pop(turn, None):
                    raise deadline.error("It never started, because too many other calls were running code.")
        try:
            yield
        finally:
            self._give_back(claim)

    def _grant(self, claim: Claim) -> bool:
        if self._held[claim] >= self._size + claim.depth * self._reserve - self._total:
            return False
        self._held[claim] += 1
        self._total += 1
        return True

    def _give_back(self, claim: Claim) -> None:
        with self._lock:
            self._total -= 1
            self._held[claim] -= 1
            if not self._held[claim]:
                del self._held[claim]
            for turn in [turn for turn, waiter in self._waiting.items() if self._grant(waiter)]:
                del self._waiting[turn]
                turn.set()
