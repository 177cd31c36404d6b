import threading
from collections.abc import Callable
from functools import wraps

from celery import shared_task

from monitoring.alerts import delivery, evaluation
from monitoring.figures import fold as folding


def _alone(task: Callable[[], None]) -> Callable[[], None]:
    """Overlapping runs are safe, but would only repeat each other's work."""
    running = threading.Lock()

    @wraps(task)
    def run() -> None:
        if running.acquire(blocking=False):
            try:
                task()
            finally:
                running.release()

    return run


@shared_task
@_alone
def fold() -> None:
    folding.fold()


@shared_task
@_alone
def check_alerts() -> None:
    evaluation.evaluate()
    delivery.announce_approvals()
    for channel_id in delivery.channels_with_work():
        deliver.delay(channel_id)


@shared_task
def deliver(channel_id: int) -> None:
    delivery.deliver(channel_id)


@shared_task
@_alone
def prune() -> None:
    folding.prune_rollups()
    evaluation.prune_alerts()
    delivery.prune_deliveries()
