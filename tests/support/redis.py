"""A Redis server of the tests' own, as several machines would share one."""

import subprocess
from contextlib import contextmanager, suppress

import redis

from hive.serving.embedded_redis import program
from tests.support import eventually, free_port


@contextmanager
def shared_redis(folder):
    port = free_port()

    def answers():
        with suppress(redis.RedisError), redis.Redis(port=port) as client:
            return client.ping()

    command = [program(), "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL) as process:
        try:
            eventually(answers)
            yield f"redis://127.0.0.1:{port}/0"
        finally:
            process.kill()
