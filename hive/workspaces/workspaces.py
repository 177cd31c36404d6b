"""Creating and renaming a workspace, and the private hosts that it may reach."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from secrets import token_hex
from urllib.parse import urlsplit

from django.db import transaction

from hive.common.allowances import NEVER, Allowance
from hive.common.errors import Forbidden, Invalid, NotFound
from hive.workspaces.accounts import clean_name, slug_of
from hive.workspaces.changes import audit, changing, require_role
from hive.workspaces.models import Membership, Role, Workspace

HOST_NAME = re.compile(r"([a-z0-9_-]{1,63}\.)*[a-z_][a-z0-9_-]{0,62}")


@transaction.atomic
def create_workspace(name: str, *, by: Membership) -> Membership:
    # Whoever has a workspace can run code and invite others, which a viewer must not grant themselves.
    require_role(by, Role.ADMIN, "create a workspace")
    name = clean_name(name)
    slug = slug_of(name)
    if Workspace.objects.filter(slug=slug).exists():
        slug = f"{slug}-{token_hex(3)}"
    workspace = Workspace.objects.create(name=name, slug=slug)
    owner = Membership.objects.create(workspace=workspace, user=by.user, role=Role.OWNER)
    audit(owner, "workspace.created", name)
    return owner


def rename_workspace(name: str, *, by: Membership) -> None:
    require_role(by, Role.ADMIN, "rename the workspace")
    name = clean_name(name)
    with changing(by.workspace_id):
        audit(by, "workspace.renamed", name, f"It was {by.workspace.name}.")
        by.workspace.name = name
        by.workspace.save(update_fields=["name"])


def clean_private_host(entry: str) -> str:
    """A pasted URL stands for its host and port."""
    entry = entry.strip().lower()
    problem = Invalid.field(
        "host", "Give a host, a host and port, or a range, as in db.internal, 10.0.0.5:5432 or 10.0.0.0/24."
    )
    try:
        if "://" in entry:
            entry = urlsplit(entry).netloc.rpartition("@")[2]
        target = Allowance.parse(entry).target
    except ValueError:
        raise problem from None
    if len(entry) > 260 or not re.fullmatch(r"[a-z0-9_.:/\[\]-]+", entry):
        raise problem
    if isinstance(target, str):
        if not HOST_NAME.fullmatch(target):
            raise problem
    elif any(target.network_address in never and target.broadcast_address in never for never in NEVER):
        raise Invalid.field("host", f"{entry} is a link-local or metadata address, which Hive never calls.")
    return entry


@contextmanager
def _private_hosts(by: Membership) -> Iterator[list[str]]:
    if not by.user.is_operator:
        raise Forbidden("Only the operator of this Hive may change which hosts are allowed.")
    require_role(by, Role.MEMBER, "change which hosts are allowed")
    with changing(by.workspace_id):
        by.workspace.refresh_from_db(fields=["private_hosts"])
        yield by.workspace.private_hosts
        by.workspace.save(update_fields=["private_hosts"])


def allow_private_host(entry: str, *, by: Membership) -> str:
    with _private_hosts(by) as hosts:
        entry = clean_private_host(entry)
        if entry not in hosts:
            hosts.append(entry)
            audit(by, "host.allowed", entry)
    return entry


def remove_private_host(entry: str, *, by: Membership) -> None:
    with _private_hosts(by) as hosts:
        if entry not in hosts:
            raise NotFound("That host is not on the list.")
        hosts.remove(entry)
        audit(by, "host.removed", entry)
