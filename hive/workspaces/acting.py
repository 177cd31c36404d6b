"""Whom a command acts as."""

from argparse import ArgumentParser

from django.core.management import CommandError
from django.db import connection

from hive.common.errors import Invalid
from hive.workspaces.accounts import slug_meant
from hive.workspaces.models import Membership, Role, Workspace


def add_member_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--workspace", help="its name or slug; by default the only one, or the slug default")
    parser.add_argument("--as", dest="email", help="the member to act as; by default, the first owner")


def acting_member(workspace: str | None, email: str | None) -> Membership:
    is_migrated = Workspace._meta.db_table in connection.introspection.table_names()
    slugs = list(Workspace.objects.order_by("slug").values_list("slug", flat=True)) if is_migrated else []
    if not slugs:
        raise CommandError(
            "There is no workspace. Run serve or create_user first, or check HIVE_DATA_DIR and DATABASE_URL."
        )
    try:
        slug = slug_meant(workspace) if workspace else slugs[0] if len(slugs) == 1 else "default"
    except Invalid as problem:
        raise CommandError(problem.message) from None
    if slug not in slugs:
        raise CommandError(f"Choose one of these with --workspace: {', '.join(slugs[:50])}.")
    members = Membership.objects.filter(workspace__slug=slug, user__is_active=True).order_by("pk")
    wanted = members.filter(user__email=email.strip().lower()) if email else members.filter(role=Role.OWNER)
    member = wanted.select_related("user", "workspace").first()
    if member is None:
        raise CommandError(f"{slug} has no member {email or 'who is an owner'}. Name one with --as.")
    return member
