"""Hands calls to Celery. A message carries ids only."""

import logging
import threading
from functools import cache

from celery import current_app
from kombu import Producer

from hive.common.jsontext import JSON
from hive.common.redis import redis_client

logger = logging.getLogger("hive.calls")
QUEUE = "calls"
TASK = "tools.tasks.run_calls"
_publishing = threading.Lock()


@cache
def _producer() -> Producer:
    return Producer(current_app.connection_for_write(), routing_key=QUEUE, serializer="json")


def enqueue(ids: list[str]) -> None:
    """Celery's message protocol 2, with only its required headers. `delay` costs three times as much."""
    with _publishing:
        try:
            _producer().publish(([ids], {}, None), headers={"lang": "py", "task": TASK, "id": ids[0]})
        except Exception as error:
            _producer().connection.collect()
            _producer.cache_clear()
            logger.warning("Could not queue %d calls, which the sweep will do: %s", len(ids), error)


def messages_waiting() -> int:
    length: JSON = redis_client().llen(QUEUE)
    return length
