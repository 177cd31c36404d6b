import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import Barrier

import pytest
from django.db import connection

ROOT = Path(__file__).resolve().parents[2]


def eventually(function, seconds=30):
    """The first truthy value of `function`."""
    until = time.monotonic() + seconds
    while not (value := function()):
        assert time.monotonic() < until, f"Still {value!r} after {seconds} s"
        time.sleep(0.05)
    return value


def at_once(count, function):
    """The results of `function(index)`, from `count` threads that start together."""
    start = Barrier(count)

    def run(index):
        start.wait()
        return function(index)

    with ThreadPoolExecutor(count) as threads:
        return list(threads.map(run, range(count)))


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def missing_program(name, how_to_install):
    message = f"{name} is not installed. Install it with: {how_to_install}"
    (pytest.fail if os.environ.get("CI") else pytest.skip)(message)


@contextmanager
def statements_under_lock():
    """The SQL that this thread sends from inside transactions."""
    sent = []

    def note(execute, sql, *rest):
        if connection.in_atomic_block:
            sent.append(sql)
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        yield sent
