import threading
from functools import cache
from typing import Any

from django.conf import settings
from redis import Redis
from redis.backoff import NoBackoff
from redis.retry import Retry


@cache
def redis_client() -> Redis:
    # One retry replaces a connection that a restart broke. More would keep callers waiting.
    return Redis.from_url(
        settings.REDIS_URL,
        socket_timeout=5,
        socket_connect_timeout=2,
        retry=Retry(NoBackoff(), 1),
        max_connections=2 * settings.HIVE_MAX_CALLS,
    )


_sending = threading.Lock()


@cache
def _connection() -> Any:
    return redis_client().connection_pool.make_connection()


def send(*command: str) -> None:
    """For the path of a call, where the client's pool would cost more than the command. It may be sent twice."""
    with _sending:
        connection = _connection()

        def exchange() -> None:
            connection.send_command(*command)
            connection.read_response()

        connection.retry.call_with_retry(exchange, lambda _: connection.disconnect())
