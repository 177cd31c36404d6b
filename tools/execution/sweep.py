"""Finds calls that a crash or the clock left behind, and prunes what is old. Safe to repeat."""

import time
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from hive.common.batching import MAX_BATCH
from hive.common.ids import first_id_at
from tools.execution import ending, queue, workers
from tools.limits import APPROVAL_HOURS
from tools.models import CallCount, Execution, RuntimeParams, Status, ToolVersion, WorkerHeartbeat

LOST_AFTER = timedelta(seconds=2)
SHORT_QUEUE = 100  # In a longer one a call is more likely waiting than lost.
PRUNE_BATCH = 500  # Small enough that calls never wait long for the write lock.
PRUNE_SECONDS = 3
GRACE = timedelta(hours=1)  # A dashboard's last 30 days start on the hour, and link to every call in them.


def sweep() -> None:
    now, pending = timezone.now(), Execution.objects.pending()
    for execution_id in list(pending.filter(deadline__lt=now).values_list("pk", flat=True)):
        ending.end_if_overdue(Execution.objects.get(pk=execution_id))

    running = pending.filter(status=Status.RUNNING)
    for worker_id in set(running.values_list("worker", flat=True)):
        if not workers.is_alive(worker_id):
            for execution_id in list(running.filter(worker=worker_id).values_list("pk", flat=True)):
                if execution := running.filter(pk=execution_id).first():
                    ending.interrupt(execution)

    lost = list(
        pending.filter(status=Status.QUEUED, created_at__lt=now - LOST_AFTER).values_list("pk", flat=True)
    )
    if lost and queue.messages_waiting() < SHORT_QUEUE:
        for start in range(0, len(lost), MAX_BATCH):
            queue.enqueue(lost[start : start + MAX_BATCH])


def prune() -> None:
    now = timezone.now()
    cutoff = now - timedelta(days=settings.HIVE_RETENTION_DAYS)
    never_fetched = Execution.objects.filter(
        logged=False, delivered=False, finished_at__lt=now - timedelta(hours=APPROVAL_HOURS)
    )
    for execution in never_fetched.without_payloads()[:PRUNE_BATCH]:
        ending.mark_delivered(execution)
    delete_in_batches(Execution.objects.filter(id__lt=first_id_at("exec", cutoff - GRACE), counted=True))
    delete_in_batches(CallCount.objects.filter(expires_at__lt=now))
    delete_in_batches(RuntimeParams.objects.filter(updated_at__lt=cutoff))
    delete_in_batches(
        ToolVersion.objects.filter(number=0, created_at__lt=now - timedelta(hours=2 * APPROVAL_HOURS))
    )
    delete_in_batches(WorkerHeartbeat.objects.filter(seen_at__lt=now - timedelta(hours=1)))


def delete_in_batches(rows: QuerySet[Any]) -> None:
    """Stops after a few seconds, so that alerts and sweeps get their turn. The next run goes on."""
    until = time.monotonic() + PRUNE_SECONDS
    while time.monotonic() < until and (ids := list(rows.values_list("pk", flat=True)[:PRUNE_BATCH])):
        rows.filter(pk__in=ids).delete()
        time.sleep(0.01)
