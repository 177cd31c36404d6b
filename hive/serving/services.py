"""What each of Hive's processes runs."""

import gc
import os
import socket
import sys
import time
import warnings
from importlib import import_module
from typing import Any

from celery import signals
from celery.exceptions import SecurityWarning
from django.conf import settings
from django.db import connections

from hive.celery import BACKGROUND, app
from hive.serving.supervisor import exit_with_parent
from tools.execution.queue import QUEUE
from tools.execution.workers import this_worker

PAGE_THREADS = 64  # Beyond those that may wait on calls, so that pages load under any number of them.
BACKGROUND_THREADS = 32  # Chat turns and alert deliveries wait on the network.
DRAIN_SECONDS = 60
SHARED_MODULES = ("celery.apps.worker", "celery.worker.consumer", "kombu.transport.redis", "tools.kinds.http")


def load_shared_code() -> None:
    """What several processes need is imported once, before they are forked."""
    app.loader.import_default_modules()
    app.finalize()
    for module in SHARED_MODULES:
        import_module(module)


def web(host: str, port: int) -> None:
    from granian import Granian
    from granian.constants import HTTPModes, Interfaces
    from granian.server.mp import WorkerProcess

    WorkerProcess._spawn_method = "fork"  # Else it loads Django again, in memory of its own.

    def load() -> Any:
        exit_with_parent()
        from hive.wsgi import application

        gc.freeze()  # Spares each full collection a walk through all of the views.
        return application

    threads = settings.HIVE_MAX_CALLS + PAGE_THREADS
    Granian(
        "hive.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        http=HTTPModes.http1,
        websockets=False,
        blocking_threads=threads,
        backpressure=4 * threads,  # It counts connections, idle ones too.
        backlog=4096,
        workers_kill_timeout=DRAIN_SECONDS,
        log_enabled=False,
    ).serve(target_loader=load, wrap_loader=False)


def wait_for_web(host: str, port: int) -> None:
    """So that the address works by the time that it is printed."""
    for _ in range(1000):
        try:
            socket.create_connection(({"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host), port), 1).close()
            return
        except OSError:
            time.sleep(0.02)


def calls_worker() -> None:
    # The task only claims calls and starts their threads, so it runs in the consumer's own thread.
    signals.worker_init.connect(lambda **_: this_worker(), weak=False)
    signals.worker_shutdown.connect(lambda **_: this_worker().stop(), weak=False)
    _work(QUEUE, pool="solo", concurrency=1)


def background_worker() -> None:
    signals.task_postrun.connect(lambda **_: connections.close_all(), weak=False)
    _work(BACKGROUND, pool="threads", concurrency=BACKGROUND_THREADS)


def beat() -> None:
    _keep_logging()
    app.Beat(quiet=True, max_interval=1).run()


def _work(queue: str, **options: Any) -> None:
    _keep_logging()
    warnings.simplefilter("ignore", SecurityWarning)  # About root and pickle, which Hive does not accept.
    solitary = {"without_gossip": True, "without_mingle": True, "without_heartbeat": True}
    app.Worker(queues=[queue], hostname=f"{queue}@hive", quiet=True, **solitary, **options).start()


def _keep_logging() -> None:
    """Hive's log, on standard error, stays as it is. Celery's remarks on standard output go."""
    signals.setup_logging.connect(lambda **_: None, weak=False)
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
