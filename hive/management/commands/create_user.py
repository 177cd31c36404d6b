from typing import Any

from django.core.management import BaseCommand, CommandError, CommandParser
from django.db import transaction

from hive.common.errors import Problem
from hive.serving.preflight import prepare_database
from hive.workspaces.accounts import clean_email, create_token, enrol, make_operator, slug_meant
from hive.workspaces.changes import audit
from hive.workspaces.models import Membership, Role
from hive.workspaces.passwords import BY_COMMAND, password_link


class Command(BaseCommand):
    help = "Create a user and a workspace if need be. Print a link to set a password, then an API token."
    requires_system_checks: list[str] = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument("email")
        parser.add_argument("--role", choices=Role.values, help="owner, or the role that they already have")
        parser.add_argument("--workspace", default="default")
        parser.add_argument("--operator", action="store_true", help="in place of the present operator")

    def handle(
        self, *args: Any, email: str, role: str | None, workspace: str, operator: bool, **options: Any
    ) -> None:
        prepare_database()  # It may run before the first serve.
        try:
            with transaction.atomic():
                member = self._enrol(clean_email(email), role, workspace)
                if operator:
                    make_operator(member)
                token = create_token("Command line", by=member)
        except Problem as problem:
            raise CommandError(problem.message) from None
        self.stdout.write(f"{member.user.email} has the role {member.role} in {member.workspace.name}.")
        self.stdout.write(f"Set a password: {password_link(member.user, BY_COMMAND)}")
        self.stdout.write(f"API token:\n{token}")

    def _enrol(self, email: str, role: str | None, workspace: str) -> Membership:
        members = Membership.objects.filter(workspace__slug=slug_meant(workspace))
        old_role = members.filter(user__email=email).values_list("role", flat=True).first()
        member = enrol(email, workspace=workspace, role=role or old_role or Role.OWNER)
        if old_role == Role.OWNER and not members.filter(role=Role.OWNER).exists():
            raise CommandError(f"{email} is the last owner. Make someone else an owner first.")
        if member.role != old_role:
            action = "role.changed" if old_role else "member.joined"
            audit(member, action, email, f"As {member.role}, by the create_user command.")
        return member
