"""What passes through Redis: drafts, wake-ups and the queue. Any of it may be lost, and the sweep makes up for it."""

import logging
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from celery import current_app
from redis import RedisError

from hive.common.jsontext import JSON, JSONObject
from hive.common.redis import redis_client
from tools.execution import notices

logger = logging.getLogger("hive.chat")
TASK = "agents.tasks.advance_turn"
DRAFT_SECONDS = 900


def enqueue(turn_id: str) -> None:
    try:
        current_app.send_task(TASK, [turn_id], ignore_result=True, retry=False)
    except Exception as error:
        logger.warning("Could not queue a turn, which the sweep will do: %s", error)


def announce(turn_id: str) -> None:
    """Wakes whoever follows the turn."""
    notices.publish([(turn_id, notices.LOOK)])


def set_draft(turn_id: str, step: int, text: str) -> None:
    """What the model has written so far of the step with that index."""
    with suppress(RedisError):
        redis_client().set(f"hive:draft:{turn_id}:{step}", text, ex=DRAFT_SECONDS)
    announce(turn_id)


def draft(turn_id: str, step: int) -> str:
    with suppress(RedisError):
        text: JSON = redis_client().get(f"hive:draft:{turn_id}:{step}")
        return (text or b"").decode()
    return ""


@dataclass(frozen=True)
class _Alarm:
    turn_id: str
    execution_id: str

    def __call__(self, notice: JSONObject) -> None:
        if "progress" not in notice:
            notices.listener().remove(self.execution_id, self)
            enqueue(self.turn_id)


def wake_when_changed(turn_id: str, execution_ids: Iterable[str]) -> None:
    """Queues the turn when one of these calls changes. It takes no thread meanwhile."""
    for execution_id in execution_ids:
        forget(turn_id, execution_id)
        notices.listener().add(execution_id, _Alarm(turn_id, execution_id))


def forget(turn_id: str, execution_id: str) -> None:
    notices.listener().remove(execution_id, _Alarm(turn_id, execution_id))
