import threading
from collections.abc import Callable
from queue import Empty, SimpleQueue

IDLE_SECONDS = 20


class ThreadPool:
    """Runs each job at once, in the thread that was busy last. Unlike the standard pool, it shrinks again."""

    def __init__(self, name: str) -> None:
        self._name = name
        self._idle: list[SimpleQueue[Callable[[], object]]] = []

    def run(self, job: Callable[[], object]) -> None:
        try:
            inbox = self._idle.pop()
        except IndexError:
            inbox = SimpleQueue()
            threading.Thread(target=self._serve, args=[inbox], name=self._name, daemon=True).start()
        inbox.put(job)

    def _serve(self, inbox: SimpleQueue[Callable[[], object]]) -> None:
        while True:
            try:
                inbox.get(timeout=IDLE_SECONDS)()
            except Empty:
                try:
                    self._idle.remove(inbox)
                except ValueError:
                    continue  # It has just been chosen, and its job is on the way.
                return
            self._idle.append(inbox)
