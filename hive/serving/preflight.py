"""What `serve` checks and prepares before it starts anything."""

import errno
import fcntl
import socket
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from cryptography.fernet import InvalidToken
from django.conf import settings
from django.core.management import CommandError, call_command
from django.db import connection

from hive.models import Installation
from tools.outbound.addresses import AddressPolicy

MIGRATION_LOCK = 0x48495645  # "HIVE"


def check_settings() -> None:
    url = urlsplit(settings.HIVE_URL)
    if not url.hostname or url.path:
        raise CommandError("HIVE_URL must be an address with no path, such as https://hive.example.com.")
    if settings.HIVE_CA_BUNDLE:
        try:
            ssl.create_default_context(cafile=settings.HIVE_CA_BUNDLE)
        except OSError as error:
            raise CommandError(
                f"HIVE_CA_BUNDLE must be a PEM file of certificates: {error.strerror}."
            ) from None
    try:
        AddressPolicy.allowing([])
    except ValueError as error:
        raise CommandError(
            f"HIVE_PRIVATE_HOSTS takes hosts, host:port pairs and CIDR ranges: {error}"
        ) from None


def check_port(host: str, port: int) -> None:
    """The web server shares ports with others of its kind, so it would not notice by itself."""
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise CommandError(
                f"Port {port} is already in use. Stop what is using it, or choose another: "
                f'serve --port {port + 1}, or make run ARGS="--port {port + 1}".'
            ) from None
        raise CommandError(f"Cannot listen on {host}:{port}: {error}") from None


def prepare_database() -> None:
    try:
        with _one_migrator():
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
            Installation.objects.get_or_create(pk=1)
    except InvalidToken:
        raise CommandError(
            "HIVE_SECRET_KEY is not the key that this database's secrets were encrypted with. Set it to "
            f"that key, or put that key back in {settings.HIVE_DATA_DIR / 'secret_key'}."
        ) from None


@contextmanager
def _one_migrator() -> Iterator[None]:
    """Several processes may start at once."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
    else:
        with (settings.HIVE_DATA_DIR / "migrate.lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            yield
