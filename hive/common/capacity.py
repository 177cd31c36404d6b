import threading
from collections import Counter
from collections.abc import Hashable

SHARE = 0.8  # One tool or agent may fill this much, which leaves the rest for everyone else.


class Capacity:
    """A number of places, of which no one party can take all."""

    def __init__(self, places: int) -> None:
        self.taken = 0
        self._places = places
        self._share = max(1, int(places * SHARE))
        self._held: Counter[Hashable] = Counter()
        self._lock = threading.Lock()

    def take(self, parties: tuple[Hashable, ...]) -> bool:
        with self._lock:
            if self.taken >= self._places or any(self._held[party] >= self._share for party in parties):
                return False
            self.taken += 1
            for party in parties:
                self._held[party] += 1
            return True

    def release(self, parties: tuple[Hashable, ...]) -> None:
        with self._lock:
            self.taken -= 1
            for party in parties:
                self._held[party] -= 1
                if not self._held[party]:
                    del self._held[party]
