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
        parser.add_argument(
            "--resume",
            action="store_true",
            help="Keep waiting calls. Only if Hive was stopped before the backup, and has not run since.",
        )

    def handle(self, *args: Any, file: Path, resume: bool, **options: Any) -> None:
        try:
            rows, interrupted = restore_backup(file, resume=resume)
        except (OSError, EOFError, ValueError, zlib.error) as error:
            raise CommandError(f"Nothing was restored, because {file} cannot be read: {error}.") from None
        self.stdout.write(f"Restored {rows:,} rows.")
        if interrupted:
            self.stdout.write(f"Ended {interrupted:,} unfinished call(s) as interrupted.")
        if not resume:
            self.stdout.write("Keys, tokens and members that were removed after the backup are back.")
