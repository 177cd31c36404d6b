"""A real `serve`, as a user would start it."""

import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import requests

from tests.support import ROOT, eventually, free_port
from tests.support.clients import Api


class Server:
    def __init__(self, folder, *, only=None, port=None, command=None, **env):
        self.folder = Path(folder)
        self.port = port or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = command or [sys.executable, str(ROOT / "manage.py")]
        self.options = ["--port", str(self.port), *(["--only", only] if only else [])]
        inherited = {
            key: value
            for key, value in os.environ.items()
            if not key.startswith(("HIVE_", "DJANGO_", "DATABASE_URL", "REDIS_URL"))
        }
        self.env = inherited | {"HIVE_DATA_DIR": str(self.folder)} | env
        self.log_path = self.folder.with_suffix(".log")
        self.process = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.kill()

    @property
    def log(self):
        return self.log_path.read_text()

    def launch(self):
        with self.log_path.open("a") as log:
            self.process = subprocess.Popen(
                [*self.command, "serve", *self.options],
                env=self.env,
                cwd=self.folder.parent,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        return self

    def start(self):
        self.launch()
        try:
            eventually(self.is_healthy, 90)
        except BaseException:
            self.kill()
            raise
        return self

    def is_healthy(self):
        assert self.process.poll() is None, self.log
        with suppress(requests.RequestException):
            return requests.get(f"{self.url}/healthz", timeout=5).ok

    def processes(self):
        with suppress(psutil.NoSuchProcess):
            root = psutil.Process(self.process.pid)
            return [root, *root.children(recursive=True)]
        return []

    def stop(self, number=signal.SIGTERM):
        self.process.send_signal(number)
        return self.process.wait(90)

    def kill(self):
        started = self.processes()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.process.pid, signal.SIGKILL)
        self.process.wait()
        eventually(lambda: not any(map(is_running, started)))

    def manage(self, *arguments, check=True, **env):
        done = subprocess.run(
            [*self.command, *map(str, arguments)], env=self.env | env, capture_output=True, text=True
        )
        assert done.returncode == 0 or not check, done.stderr
        return done

    def create_user(self, email="owner@example.com", *options):
        return Api(self.url, self.manage("create_user", email, *options).stdout.splitlines()[-1])

    def sign_in(self, email="owner@example.com"):
        """A session for pages."""
        script = (
            "from django.test import Client; from hive.workspaces.models import User; client = Client(); "
            f"client.force_login(User.objects.get(email={email!r})); print(client.cookies['sessionid'].value)"
        )
        session = requests.Session()
        session.cookies["sessionid"] = self.manage("shell", "-v0", "-c", script).stdout.split()[-1]
        return session


def is_running(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False
