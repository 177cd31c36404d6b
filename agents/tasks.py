from celery import shared_task

from agents.chat import loop, upkeep


@shared_task
def advance_turn(turn_id: str) -> None:
    loop.advance(turn_id)


@shared_task
def sweep_turns() -> None:
    upkeep.sweep()


@shared_task
def prune_conversations() -> None:
    upkeep.prune()
