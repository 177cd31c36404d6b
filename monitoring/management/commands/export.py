from typing import Any

from django.core.management import BaseCommand, CommandParser

from hive.workspaces.acting import acting_member, add_member_arguments
from monitoring.configuration.exporting import export_configuration


class Command(BaseCommand):
    help = "Print a workspace's tools, cases, agents, alert rules, model providers and variables as YAML."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        add_member_arguments(parser)

    def handle(self, *args: Any, workspace: str | None, email: str | None, **options: Any) -> None:
        text, notes = export_configuration(by=acting_member(workspace, email))
        self.stdout.write(text)
        for note in notes:
            self.stderr.write(note)
