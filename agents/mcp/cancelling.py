"""notifications/cancelled, which names a request by the client's own id and may reach any process."""

import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from redis import RedisError

from hive.common import jsontext
from hive.common.ids import digest
from hive.common.jsontext import JSON
from hive.common.redis import redis_client
from tools.caller import Caller
from tools.execution import ending
from tools.limits import MAX_CALL_SECONDS

EARLY_SECONDS = 10  # A call is noted about a second after it starts, and its cancellation may come first.


@contextmanager
def cancellable(caller: Caller, request_id: JSON, execution_id: str, began: float) -> Iterator[None]:
    key = _key(caller, request_id)
    with suppress(RedisError):
        steps = redis_client().pipeline()
        steps.sadd(key, execution_id)
        steps.expire(key, MAX_CALL_SECONDS)
        steps.scard(key)
        steps.get(f"{key}:at")
        *_, calls, cancelled_at = steps.execute()
        if calls == 1 and cancelled_at and float(cancelled_at) > began:
            ending.cancel(execution_id)
    try:
        yield
    finally:
        with suppress(RedisError):
            redis_client().srem(key, execution_id)


def cancel_request(caller: Caller, request_id: JSON) -> None:
    if type(request_id) not in (str, int):
        return
    key = _key(caller, request_id)
    with suppress(RedisError):
        redis_client().set(f"{key}:at", time.time(), EARLY_SECONDS)
        ids: JSON = redis_client().smembers(key)
        # Clients that share a key may use one request id, and then it is not known which call is meant.
        if len(ids) == 1:
            ending.cancel(ids.pop().decode())


def _key(caller: Caller, request_id: JSON) -> str:
    return f"hive:mcp:{digest(jsontext.dumps([caller.key_id, caller.conversation_id, request_id]))}"
