"""How the machinery is doing, for the health page and for Prometheus."""

from dataclasses import dataclass
from datetime import datetime

from django.db.models import Count
from redis import RedisError

from hive.workspaces.models import Membership
from monitoring.figures.fold import uncounted
from tools.execution.queue import messages_waiting
from tools.execution.workers import live_workers
from tools.models import Execution, Status, WorkerHeartbeat


@dataclass(frozen=True)
class Health:
    workers: list[WorkerHeartbeat]
    queue_messages: int | None  # None when Redis does not answer.
    pending: dict[str, int]  # By status. This and the rest are of the member's workspace.
    oldest_queued: Execution | None
    uncounted_since: datetime | None


def health_seen_by(member: Membership) -> Health:
    try:
        queue_messages = messages_waiting()
    except RedisError:
        queue_messages = None
    counts = dict.fromkeys(map(str, (Status.QUEUED, Status.RUNNING, Status.AWAITING_APPROVAL)), 0)
    pending = Execution.objects.visible_to(member).pending().filter(status__in=counts)
    return Health(
        workers=list(live_workers().order_by("started_at")),
        queue_messages=queue_messages,
        pending=counts | dict(pending.values_list("status").annotate(Count("pk"))),
        oldest_queued=pending.filter(status=Status.QUEUED).without_payloads().order_by("created_at").first(),
        uncounted_since=uncounted(member.workspace_id)
        .order_by("finished_at")
        .values_list("finished_at", flat=True)
        .first(),
    )
