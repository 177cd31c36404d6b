"""JavaScript, on QuickJS. guest/engine.py and guest/js/runtime.js are the other end."""

import re
import socket
from collections.abc import Callable, Container
from contextlib import suppress

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.sandbox.failures import EXHAUSTED, MAX_MESSAGE_BYTES, Thrown, exhausted, oversized, read_message
from tools.sandbox.host import Host
from tools.sandbox.javascript_source import script_source, tool_program
from tools.sandbox.language import Language
from tools.sandbox.nursery import nursery
from tools.sandbox.pool import Helper, Pool

AUTHORS_FRAME = re.compile(r"at (?:(.{0,200}) \()?<input>:(\d{1,9})")
TYPESCRIPT = re.compile(
    r"[\w)}?]: (string|number|boolean|any|Promise<|Record<)|^\s*(export )?(interface|type) \w"
)
NO_TOOL = (
    "the code must be one function, such as `async (args) => { … }`, "
    "or have `export default` before the function that is the tool."
)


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

    def as_tool(self, code: str, parameters: Container[str]) -> str:
        return tool_program(code).source

    def _check(self, helper: QuickJSHelper, code: str, parameters: Container[str]) -> None:
        program = tool_program(code)
        job: JSONObject = {"mode": "check", "code": program.source, "modules": program.modules}
        try:
            helper.converse(job, lambda question, size: {})
        except Thrown as thrown:
            lines = code.rstrip().split("\n")
            thrown.line = thrown.line and min(thrown.line, len(lines))  # An open bracket shows past the end.
            if thrown.line and TYPESCRIPT.search(lines[thrown.line - 1]):
                thrown.message += ". TypeScript is not available: take out the types."
            raise
        if not program.has_tool:
            raise Thrown("SyntaxError", NO_TOOL, "", None)
        # It would run, and put "[object Object]" where the author meant the value.
        if (
            (name := program.first_parameter) in parameters
            and name != "args"
            and f"{name}.{name}" not in code
        ):
            advice = f"the function gets one object with all the arguments. Write ({{{name}}}), not ({name})."
            raise Thrown("TypeError", advice, "", None)

    def _run(self, helper: QuickJSHelper, code: str, host: Host, as_script: bool) -> JSON:
        job: JSONObject
        if as_script:
            job = {"mode": "script", "code": script_source(code)}
        else:
            job = {
                "mode": "function",
                "code": code,
                "secrets": list(host.permissions.secrets),
                **host.given(),
            }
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
