"""What every operation is made of: a role check, one transaction and a line in the audit trail."""

from collections.abc import Iterator
from contextlib import contextmanager

from django.db import transaction
from django.db.models import F

from hive.common.errors import Forbidden
from hive.workspaces.models import AuditEvent, Membership, Workspace


def require_role(by: Membership, role: str, to: str) -> None:
    if not by.at_least(role):
        raise Forbidden(f"Your role is {by.role}, and it takes the role {role} or higher to {to}.")


@contextmanager
def changing(workspace_id: int) -> Iterator[None]:
    """A transaction for any change that a call could depend on.

    Raising the revision drops every process's cache of the workspace, and its row lock lets
    only one change run at a time, so checks made inside the block cannot race.
    """
    with transaction.atomic():
        Workspace.objects.filter(pk=workspace_id).update(revision=F("revision") + 1)
        yield


def revision_of(workspace_id: int) -> int:
    return Workspace.objects.values_list("revision", flat=True).get(pk=workspace_id)


def audit(by: Membership, action: str, target: str, note: str = "", *, private_to: int | None = None) -> None:
    """`action` reads `thing.verb`, as in `tool.created`."""
    audit_event(by, action, target, note, private_to).save()


def audit_event(by: Membership, action: str, target: str, note: str, private_to: int | None) -> AuditEvent:
    return AuditEvent(
        workspace_id=by.workspace_id,
        actor=by.user.email,
        action=action,
        target=target[:300],
        note=note,
        private_to_id=private_to,
    )
