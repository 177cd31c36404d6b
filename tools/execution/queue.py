"""Hands calls to Celery. A message carries ids only."""

import logging
from collections.abc import Callable
from typing import Any

from celery import Task
from kombu import Message
from redis import RedisError

from hive.common import jsontext
from hive.common.jsontext import JSON
from hive.common.redis import redis_client, send

logger = logging.getLogger("hive.calls")
QUEUE = "calls"
TASK = "tools.tasks.run_calls"


def enqueue(ids: list[str]) -> None:
    """Celery's message protocol 2, with only what it requires. `delay` would add a third to the cost of a call."""
    message = {
        "headers": {"lang": "py", "task": TASK, "id": ids[0]},
        "properties": {"delivery_tag": ids[0], "delivery_info": {"exchange": "", "routing_key": QUEUE}},
        "content-type": "application/json",
        "body": jsontext.dumps([[ids], {}, None]),
    }
    try:
        send("LPUSH", QUEUE, jsontext.dumps(message))
    except RedisError as error:
        logger.warning("Could not queue %d calls, which the sweep will do: %s", len(ids), error)


def run_at_once(task: Task, *_: Any, **__: Any) -> Callable[..., None]:
    """Celery's strategy for the task. The usual one keeps a state for each message, where Hive has the row."""

    def handle(message: Message, *_: Any) -> None:
        message.ack()
        try:
            task.run(*message.payload[0])
        except Exception:
            logger.exception("Could not claim calls, which the sweep will queue again")

    return handle


def messages_waiting() -> int:
    length: JSON = redis_client().llen(QUEUE)
    return length
