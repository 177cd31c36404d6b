"""Wake-ups and progress, through Redis. Any of them may be lost: the row is the truth."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache

from redis import RedisError

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from hive.common.redis import redis_client, send

logger = logging.getLogger("hive.calls")

CHANGES = "hive:changes"  # Lists of [execution id, notice].
CANCELLATIONS = "hive:cancellations"
LOOK: JSONObject = {}  # The notice that says only "read the row".
KEPT_PROGRESS = 200
PROGRESS_SECONDS = 600

Receiver = Callable[[JSONObject], object]


def publish(notices: list[tuple[str, JSONObject]], channel: str = CHANGES) -> None:
    with suppress(RedisError):
        send("PUBLISH", channel, jsontext.dumps(notices))


def publish_progress(execution_id: str, progress: JSONObject) -> None:
    key = f"hive:progress:{execution_id}"
    with suppress(RedisError), redis_client().pipeline(transaction=False) as pipeline:
        pipeline.rpush(key, jsontext.dumps(progress))
        pipeline.ltrim(key, -KEPT_PROGRESS, -1)
        pipeline.expire(key, PROGRESS_SECONDS)
        pipeline.publish(CHANGES, jsontext.dumps([(execution_id, {"progress": progress})]))
        pipeline.execute()


def progress_so_far(execution_id: str, last: int = KEPT_PROGRESS) -> list[JSONObject]:
    """Each is {step, progress, status}."""
    try:
        items: JSON = redis_client().lrange(f"hive:progress:{execution_id}", -last, -1)
    except RedisError:
        return []
    return [jsontext.loads(item) for item in items]


class Listener:
    """One subscription for the whole process, handed out by execution."""

    def __init__(self, channel: str) -> None:
        self._channel = channel
        self._receivers: dict[str, tuple[Receiver, ...]] = {}
        self._lock = threading.Lock()
        self._subscribed = threading.Event()
        threading.Thread(target=self._listen, name="notices", daemon=True).start()
        self._subscribed.wait(1)

    def add(self, execution_id: str, receiver: Receiver) -> None:
        with self._lock:
            self._receivers[execution_id] = (*self._receivers.get(execution_id, ()), receiver)

    def remove(self, execution_id: str, receiver: Receiver) -> None:
        with self._lock:
            if others := tuple(other for other in self._receivers.pop(execution_id, ()) if other != receiver):
                self._receivers[execution_id] = others

    def _listen(self) -> None:
        while True:
            try:
                with redis_client().pubsub() as subscription:
                    subscription.subscribe(self._channel)
                    while True:
                        if message := subscription.get_message(timeout=None):
                            self._hand_out(message)
            except RedisError:
                time.sleep(0.2)
            except Exception:
                logger.exception("Could not hand out a notice")

    def _hand_out(self, message: JSONObject) -> None:
        if message["type"] == "subscribe":
            self._subscribed.set()
        elif message["type"] == "message":
            for execution_id, notice in jsontext.loads(message["data"]):
                for receiver in self._receivers.get(execution_id, ()):
                    receiver(notice)


_starting = threading.Lock()
_listener = cache(Listener)


def listener(channel: str = CHANGES) -> Listener:
    with _starting:
        return _listener(channel)
