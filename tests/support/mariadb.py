"""A real MariaDB server for the test run."""

import getpass
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import pymysql
import pytest

from tests.support import free_port, missing_program

PASSWORD = "maria-test-password"


@pytest.fixture(scope="session")
def mariadb_url():
    """The URL of an account with every privilege."""
    path = f"{os.environ['PATH']}:/usr/sbin"
    server, install = (shutil.which(name, path=path) for name in ("mariadbd", "mariadb-install-db"))
    if not (server and install):
        missing_program("MariaDB", "apt-get install mariadb-server, or brew install mariadb")
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="mariadb-") as folder:
        options = ["--no-defaults", f"--datadir={folder}/data", f"--user={getpass.getuser()}"]
        options += ["--innodb-log-file-size=4M", "--innodb-buffer-pool-size=16M"]
        subprocess.run([install, *options, "--skip-test-db"], check=True, capture_output=True)
        start = Path(folder, "start.sql")
        start.write_text(
            "CREATE DATABASE shop;\n"
            f"GRANT ALL ON *.* TO tester@'127.0.0.1' IDENTIFIED BY '{PASSWORD}' WITH GRANT OPTION;\n"
        )
        options += [f"--port={port}", "--bind-address=127.0.0.1", f"--socket={folder}/socket"]
        options += [
            "--character-set-server=utf8mb4",
            "--skip-name-resolve",
            f"--init-file={start}",
            f"--log-error={folder}/log",
        ]
        with subprocess.Popen([server, *options], stderr=subprocess.DEVNULL) as process:
            try:
                _wait_for(process, port, Path(folder, "log"))
                yield f"mysql://tester:{PASSWORD}@127.0.0.1:{port}/shop"
            finally:
                process.kill()


def _wait_for(process, port, log):
    give_up = time.monotonic() + 60
    while process.poll() is None and time.monotonic() < give_up:
        try:
            pymysql.connect(host="127.0.0.1", port=port, user="tester", password=PASSWORD).close()
            return
        except pymysql.OperationalError:
            time.sleep(0.1)
    pytest.fail(f"MariaDB did not start:\n{log.read_text()}")
