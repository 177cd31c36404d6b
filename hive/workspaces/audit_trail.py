from django.db.models import Q, QuerySet

from hive.workspaces.changes import require_role
from hive.workspaces.models import AuditEvent, Membership, Role


def audit_events(search: str = "", *, by: Membership) -> QuerySet[AuditEvent]:
    """Newest first. Notes are not searched, because a match would give a private one away."""
    require_role(by, Role.ADMIN, "read the audit trail")
    events = AuditEvent.objects.filter(workspace_id=by.workspace_id).order_by("-pk")
    for word in search.replace("\0", "").split()[:10]:
        events = events.filter(
            Q(actor__icontains=word) | Q(action__icontains=word) | Q(target__icontains=word)
        )
    return events
