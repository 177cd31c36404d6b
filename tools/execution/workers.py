"""A worker of calls: it claims what a message names, and runs each call in a thread of its own."""

import logging
import os
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from functools import cache, partial

from django.conf import settings
from django.db import DatabaseError, InterfaceError
from django.db.models import QuerySet
from django.utils import timezone
from redis import RedisError

from hive.common.capacity import Capacity
from hive.common.connections import release_connection
from hive.common.ids import new_id
from hive.common.lanes import writer
from hive.common.redis import redis_client
from hive.common.threads import ThreadPool
from hive.workspaces.snapshots import snapshot_at
from tools.caller import Caller
from tools.errors import CallError
from tools.execution import notices, outcomes, quotas, store
from tools.execution.finishing import finish
from tools.execution.running import Run
from tools.execution.targets import target_of
from tools.execution.vault import vault_of
from tools.models import Execution, WorkerHeartbeat

logger = logging.getLogger("hive.calls")
HEARTBEAT_SECONDS = 1
SILENCE = timedelta(seconds=6)  # Several beats, so that a busy machine is not taken for a dead one.


class Worker:
    def __init__(self) -> None:
        self.id = new_id("wkr")
        self._places = Capacity(settings.HIVE_MAX_CALLS)
        self._threads = ThreadPool("call")
        self._stopped = threading.Event()
        notices.listener(notices.CANCELLATIONS)
        # In both stores, each from its own thread, so that trouble with one does not make a worker look dead.
        self._hearts = [self._keep_beating(beat) for beat in (self._beat_in_redis, self._beat_in_database)]

    def take(self, ids: list[str]) -> None:
        for execution, revision in store.claim(ids, self.id, timezone.now()):
            if self._places.take(execution.parties):
                self._threads.run(partial(self._run, execution, revision))
            else:
                execution.repeat_key = ""  # It did not start, so the same request may be tried again.
                self._turn_away(execution, revision, quotas.overloaded())

    def stop(self) -> None:
        """Returns once the running calls have finished."""
        while self._places.taken:
            time.sleep(0.05)
        self._stopped.set()
        for heart in self._hearts:
            heart.join()
        with suppress(DatabaseError, RedisError):
            WorkerHeartbeat.objects.filter(pk=self.id).delete()
            redis_client().delete(_pulse_key(self.id))

    def _run(self, execution: Execution, revision: int) -> None:
        try:
            try:
                target = target_of(snapshot_at(execution.workspace_id, revision), execution.version_id)
                run = Run(execution, target, Caller(**execution.caller))
            except (DatabaseError, InterfaceError):
                execution.repeat_key = ""
                self._turn_away(execution, revision, quotas.overloaded("Hive could not reach its database."))
            else:
                run.complete()
        except Exception:
            logger.exception("Could not run a call", extra={"execution": execution.id})
        finally:
            self._places.release(execution.parties)
            release_connection()

    def _turn_away(self, execution: Execution, revision: int, error: CallError) -> None:
        redactor = vault_of(snapshot_at(execution.workspace_id, revision)).redactor
        outcomes.set_error(execution, error, redactor)
        finish(execution, redactor)

    def _keep_beating(self, beat: Callable[[], None]) -> threading.Thread:
        def repeat() -> None:
            while not self._stopped.wait(HEARTBEAT_SECONDS):
                beat()

        beat()
        heart = threading.Thread(target=repeat, name="heartbeat", daemon=True)
        heart.start()
        return heart

    def _beat_in_redis(self) -> None:
        with suppress(RedisError):
            redis_client().set(_pulse_key(self.id), 1, ex=SILENCE)

    def _beat_in_database(self) -> None:
        state = {"seen_at": timezone.now(), "running": self._places.taken}
        with suppress(DatabaseError, InterfaceError), writer.transaction():
            if not WorkerHeartbeat.objects.filter(pk=self.id).update(**state):
                WorkerHeartbeat.objects.create(
                    pk=self.id, host=socket.gethostname(), pid=os.getpid(), **state
                )


this_worker = cache(Worker)


def live_workers() -> QuerySet[WorkerHeartbeat]:
    return WorkerHeartbeat.objects.filter(seen_at__gte=timezone.now() - SILENCE)


def is_alive(worker_id: str) -> bool:
    return live_workers().filter(pk=worker_id).exists() or bool(redis_client().exists(_pulse_key(worker_id)))


def _pulse_key(worker_id: str) -> str:
    return f"hive:worker:{worker_id}"
