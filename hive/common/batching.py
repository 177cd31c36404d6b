import threading
from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")
MAX_BATCH = 100


class _Entry:
    __slots__ = ("done", "error", "item", "result", "turn")

    def __init__(self, item: Any) -> None:
        self.item = item
        self.done = False
        self.result: Any = None
        self.error: BaseException | None = None
        self.turn = threading.Lock()
        self.turn.acquire()


class Batcher(Generic[Item, Result]):
    """Lets threads that arrive together share one piece of work.

    It never waits to fill a batch: the first thread does the work at once, and those that arrive
    meanwhile form the next batch. `work` returns a result for each item, or None for none at all.
    """

    def __init__(self, work: Callable[[list[Item]], Sequence[Result] | None]) -> None:
        self._work = work
        self._lock = threading.Lock()
        self._waiting: list[_Entry] = []
        self._busy = False

    def __call__(self, item: Item) -> Result:
        entry = _Entry(item)
        with self._lock:
            self._waiting.append(entry)
            leads, self._busy = not self._busy, True
        if not leads:
            entry.turn.acquire()
        if not entry.done:
            self._lead()
        if entry.error:
            raise entry.error
        return entry.result

    def _lead(self) -> None:
        with self._lock:
            batch, self._waiting = self._waiting[:MAX_BATCH], self._waiting[MAX_BATCH:]
        try:
            for entry, result in zip(batch, self._work([entry.item for entry in batch]) or (), strict=False):
                entry.result = result
        except BaseException as error:
            for entry in batch:
                entry.error = error
        with self._lock:
            self._busy = bool(self._waiting)
            if self._busy:
                self._waiting[0].turn.release()
        for entry in batch:
            entry.done = True
            if entry is not batch[0]:
                entry.turn.release()
