"""A PostgreSQL server of the tests' own, on loopback."""

import glob
import os
import shutil
import subprocess
import tempfile
import uuid
from pathlib import Path

import psycopg

from tests.support import free_port, missing_program


def _programs():
    found = [*sorted(glob.glob("/usr/lib/postgresql/*/bin/initdb"), reverse=True), shutil.which("initdb")]
    if not found[0]:
        missing_program("PostgreSQL", "apt-get install postgresql, or brew install postgresql")
    return Path(found[0]).resolve().parent


class Postgres:
    PASSWORD = "pg-test-password"

    def __init__(self):
        self._programs = _programs()
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        self.folder = Path(tempfile.mkdtemp(prefix="hive-pg-"))
        self.port = free_port()
        (self.folder / "password").write_text(self.PASSWORD)
        if self._user:
            shutil.chown(self.folder, self._user)
        self._run(
            "initdb", "-U", "postgres", "-E", "UTF8", "-A", "scram-sha-256", "--pwfile=password", "--no-sync"
        )

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True, stdout=subprocess.DEVNULL)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder} -c fsync=off -c max_connections=300"
        self._run("pg_ctl", "start", "-w", "-l", "log", "-o", options)

    def stop(self):
        self._run("pg_ctl", "stop", "-w", "-m", "fast")

    def url(self, database="postgres"):
        return f"postgresql://postgres:{self.PASSWORD}@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)
