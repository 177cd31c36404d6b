"""The `hive` command, which is also `python manage.py`."""

import os
import sys

from django.core.management import ManagementUtility, get_commands
from django.db import OperationalError

from hive import __version__

OWN_APPS = ("hive", "tools", "monitoring")


class _Utility(ManagementUtility):
    def main_help_text(self, commands_only: bool = False) -> str:
        """Django's own commands work, but would bury the few that an operator needs."""
        if commands_only:
            return super().main_help_text(commands_only)
        names = sorted(name for name, app in get_commands().items() if app in OWN_APPS)
        lines = [f"  {name:16}{self.fetch_command(name).help}" for name in names]
        return "\n".join([f"Usage: {self.prog_name} COMMAND [--help]", "", *lines])


def main() -> None:
    if sys.argv[1:] in (["--version"], ["version"]):
        print(__version__)
        return
    os.environ["DJANGO_SETTINGS_MODULE"] = "hive.settings"
    try:
        _Utility().execute()
    except OperationalError as error:
        if "--traceback" in sys.argv:
            raise
        sys.exit(f"Cannot use the database: {error}. Check DATABASE_URL and HIVE_DATA_DIR.")
