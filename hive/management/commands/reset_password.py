from typing import Any

from allauth.mfa.models import Authenticator
from django.core.management import BaseCommand, CommandError, CommandParser

from hive.serving.preflight import prepare_database
from hive.workspaces.models import User
from hive.workspaces.passwords import BY_COMMAND, password_link


class Command(BaseCommand):
    help = "Print a link that sets a new password for a user."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--remove-two-factor", action="store_true", help="for a lost authenticator")

    def handle(self, *args: Any, email: str, remove_two_factor: bool, **options: Any) -> None:
        prepare_database()
        user = User.objects.filter(email=email.strip().lower()).first()
        if user is None:
            raise CommandError(f"There is no user {email.strip()}. The command create_user makes one.")
        if remove_two_factor:
            Authenticator.objects.filter(user=user).delete()
        self.stdout.write(password_link(user, BY_COMMAND))
