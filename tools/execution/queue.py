"""Hands calls to Celery. A message carries ids only."""

import logging

from celery import current_app

from hive.common.jsontext import JSON
from hive.common.redis import redis_client

logger = logging.getLogger("hive.calls")
QUEUE = "calls"
TASK = "tools.tasks.run_calls"


def enqueue(ids: list[str]) -> None:
    try:
        current_app.send_task(
            TASK, [ids], queue=QUEUE, ignore_result=True, argsrepr="ids", kwargsrepr="", retry=False
        )
    except Exception as error:
        logger.warning("Could not queue %d calls, which the sweep will do: %s", len(ids), error)


def messages_waiting() -> int:
    length: JSON = redis_client().llen(QUEUE)
    return length
