"""Counts a call against its caps, in the database, and its rate limit, in Redis."""

import math
import time
from datetime import timedelta
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from django.conf import settings
from django.template.defaultfilters import pluralize
from django.utils import timezone
from redis import RedisError

from hive.common import jsontext
from hive.common.ids import digest
from hive.common.lanes import writer
from hive.common.redis import redis_client
from tools.caller import Caller
from tools.errors import CallError
from tools.execution.store import moment, read_moment
from tools.models import CallCount, Tool

if TYPE_CHECKING:
    from limits.strategies import MovingWindowRateLimiter

# What stands in for a message and a conversation when the caller names none.
UNNAMED = {"message": timedelta(minutes=1), "conversation": timedelta(hours=1)}
UNNAMED_IN_WORDS = {"message": "minute", "conversation": "hour"}


class Cap(NamedTuple):
    calls: int
    unit: str
    unit_id: str
    subject: str
    scope: tuple[object, ...]


def caps_for(tool: Tool, caller: Caller) -> list[Cap]:
    caps = []
    if caller.max_calls_per_message is not None:
        scope = (caller.conversation_id,) if caller.message_id else ()
        caps.append(Cap(caller.max_calls_per_message, "message", caller.message_id, "tool calls", scope))
    if (calls := caller.conversation_caps.get(str(tool.pk))) is not None:
        caps.append(Cap(calls, "conversation", caller.conversation_id, f"calls of {tool.name}", (tool.pk,)))
    return caps


def count_against(cap: Cap, caller: Caller) -> None:
    """Call it in a transaction of the writer's lane, which a refusal rolls back."""
    now, table = timezone.now(), CallCount._meta.db_table
    unit = ["id", cap.unit_id] if cap.unit_id else ["key", caller.key_id]
    key = digest(jsontext.dumps([caller.agent_id, caller.tenant, cap.unit, unit, cap.scope]))
    life = timedelta(days=max(settings.HIVE_RETENTION_DAYS, 30)) if cap.unit_id else UNNAMED[cap.unit]
    [(calls, expires_at)] = writer.query(
        f"INSERT INTO {table} AS c (key, workspace_id, calls, expires_at) VALUES (%s, %s, 1, %s) "
        "ON CONFLICT (key) DO UPDATE SET calls = CASE WHEN c.expires_at <= %s THEN 1 ELSE c.calls + 1 END, "
        "expires_at = CASE WHEN c.expires_at <= %s OR %s THEN excluded.expires_at ELSE c.expires_at END "
        "RETURNING calls, expires_at",
        [key, caller.workspace_id, moment(now + life), moment(now), moment(now), bool(cap.unit_id)],
    )
    if calls <= cap.calls:
        return
    if cap.unit_id:
        message = (
            f"This {cap.unit} has reached its limit of {cap.calls} {cap.subject}. Answer with what you have."
        )
        raise CallError("call_limit", message, reason=f"limit per {cap.unit}")
    wait = max(1, math.ceil((read_moment(expires_at) - now).total_seconds()))
    message = (
        f"The limit is {cap.calls} {cap.subject} per {cap.unit}. With no {cap.unit} id, one "
        f"{UNNAMED_IN_WORDS[cap.unit]} counts as a {cap.unit}. Try again in {wait} s."
    )
    raise CallError("call_limit", message, reason=f"limit per {cap.unit}", metadata={"retry_after": wait})


def count_against_rate(tool: Tool, caller: Caller) -> None:
    from limits import RateLimitItemPerSecond

    calls, seconds = tool.rate_limit["calls"], tool.rate_limit["seconds"]
    user = caller.context.get("user_id")
    who = [caller.agent_id or caller.user_id, None if user is None else str(user)]
    window = RateLimitItemPerSecond(calls, seconds, namespace="hive")
    key = digest(jsontext.dumps([tool.pk, who if tool.rate_limit["per"] == "caller" else None]))
    try:
        if _limiter().hit(window, key):
            return
        wait = max(1, math.ceil(_limiter().get_window_stats(window, key).reset_time - time.time()))
    except RedisError:
        raise overloaded("Hive cannot count this call against its rate limit just now.") from None
    message = f"{tool.name} allows {calls} call{pluralize(calls)} in {seconds} s. Try again in {wait} s."
    raise CallError("rate_limited", message, reason="rate limit", metadata={"retry_after": wait})


def overloaded(cause: str = "Hive has too many calls in progress.") -> CallError:
    return CallError(
        "overloaded", f"{cause} The call did not start. Try again in a moment.", metadata={"retry_after": 1}
    )


@cache
def _limiter() -> "MovingWindowRateLimiter":
    from limits.storage import RedisStorage
    from limits.strategies import MovingWindowRateLimiter

    return MovingWindowRateLimiter(RedisStorage("redis://", connection_pool=redis_client().connection_pool))
