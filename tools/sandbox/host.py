"""All that code can ask of Hive, in either language.

A question is a JSON list, `[verb, *arguments]`, and is never trusted. Its answer is `{"value": …}`,
or `{"error": {"code", "message"}}`, which the code can catch.
"""

import hashlib
import hmac
import os
import re
from base64 import b64encode
from collections import deque
from collections.abc import Collection
from dataclasses import dataclass
from math import inf

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.deadlines import Deadline
from tools.errors import CallError
from tools.kinds.base import Call, SecretUse
from tools.limits import MAX_NESTING, MAX_STATE_BYTES
from tools.outbound.http import send
from tools.outbound.urls import parse_url
from tools.sandbox.background import Background, Task
from tools.sandbox.console import Console
from tools.sandbox.failures import Thrown
from tools.sandbox.fetching import describe_reply, read_base64, read_request
from tools.sandbox.places import Claim
from tools.sandbox.state import ConversationState
from tools.sandbox.timezones import offset_minutes

# Their names add nothing to a message that the author wrote.
PLAIN_ERRORS = {"Error", "Exception", "RuntimeError", "ValueError"}
MAX_RANDOM_BYTES = 65_536
HASHES = ("md5", "sha1", "sha224", "sha256", "sha384", "sha512")
MAY_HAVE_ACTED = "It may already have changed something, so check before you repeat it."
MISUSE = {
    "random": f"getRandomValues fills a typed array of at most {MAX_RANDOM_BYTES:,} bytes.",
    "hash": f"Only these hashes are available here: {', '.join(HASHES)}.",
    "secret": "A secret is asked for by its name, as text.",
    "call_tool": "A tool is called by its name, as text, and an object of arguments.",
    "progress": "Progress is a number from 0 to 100, with an optional status as text.",
    "metadata": "Metadata must be an object of names and values.",
    "save_state": "The runtime parameters must stay an object of names and values.",
}


@dataclass(frozen=True)
class Permissions:
    secrets: Collection[str] = ()
    calls: Collection[str] = ()
    # False for an agent's own code, which has no network and sees nothing of the agent.
    trusted: bool = True


