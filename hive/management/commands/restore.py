import zlib
from pathlib import Path
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from hive.maintenance.backups import restore_backup


class Command(BaseCommand):
    help = "Load a backup into an empty database, SQLite or PostgreSQL."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", type=Path)

    def handle(self, *args: Any, file: Path, **options: Any) -> None:
        try:
            rows = restore_backup(file)
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise CommandError(f"Nothing was restored, because {file} cannot be read: {error}.") from None
        self.stdout.write(f"Restored {rows:,} rows.")
