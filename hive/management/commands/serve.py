import resource
from contextlib import suppress
from functools import partial
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import connection

from hive.serving import embedded_redis, preflight, services
from hive.serving.supervisor import Supervisor
from hive.workspaces.setup import first_owner_link

OPEN_FILES = 65_536  # Each call in progress holds a socket in the web server and another in the worker.


class Command(BaseCommand):
    help = "Migrate, then run Hive in the foreground: the web server, the workers, beat and Redis."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("--host", default="127.0.0.1")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument(
            "--only", choices=["web", "worker", "beat"], help="Run one part, for several machines."
        )

    def handle(self, *args: Any, host: str, port: int, only: str | None, **options: Any) -> None:
        parts = {only} if only else {"web", "worker", "beat"}
        if "web" in parts:
            preflight.check_port(host, port)
            (settings.HIVE_DATA_DIR / "port").write_text(str(port))
            settings.HIVE_URL = settings.HIVE_GIVEN_URL or f"http://127.0.0.1:{port}"
        preflight.check_settings()
        with suppress(ValueError, OSError):
            ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
            resource.setrlimit(
                resource.RLIMIT_NOFILE, (min(OPEN_FILES, ceiling) if ceiling > 0 else 10_240, ceiling)
            )

        supervisor = Supervisor()
        try:
            if settings.HIVE_REDIS_SOCKET:
                supervisor.start("redis", embedded_redis.run)
            preflight.prepare_database()
            if not embedded_redis.wait_until_ready():
                raise CommandError("Redis does not answer. Check REDIS_URL.")
            link = first_owner_link()
            self._close_database()
            services.load_shared_code()
            self._start(supervisor, parts, host, port)
            self.stdout.write(
                f"Hive is running at {settings.HIVE_URL}" if "web" in parts else f"Hive's {only} is running."
            )
            if link and "web" in parts:
                self.stdout.write(f"Create the first owner with this one-time link:\n{link}")
            self.stdout.flush()
            supervisor.keep_running()
            self.stdout.write(
                "Stopping once the running calls have finished. Press Ctrl-C again to stop at once."
            )
        finally:
            supervisor.stop()

    def _start(self, supervisor: Supervisor, parts: set[str], host: str, port: int) -> None:
        if "worker" in parts:
            supervisor.start("calls", services.calls_worker)
            supervisor.start("background", services.background_worker)
        if "beat" in parts:
            supervisor.start("beat", services.beat)
        if "web" in parts:
            supervisor.start("web", partial(services.web, host, port))
            services.wait_for_web(host, port)

    def _close_database(self) -> None:
        """A connection, or a pool with its threads, must not cross a fork."""
        connection.close()
        if connection.vendor == "postgresql":
            connection.close_pool()  # type: ignore[attr-defined]