class Host:
    def __init__(self, call: Call, tool: str, permissions: Permissions) -> None:
        self.call = call
        self.claim = Claim(call.caller.workspace_id, tool, call.depth)
        self.permissions = permissions
        self.console = Console(call.detail)
        self.background = Background(call.deadline)
        self.state = ConversationState(call)
        self._secrets: set[str] = set()
        self._failures: deque[tuple[JSONObject, CallError]] = deque(maxlen=200)  # With what the code saw.
        self._may_have_acted = False

    def given(self) -> JSONObject:
        """What the code starts with."""
        caller = self.call.caller
        return {"arguments": self.call.arguments, "context": caller.context, "agent": caller.agent}

    def answer(self, question: JSON) -> JSONObject:
        try:
            return {"value": self._dispatch(question)}
        except CallError as error:
            if self.call.deadline.passed:
                raise
            described = {"code": error.code, "message": error.message}
            match question:
                case ["call_tool", str(name), _]:
                    described["tool"] = name
                    error = _child_failure(name, error)
            self._failures.append((described, error))
            return {"error": described}

    def start(self, task_id: int, question: JSON, size: int) -> None:
        """Answer a slow question in a thread. `background` delivers the answer."""
        match question:
            case [("fetch" | "call_tool") as verb, *_]:
                self.background.start(Task(task_id, lambda: self.answer(question), size, verb == "call_tool"))
            case _:
                raise CallError("tool_error", "Only fetch and calls of tools run in the background.")

    def uncaught(self, thrown: Thrown) -> CallError:
        """An error of Hive's own keeps its code when the code lets it through."""
        self.call.detail["stack"] = thrown.stack
        for seen, error in self._failures.copy():
            if thrown.message in (seen["message"], "{code}: {message}".format_map(seen)):
                return error
        plain = thrown.name in PLAIN_ERRORS and thrown.message
        message = thrown.message if plain else f"{thrown.name}: {thrown.message}".removesuffix(": ")
        named = not plain and re.fullmatch("[A-Za-z]{1,40}", thrown.name)
        return CallError("tool_error", message, reason=thrown.name if named else "thrown error")

    def out_of_time(self) -> CallError:
        return self.call.deadline.error(MAY_HAVE_ACTED if self._may_have_acted else "")

    def _dispatch(self, question: JSON) -> JSON:
        match question:
            case ["log", "log" | "info" | "warn" | "error" | "debug" as level, str(text)]:
                return self.console.log(level, text)
            case ["zone_offset", str(zone), int(seconds)]:
                return offset_minutes(zone, seconds)
            case ["random", int(size)] if 0 <= size <= MAX_RANDOM_BYTES:
                return os.urandom(size).hex()
            case ["hash", str(algorithm), str(data), str() | None as key] if algorithm in HASHES:
                return _digest(algorithm, data, key)
            case _ if not self.permissions.trusted:
                raise CallError(
                    "tool_error", "This code has no network, secrets or other tools. It can only compute."
                )
            case ["fetch", dict(described)]:
                return self._fetch(described)
            case ["secret", str(name)]:
                return self._secret(name)
            case ["call_tool", str(name), arguments]:
                return self._call_tool(name, arguments)
            case ["progress", int(progress) | float(progress), str(status)] if -inf < progress < inf:
                return self.call.report_progress(progress, status)
            case ["metadata", dict(values)]:
                _check_size("Metadata", self.call.metadata | values)
                return self.call.metadata.update(values)
            case ["open_state"]:
                return self.state.open()
            case ["save_state", dict(values)]:
                _check_size("The runtime parameters", values)
                return self.state.save(values)
            case [str(verb), *_] if verb in MISUSE:
                raise CallError("tool_error", MISUSE[verb], reason="wrong arguments")
        raise CallError("tool_error", "The code asked Hive for something that it does not offer.")

    def _fetch(self, described: JSONObject) -> JSONObject:
        request = read_request(described, tuple(self._secrets), self.call.caller.traceparent)
        self._may_have_acted |= request.is_write
        deadline, follow = self.call.deadline, described.get("follow") is not False
        if isinstance(seconds := described.get("timeout"), int | float) and seconds > 0:
            deadline = Deadline(min(seconds, deadline.seconds), within=deadline)
        reply = send(request, network=self.call.network, deadline=deadline, follow_redirects=follow)
        # The path is left out: code may have put a secret there in an encoding of its own.
        self.console.log(
            "info", f"fetch {request.method} {parse_url(request.url).origin.authority}: {reply.status}"
        )
        return describe_reply(reply, request)

    def _secret(self, name: str) -> str:
        if name not in self.permissions.secrets:
            message = (
                f"This tool does not declare the secret {name[:100]}. Its author can add it to `secrets`."
            )
            raise CallError("missing_secret", message, reason="undeclared secret")
        value = self.call.secret(SecretUse(name, ""))
        self._secrets.add(value)
        return value

    def _call_tool(self, name: str, arguments: JSON) -> JSON:
        if name not in self.permissions.calls:
            message = (
                f"This tool does not declare that it calls {name[:100]}. Its author can add it to `calls`."
            )
            raise CallError("unknown_tool", message)
        self._may_have_acted = True
        with self.state.calling_child():
            return self.call.call_tool(name, arguments)


def _child_failure(name: str, error: CallError) -> CallError:
    """The parent did run, so a child's refusal must not read as a refusal of the parent."""
    return CallError(
        "tool_error",
        f"The call to {name[:100]} failed ({error.code}): {error.message}",
        reason="called tool failed",
        metadata={"failed_tool": name[:100], "failed_code": error.code},
    )


def _digest(algorithm: str, data: str, key: str | None) -> str:
    """An HMAC if there is a key. All three are base64."""
    content = read_base64(data)
    if key is None:
        return b64encode(hashlib.new(algorithm, content).digest()).decode()
    return b64encode(hmac.digest(read_base64(key), content, algorithm)).decode()


def _check_size(what: str, values: JSONObject) -> None:
    if jsontext.deeper_than(values, MAX_NESTING) or len(jsontext.dumps(values).encode()) > MAX_STATE_BYTES:
        raise CallError(
            "too_large", f"{what} may hold {MAX_STATE_BYTES // 1024} KB, nested {MAX_NESTING} deep."
        )
