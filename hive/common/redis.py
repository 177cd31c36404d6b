from functools import cache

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
