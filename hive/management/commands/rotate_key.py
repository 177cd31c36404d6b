import os
import secrets
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError
from django.utils import timezone

from hive.common import environment
from hive.maintenance.rotation import encrypt_again
from hive.serving.preflight import prepare_database
from tools.execution.workers import live_workers

MIN_KEY_LENGTH = 32


class Command(BaseCommand):
    help = "Encrypt every secret again: under HIVE_NEW_SECRET_KEY, or else under a newly generated key."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        given, generated = environment.text("HIVE_NEW_SECRET_KEY"), not environment.text("HIVE_SECRET_KEY")
        if (given or not generated) and len(given) < MIN_KEY_LENGTH:
            raise CommandError(
                f"Put the new key, of at least {MIN_KEY_LENGTH} characters, in HIVE_NEW_SECRET_KEY."
            )
        prepare_database()
        if live_workers().exists():
            raise CommandError(
                "Stop Hive first, on every machine. A running process would keep using the old key."
            )
        key = given or secrets.token_urlsafe(48)
        if generated:
            current = settings.HIVE_DATA_DIR / "secret_key"
            pending = current.with_suffix(".new")
            earlier = current.with_suffix(f".until-{timezone.now():%Y%m%dT%H%M%S.%f}")
            # On disk before the database changes, so that no crash can leave it under a key that nobody has.
            _write_key(pending, key)
            _write_key(earlier, settings.SECRET_KEY)
            count = encrypt_again(key)
            pending.replace(current)
            where = f"It is in {current}. Earlier backups need the old key, which is now in {earlier}."
        else:
            count = encrypt_again(key)
            where = "Set HIVE_SECRET_KEY to it everywhere. Earlier backups need the old key."
        self.stdout.write(
            f"Encrypted {count:,} values under the new key. {where} Everyone must sign in again."
        )


def _write_key(path: Path, key: str) -> None:
    with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        file.write(key)
        file.flush()
        os.fsync(file.fileno())
