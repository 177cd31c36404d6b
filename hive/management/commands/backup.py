from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from hive.maintenance.backups import write_backup


class Command(BaseCommand):
    help = "Write everything in the database to one file. Hive may keep running."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path, help="A file that does not exist yet.")

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            rows = write_backup(file)
        except OSError as error:
            raise CommandError(f"Cannot write {file}: {error.strerror}.") from None
        self.stdout.write(
            f"Wrote {rows:,} rows to {file}. Its secrets are encrypted, and it does not hold their key. "
            "Keep HIVE_SECRET_KEY, or the file secret_key in the data folder, somewhere else."
        )
