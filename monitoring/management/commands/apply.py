import sys
from contextlib import nullcontext
from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser

from hive.common.errors import Problem
from hive.workspaces.acting import acting_member, add_member_arguments
from monitoring.configuration.applying import apply_configuration
from tools.limits import MAX_UPLOAD_BYTES


class Command(BaseCommand):
    help = "Make a workspace agree with a file from export, all or nothing."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("file", help="the YAML file, or - for standard input")
        parser.add_argument("--dry-run", action="store_true", help="show the changes, and make none")
        add_member_arguments(parser)

    def handle(
        self, *args: Any, file: str, dry_run: bool, workspace: str | None, email: str | None, **options: Any
    ) -> None:
        try:
            with nullcontext(sys.stdin.buffer) if file == "-" else open(file, "rb") as opened:
                source = opened.read(MAX_UPLOAD_BYTES + 1)
        except OSError as error:
            raise CommandError(f"Cannot read {file}: {error.strerror}.") from None
        try:
            report = apply_configuration(source, by=acting_member(workspace, email), dry_run=dry_run)
        except Problem as problem:
            raise CommandError(f"{problem.message}\nNothing was changed.") from None
        for change in report.changes:
            self.stdout.write("\n    ".join([f"{change.action} {change.type} {change.name}", *change.diff]))
        for note in report.notes:
            self.stdout.write(f"Note: {note}")
        self.stdout.write(report.summary)
