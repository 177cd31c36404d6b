"""Starts processes, restarts one that dies, and leaves none behind.

They are forked from a process that has loaded Django, so they start at once and share its memory.
"""

import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.process import BaseProcess

from hive.serving.tuning import prepare_to_fork

logger = logging.getLogger("hive.serve")
RESTART_SECONDS = 1.0  # The least time between two starts of one process.
PARENT_CHECK_SECONDS = 0.25


@dataclass
class Service:
    name: str
    run: Callable[[], None]
    process: BaseProcess | None = None
    started_at: float = -RESTART_SECONDS

    def start(self) -> None:
        self.started_at = time.monotonic()
        self.process = multiprocessing.get_context("fork").Process(target=self._main, name=self.name)
        self.process.start()

    def _main(self) -> None:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        # Ctrl-C reaches the whole group, but the supervisor stops things in order.
        # Blocked, not ignored: Redis and the web server install handlers of their own.
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        exit_with_parent()
        self.run()


def exit_with_parent() -> None:
    parent = os.getppid()

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(PARENT_CHECK_SECONDS)
        for child in multiprocessing.active_children():
            child.kill()
        os._exit(1)

    threading.Thread(target=watch, name="parent", daemon=True).start()


class Supervisor:
    def __init__(self) -> None:
        self._services: list[Service] = []
        self._stop_requests = 0
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, self._request_stop)

    def _request_stop(self, *_: object) -> None:
        self._stop_requests += 1

    def start(self, name: str, run: Callable[[], None]) -> None:
        """Services stop in the opposite order, each after those that need it."""
        prepare_to_fork()
        self._services.append(Service(name, run))
        self._services[-1].start()

    def keep_running(self) -> None:
        while not self._stop_requests:
            for service in self._services:
                assert service.process
                if not service.process.is_alive() and time.monotonic() - service.started_at > RESTART_SECONDS:
                    logger.warning(
                        "%s stopped with code %s. Starting it again.", service.name, service.process.exitcode
                    )
                    service.start()
            time.sleep(0.1)

    def stop(self) -> None:
        """Waits for running calls, unless asked a second time."""
        for process in [service.process for service in reversed(self._services) if service.process]:
            process.terminate()
            while process.is_alive():
                if self._stop_requests > 1:
                    process.kill()
                process.join(0.05)
