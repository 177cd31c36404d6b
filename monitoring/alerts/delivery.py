"""Gets each stored message to its channel: at least once, and in order for any one alert."""

from datetime import timedelta

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from hive.common.ids import first_id_at, new_id
from hive.common.jsontext import JSONObject
from monitoring.alerts import messages, transports
from monitoring.alerts.permissions import may_hear
from monitoring.models import Channel, Delivery
from tools.execution.sweep import delete_in_batches
from tools.models import Execution, Status, Tool, Visibility

RETRY_SECONDS = [2, 5, 15, 30, 60, 120, 300]  # The last one repeats.
GIVE_UP_AFTER = timedelta(hours=24)
CLAIM = timedelta(seconds=20)  # Longer than one try.
APPROVALS_AT_ONCE = 100


def new_delivery(channel_id: int, subject: str, tool_id: int | None, message: JSONObject) -> Delivery:
    return Delivery(
        id=new_id("msg"),
        channel_id=channel_id,
        subject=subject,
        tool_id=tool_id,
        event=message["event"],
        payload=message,
    )


def announce_approvals() -> None:
    for channel_id, workspace_id in Channel.objects.filter(announce_approvals=True).values_list(
        "pk", "workspace"
    ):
        private = Tool.objects.filter(workspace_id=workspace_id, visibility=Visibility.PRIVATE)
        waiting = (
            Execution.objects.pending()
            .filter(status=Status.AWAITING_APPROVAL, workspace_id=workspace_id, tool_id__gt=0)
            .exclude(tool_id__in=private.values("pk"))
            .exclude(Exists(Delivery.objects.filter(subject=OuterRef("pk"), channel_id=channel_id)))
            .without_payloads()[:APPROVALS_AT_ONCE]
        )
        new = [
            new_delivery(channel_id, call.id, call.tool_id, messages.for_approval(call)) for call in waiting
        ]
        Delivery.objects.bulk_create(new, ignore_conflicts=True)


def _due() -> QuerySet[Delivery]:
    unsent = Delivery.objects.filter(due_at__isnull=False)
    earlier = unsent.filter(subject=OuterRef("subject"), channel=OuterRef("channel"), event=messages.FIRING)
    return unsent.filter(due_at__lte=timezone.now()).exclude(Exists(earlier), event=messages.RESOLVED)


def channels_with_work() -> set[int]:
    return set(_due().filter(channel__claimed_until__lte=timezone.now()).values_list("channel", flat=True))


def deliver(channel_id: int) -> None:
    """Stops at a failure, so that a channel that is down is not pressed."""
    this = Channel.objects.filter(pk=channel_id)
    free = this.filter(claimed_until__lte=timezone.now())
    while free.update(claimed_until=(until := timezone.now() + CLAIM)):
        free = this.filter(claimed_until=until)
        due = _due().filter(channel_id=channel_id).select_related("channel__workspace", "tool")
        delivery = due.order_by("due_at").first()
        if delivery is None or not _try(delivery):
            free.update(claimed_until=timezone.now())
            return


def _try(delivery: Delivery) -> bool:
    error = _still_applies(delivery) and attempt(delivery.channel, delivery.pk, delivery.payload)
    now, due_at = timezone.now(), None
    if error and now < delivery.created_at + GIVE_UP_AFTER:
        due_at = now + timedelta(seconds=RETRY_SECONDS[min(delivery.tries, len(RETRY_SECONDS) - 1)])
    Delivery.objects.filter(pk=delivery.pk).update(tries=delivery.tries + 1, due_at=due_at)
    return not error


def _still_applies(delivery: Delivery) -> bool:
    """While it waited, the tool may have become private, or the call may have been decided."""
    return may_hear(delivery.channel, delivery.tool) and (
        delivery.event != messages.APPROVAL
        or Execution.objects.filter(pk=delivery.subject, status=Status.AWAITING_APPROVAL).exists()
    )


def attempt(channel: Channel, message_id: str, message: JSONObject) -> str:
    """Returns what went wrong, which the channel shows too."""
    this = Channel.objects.filter(pk=channel.pk)
    try:
        transports.send(channel, message_id, message | {"workspace": channel.workspace.name})
    except transports.NotDelivered as error:
        this.update(last_error=str(error), last_error_at=timezone.now())
        return str(error)
    this.update(last_error="", last_error_at=None, last_sent_at=timezone.now())
    return ""


def prune_deliveries() -> None:
    """They outlast any approval, so that none is announced twice."""
    old = first_id_at("msg", timezone.now() - 7 * GIVE_UP_AFTER)
    delete_in_batches(Delivery.objects.filter(pk__lt=old, due_at=None))
