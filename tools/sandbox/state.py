"""`agent.runtimeParams`. Calls that use one conversation's state take turns, so none loses an update.

A call has the turn from its first look at the state until it ends. The tools that it calls meanwhile
take turns within its turn, or it would wait for them while they waited for it.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from redis import RedisError
from redis.lock import Lock

from hive.common import jsontext
from hive.common.jsontext import JSONObject
from hive.common.redis import redis_client
from tools.errors import CallError
from tools.execution.runtime_params import conversation_key
from tools.kinds.base import Call

LEASE_SECONDS = 9  # Renewed while the call runs, so a dead worker's turn lapses soon.

_calling: ContextVar["ConversationState | None"] = ContextVar("calling_state", default=None)


class ConversationState:
    def __init__(self, call: Call) -> None:
        self._call = call
        self._parent = _calling.get()
        self._root_id: str = self._parent._root_id if self._parent else call.id
        self._turn: Lock | None = None
        self._ended = threading.Event()
        self._seen: JSONObject = {}

    @contextmanager
    def calling_child(self) -> Iterator[None]:
        token = _calling.set(self)
        try:
            yield
        finally:
            _calling.reset(token)

    def open(self) -> JSONObject:
        if not self._turn:
            self._turn = self._await_turn()
            threading.Thread(target=self._renew, args=(self._turn,), daemon=True).start()
        self._seen = self._call.runtime_params()
        return self._seen

    def save(self, values: JSONObject) -> JSONObject:
        """Store the keys that the code has changed. Returns the state, with what its children changed."""
        changed = [key for key in {**self._seen, **values} if _differs(self._seen, values, key)]

        def change(stored: JSONObject) -> None:
            for key in changed:
                if _differs(self._seen, stored, key):
                    raise CallError(
                        "tool_error",
                        f"The runtime parameter {key!r} was changed by another tool while this one was "
                        "changing it, so nothing was saved. Await the tools that write it first.",
                        reason="conflicting update",
                    )
                if key in values:
                    stored[key] = values[key]
                else:
                    del stored[key]

        self._seen = self._call.update_runtime_params(change) if changed else self._call.runtime_params()
        return self._seen

    def close(self) -> None:
        self._ended.set()
        if self._turn:
            with suppress(RedisError):
                self._turn.release()

    def _await_turn(self) -> Lock:
        pause = 0.002
        while True:
            # Named anew each time, since a parent may take its turn while its child waits here.
            turn = redis_client().lock(self._turn_name(), LEASE_SECONDS, thread_local=False)
            with suppress(RedisError):  # Redis may be restarting.
                if turn.acquire(blocking=False):
                    return turn
            self._call.deadline.sleep(pause)
            pause = min(pause * 1.5, 0.05)

    def _turn_name(self) -> str:
        above = self._parent
        while above and not above._turn:
            above = above._parent
        scope = above._call.id if above else conversation_key(self._call.caller, self._root_id)
        return f"hive:state-turn:{scope}"

    def _renew(self, turn: Lock) -> None:
        while not self._ended.wait(LEASE_SECONDS / 3):
            with suppress(RedisError):  # If the turn is lost, `save` still refuses to overwrite.
                turn.reacquire()


def _differs(before: JSONObject, after: JSONObject, key: str) -> bool:
    if key in before and key in after:
        return not jsontext.same(before[key], after[key])
    return key in before or key in after
