from argparse import ArgumentParser
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from hive.common.errors import Problem
from hive.workspaces.acting import acting_member, add_member_arguments
from tools.models import Tool
from tools.permissions import find_tool, may_use
from tools.verdicts import run_cases


class Command(BaseCommand):
    help = "Run tools' saved test cases through a running Hive. Exit with 1 unless all of them pass."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "names", nargs="*", metavar="TOOL", help="By default, every enabled tool that has cases."
        )
        add_member_arguments(parser)

    def handle(self, *, names: list[str], workspace: str | None, email: str | None, **_: Any) -> None:
        by = acting_member(workspace, email)
        with_cases = (
            Tool.objects.visible_to(by).filter(enabled=True, cases__isnull=False).distinct().order_by("name")
        )
        passed = failed = 0
        try:
            named = [find_tool(name, by) for name in names]
            for tool in named or [each for each in with_cases if may_use(by, each)]:
                for verdict in run_cases(tool, tool.latest, by=by):
                    passed, failed = passed + verdict.passed, failed + (not verdict.passed)
                    outcome = "pass" if verdict.passed else "FAIL"
                    self.stdout.write(f"{outcome}  {tool.name}: {verdict.case}  {verdict.reason}".rstrip())
        except Problem as problem:
            raise CommandError(problem.message) from None
        if failed or not passed:
            raise CommandError(
                f"{failed} of {passed + failed} cases failed." if failed else "There are no cases to run."
            )
        self.stdout.write(f"{passed} of {passed} cases passed.")
