import os
import secrets
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError

from hive.maintenance.rotation import encrypt_again
from hive.serving.preflight import prepare_database
from tools.execution.workers import live_workers

MIN_KEY_LENGTH = 32


class Command(BaseCommand):
    help = "Encrypt every secret again: under HIVE_NEW_SECRET_KEY, or else under a newly generated key."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        given, generated = os.environ.get("HIVE_NEW_SECRET_KEY", ""), not os.environ.get("HIVE_SECRET_KEY")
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
        # On disk before the database changes, so that no crash can leave it under a key that nobody has.
        pending = settings.HIVE_DATA_DIR / "secret_key.new"
        if generated:
            with open(os.open(pending, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
                file.write(key)
                file.flush()
                os.fsync(file.fileno())
        count = encrypt_again(key)
        if generated:
            pending.replace(pending.with_suffix(""))
        where = (
            f"It is in {pending.with_suffix('')}." if generated else "Set HIVE_SECRET_KEY to it everywhere."
        )
        self.stdout.write(
            f"Encrypted {count:,} values under the new key. {where} Everyone must sign in again. "
            "Earlier backups still need the old key."
        )
