from celery import shared_task

from tools.execution import sweep as sweeping
from tools.execution.workers import this_worker


@shared_task(Strategy="tools.execution.queue:run_at_once")
def run_calls(ids: list[str]) -> None:
    this_worker().take(ids)


@shared_task
def sweep() -> None:
    sweeping.sweep()


@shared_task
def prune() -> None:
    sweeping.prune()


@shared_task
def advance_import(import_id: str) -> None:
    from tools.importers.working import advance

    advance(import_id)


@shared_task
def prune_imports() -> None:
    from tools.importers import jobs

    jobs.prune_imports()
