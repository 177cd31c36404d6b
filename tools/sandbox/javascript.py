"""JavaScript, on QuickJS. guest/engine.py and guest/js/runtime.js are the other end."""

import re
import socket
from collections.abc import Callable
from contextlib import suppress

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.sandbox.failures import EXHAUSTED, MAX_MESSAGE_BYTES, Thrown, exhausted, oversized, read_message
from tools.sandbox.host import Host
from tools.sandbox.language import Language
from tools.sandbox.nursery import nursery
from tools.sandbox.pool import Helper, Pool

AUTHORS_FRAME = re.compile(r"at (?:(.{0,200}) \()?<input>:(\d{1,9})")


class QuickJSHelper(Helper):
    def __init__(self) -> None:
        self._channel, theirs = socket.socketpair()
        with theirs:
            self.pid = nursery.fork(theirs)
        self._reader = self._channel.makefile("rb")

    def alive(self) -> bool:
        try:
            self._channel.recv(1, socket.MSG_DONTWAIT | socket.MSG_PEEK)
        except OSError as error:
            return isinstance(error, BlockingIOError)
        return False

    def interrupt(self) -> None:
        with suppress(OSError):
            self._channel.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        nursery.release(self.pid)
        self._reader.close()
        self._channel.close()

    def converse(self, job: JSONObject, answer: Callable[[JSON, int], JSONObject]) -> JSON:
        """Send a job, answer the helper's questions, and return its result."""
        mark, text = self._exchange(job)
        while mark == b"?":
            mark, text = self._exchange(answer(read_message(text), len(text)))
        self.reusable = mark == b"="
        match read_message(text):
            case {"value": value}:
                return value
            case {"exhausted": str(resource)} if resource in EXHAUSTED:
                raise exhausted(resource)
            case {"name": str(name), "message": str(message), "stack": str(stack)}:
                raise _thrown(name, message, stack)
        raise exhausted("process")

    def _exchange(self, message: JSONObject) -> tuple[bytes, bytes]:
        outgoing = jsontext.dumps(message).encode() + b"\n"
        line = b""
        with self.computing(), suppress(OSError):
            self._channel.sendall(outgoing)
            line = self._reader.readline(MAX_MESSAGE_BYTES)
        if not line.endswith(b"\n"):
            raise oversized() if len(line) == MAX_MESSAGE_BYTES else exhausted("process")
        return line[:1], line[1:]


class JavaScript(Language[QuickJSHelper]):
    pool = Pool(QuickJSHelper)

    def _check(self, helper: QuickJSHelper, code: str) -> None:
        helper.converse({"mode": "check", "code": code}, lambda question, size: {})

    def _run(self, helper: QuickJSHelper, code: str, host: Host, as_script: bool) -> JSON:
        job: JSONObject = {"mode": "script", "code": code}
        if not as_script:
            job |= {"mode": "function", "secrets": list(host.permissions.secrets), **host.given()}
        return helper.converse(job, lambda question, size: _answer(host, question, size))


def _answer(host: Host, question: JSON, size: int) -> JSONObject:
    match question:
        case ["start", int(task_id), slow]:
            host.start(task_id, slow, size)
            return {}
        case ["wait", None | int() | float() as seconds] if seconds is None or seconds >= 0:
            return {"value": host.background.next_settled(seconds)}
    return host.answer(question)


def _thrown(name: str, message: str, stack: str) -> Thrown:
    """The stack keeps the author's own lines."""
    frames = AUTHORS_FRAME.findall(stack[:20_000])
    lines = [f"    at {function or '<anonymous>'} (line {line})" for function, line in frames]
    return Thrown(
        name, message, "\n".join([f"{name}: {message}", *lines]), int(frames[0][1]) if frames else None
    )


JAVASCRIPT = JavaScript()
