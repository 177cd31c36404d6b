"""How far a long request has come, for the page that waits for it. Where no page waits, nothing is kept."""

import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import TypeVar

from redis import RedisError

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from hive.common.redis import redis_client

KEPT_SECONDS = 600
QUIET_SECONDS = 0.1  # After a report, so that thousands of quick steps do not each make one.
FEW_STEPS = 100  # Up to this many are all reported, since any of them may be slow.

Item = TypeVar("Item")
_key: ContextVar[str] = ContextVar("progress", default="")


def _key_of(user_id: int, ticket: str) -> str:
    return f"hive:request-progress:{user_id}:{ticket[:40]}"


@contextmanager
def watched(user_id: int, ticket: str) -> Iterator[None]:
    """`ticket` is the page's own name for the request."""
    token = _key.set(_key_of(user_id, ticket))
    try:
        yield
    finally:
        _key.reset(token)


def counted(items: Collection[Item], label: str) -> Iterator[Item]:
    """Each of the items, with a report of how many went before it."""
    key, quiet_until = _key.get(), 0.0
    for done, item in enumerate(items):
        if key and (len(items) <= FEW_STEPS or time.monotonic() > quiet_until):
            report = jsontext.dumps({"label": label, "done": done, "total": len(items)})
            with suppress(RedisError):
                redis_client().set(key, report, ex=KEPT_SECONDS)
            quiet_until = time.monotonic() + QUIET_SECONDS
        yield item


def last_report(user_id: int, ticket: str) -> JSONObject:
    """{label, done, total}, or nothing before the first."""
    with suppress(RedisError):
        report: JSON = redis_client().get(_key_of(user_id, ticket))
        if report:
            return dict(jsontext.loads(report))
    return {}
