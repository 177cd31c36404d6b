"""What beat does for the chat. Safe to repeat."""

from datetime import timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.utils import timezone

from agents.chat import live
from agents.models import Conversation, ToolUse, Turn
from tools.execution.sweep import delete_in_batches
from tools.models import Execution, Status

SWEEP_BATCH = 100


def sweep() -> None:
    """Queues the turns that nobody holds and that wait for nothing."""
    pending = Execution.objects.pending().filter(pk=OuterRef("execution_id"))
    waits = ToolUse.objects.filter(
        Exists(pending), step__turn=OuterRef("pk"), step__turn__status=Status.RUNNING
    )
    unstarted = ToolUse.objects.filter(step__turn=OuterRef("pk"), execution_id="", status=Status.QUEUED)
    idle = Turn.objects.filter(
        ~Exists(waits) | Exists(unstarted), ended_at=None, held_until__lt=timezone.now()
    )
    for turn_id in idle.order_by("held_until").values_list("pk", flat=True)[:SWEEP_BATCH]:
        live.enqueue(turn_id)


def prune() -> None:
    """A conversation holds arguments and results, so it lasts as long after its last message as the log does."""
    cutoff = timezone.now() - timedelta(days=settings.HIVE_RETENTION_DAYS)
    delete_in_batches(Conversation.objects.filter(updated_at__lt=cutoff))
