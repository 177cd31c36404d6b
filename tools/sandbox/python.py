"""Python, on Monty. guest/prelude.txt defines the functions that the code sees."""

import heapq
import os
import re
import signal
import time
from collections.abc import Callable, Container, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import Any, TypeGuard

import pydantic_monty as monty

from hive.common import jsontext
from hive.common.jsontext import JSON, JSONObject
from tools.errors import CallError
from tools.limits import MAX_CALL_SECONDS, MAX_CODE_MEMORY_BYTES
from tools.sandbox.failures import Thrown, exhausted, read_message
from tools.sandbox.host import Host
from tools.sandbox.language import Language
from tools.sandbox.nursery import GUEST, nursery
from tools.sandbox.pool import Helper, Pool
from tools.sandbox.python_modules import answer_os

PRELUDE, *_parts = (GUEST / "prelude.txt").read_text(encoding="utf-8").split("# Part: ")
PARTS = dict(part.split("\n", 1) for part in _parts)
AUTHORS_FILE = "<python-input-1>"  # Monty numbers what it is fed, and the prelude comes first.
DEFINES_RUN = re.compile(
    r"^(?P<awaited>async[ \t]+)?def[ \t]+run[ \t]*\((?:\s|#.*)*+(?P<first>\*?\w+)?", re.MULTILINE
)
# Monty's `__name__` is always `__main__`, which would run an author's own trial before each call.
MAIN_GUARD = re.compile(r"""^if __name__ ?== ?["']__main__["']""", re.MULTILINE)
LIMITS = monty.ResourceLimits(max_memory=MAX_CODE_MEMORY_BYTES, max_suspensions=2**31)
CHECK_LIMITS = monty.ResourceLimits(max_feed_duration_secs=0.1)  # Someone is waiting for their save.
MAX_CHECKED_IMPORTS = 50
MODULE_ADVICE = (
    ". The sandbox has only part of the standard library, and no packages. "
    "A tool makes requests with fetch(url, params=…, json=…)."
)

Paused = monty.FunctionSnapshot | monty.NameLookupSnapshot | monty.FutureSnapshot
Resume = Callable[[], monty.SyncSnapshot]


class MontyHelper(Helper):
    """A Monty pool of one, since Monty's own pools neither shrink nor take turns fairly."""

    def __init__(self) -> None:
        self._resources = ExitStack()
        self._pool = self._resources.enter_context(
            monty.Monty(max_processes=1, max_checkouts_per_worker=None)
        )
        self.pid = self._current_pid()
        nursery.adopt(self.pid)

    def alive(self) -> bool:
        try:
            return self._current_pid() == self.pid
        except RuntimeError:
            return False

    def interrupt(self) -> None:
        with suppress(ProcessLookupError):
            os.kill(self.pid, signal.SIGKILL)

    def close(self) -> None:
        nursery.release(self.pid)
        self._resources.close()

    @contextmanager
    def session(self, limits: monty.ResourceLimits = LIMITS) -> Iterator[monty.MontySession]:
        try:
            with self._pool.checkout(limits=limits, os_policy={"sleep": "call_host"}) as session:
                yield session
        except (monty.MontyRuntimeError, monty.MontySyntaxError) as error:
            failure = _failure(error)
            self.reusable = isinstance(failure, Thrown)
            raise failure from None
        except monty.MontyError:
            raise exhausted("process") from None
        self.reusable = True

    def _current_pid(self) -> int:
        with suppress(monty.MontyError), self._pool.checkout() as session:
            if pid := session.worker_pid:
                return pid
        raise RuntimeError("Monty has no process.")


class Python(Language[MontyHelper]):
    pool = Pool(MontyHelper)

    def as_tool(self, code: str, parameters: Container[str]) -> str:
        first = [None, *(found["first"] for found in DEFINES_RUN.finditer(code))][-1]
        by_name = first is None or (first in parameters and first != "args")
        return MAIN_GUARD.sub("if False", code) + ("\n_hive_by_name = True" if by_name else "")

    def _check(self, helper: MontyHelper, code: str, parameters: Container[str]) -> None:
        """Runs the top level for a moment, or until it needs Hive. That also finds a missing module."""
        try:
            with helper.session(LIMITS | CHECK_LIMITS) as session:
                session.feed_run("pass")  # In the prelude's place.
                top_level = MAIN_GUARD.sub("if False", code)
                paused = session.feed_start(top_level, os=answer_os, print_callback=lambda *_: None)
                for _ in range(MAX_CHECKED_IMPORTS):
                    if not _asks_for_file(paused):
                        break
                    paused = paused.resume_auto()
        except Thrown as thrown:
            if thrown.name != "TimeoutError":
                raise
            helper.reusable = False
        if not DEFINES_RUN.search(code):
            raise Thrown(
                "NameError", "the code must define a function `run(args)` at its top level.", "", None
            )

    def _run(self, helper: MontyHelper, code: str, host: Host, as_script: bool) -> JSON:
        with helper.session() as session:
            driver = Driver(helper, session, host, code)
            return read_message(_run_script(driver, code) if as_script else _run_tool(driver, code, host))


def _run_script(driver: "Driver", code: str) -> str:
    driver.feed(PRELUDE)
    return driver.feed("_hive_dumps(_hive_last)", _hive_last=driver.feed(code))


def _run_tool(driver: "Driver", code: str, host: Host) -> str:
    definitions = list(DEFINES_RUN.finditer(code))
    awaited = bool(definitions and definitions[-1]["awaited"])
    # Monty has no properties, so the turn at the state cannot wait for the code's first look.
    state = host.state.open() if "runtime_params" in code else None
    given = host.given() | {"awaited": awaited, "state": state}
    given |= {"calls_text": ".text(" in code, "reads_content": ".content" in code}
    parts = [text for name, text in PARTS.items() if name == "tool" or name in code]
    driver.feed("".join([PRELUDE, *parts]), _hive_given=jsontext.dumps(given))
    driver.feed(code)
    try:
        return driver.feed("await _hive_main()")
    except monty.MontyRuntimeError as error:
        # A `finally` in the prelude would cost the traceback.
        if state is not None and isinstance(_failure(error), Thrown):
            with suppress(monty.MontyError):
                driver.feed("_hive_save_state()")
        raise


class Driver:
    """Answers whatever one session pauses for."""

    def __init__(self, helper: MontyHelper, session: monty.MontySession, host: Host, code: str) -> None:
        self._helper = helper
        self._session = session
        self._host = host
        self._source = code.encode(errors="replace")
        self._sleepers: list[tuple[float, int]] = []
        self._ready: dict[int, monty.ExternalSettledResult] = {}

    def feed(self, code: str, **inputs: Any) -> Any:
        with self._helper.computing():
            paused = self._session.feed_start(
                code, inputs=inputs, external_lookup=QUESTIONS, os=answer_os, print_callback=self._print
            )
        while not isinstance(paused, monty.MontyComplete):
            resume = self._answer(paused)
            with self._helper.computing():
                paused = resume()
        return paused.output

    def _print(self, stream: str, text: str) -> None:
        self._host.console.write("error" if stream == "stderr" else "log", text)

    def _answer(self, paused: Paused) -> Resume:
        if isinstance(paused, monty.FutureSnapshot):
            return partial(paused.resume, self._next_settled())
        if isinstance(paused, monty.NameLookupSnapshot):
            return paused.resume_auto
        match paused.function_name, paused.args:
            case "_hive_ask", [text]:
                answer = jsontext.dumps(self._host.answer(read_message(text)))
                return partial(paused.resume, {"return_value": answer})
            case "_hive_start", [text]:
                self._host.start(paused.call_id, read_message(text), len(text))
                return partial(paused.resume, {"future": ...})
            case "time.sleep", [float(seconds)]:
                self._host.call.deadline.sleep(min(seconds, MAX_CALL_SECONDS))
                return partial(paused.resume, {"return_value": None})
            case "asyncio.sleep", [float(seconds)]:
                heapq.heappush(self._sleepers, (time.monotonic() + seconds, paused.call_id))
                return partial(paused.resume, {"future": ...})
            case "os.getenv" | "os.environ", _:
                return partial(paused.resume, self._environment(*paused.args))
            case name, _ if name in QUESTIONS:
                return self._answer_at_once(paused)
        return paused.resume_auto  # Serves Hive's modules, and refuses other files and unknown names.

    def _answer_at_once(self, paused: monty.FunctionSnapshot) -> Resume:
        """These work with or without `await`, so that forgetting it puts no coroutine into a header."""
        try:
            answer = self._host.answer(QUESTIONS[paused.function_name](*paused.args, **paused.kwargs))
        except TypeError as error:
            return partial(paused.resume, {"exception": error})
        result = _settled(answer)
        start, call_id = paused.position.start, paused.call_id
        if not self._source[max(0, start - 20) : start].rstrip().endswith(b"await"):
            return partial(paused.resume, result)
        self._ready[call_id] = result
        return partial(paused.resume, {"future": ...})

    def _environment(self, name: object = None, default: object = None) -> monty.ExternalSettledResult:
        """One variable, or all. The declared secrets are the whole environment."""
        declared = self._host.permissions.secrets
        if name is not None:
            return _settled(self._host.answer(["secret", name]) if name in declared else {"value": default})
        answers = {secret: self._host.answer(["secret", secret]) for secret in declared}
        if failed := [answer for answer in answers.values() if "error" in answer]:
            return _settled(failed[0])
        return {"return_value": {secret: answer["value"] for secret, answer in answers.items()}}

    def _next_settled(self) -> dict[int, monty.ExternalSettledResult]:
        while not self._ready:
            due_in = max(0.0, self._sleepers[0][0] - time.monotonic()) if self._sleepers else None
            if due_in is None and self._host.background.idle:
                raise exhausted("events")
            if settled := self._host.background.next_settled(due_in):
                self._ready[settled[0]] = {"return_value": jsontext.dumps(settled[1])}
            while self._sleepers and self._sleepers[0][0] <= time.monotonic():
                self._ready[heapq.heappop(self._sleepers)[1]] = {"return_value": None}
        ready, self._ready = self._ready, {}
        return ready


def _settled(answer: JSONObject) -> monty.ExternalSettledResult:
    if "error" in answer:
        return {"exception": RuntimeError("{code}: {message}".format_map(answer["error"]))}
    return {"return_value": answer["value"]}


def get_secret(name: str) -> JSON:
    return ["secret", name]


def report_progress(progress: float, status: str = "") -> JSON:
    return ["progress", progress, status]


QUESTIONS: dict[str, Callable[..., JSON]] = {"get_secret": get_secret, "report_progress": report_progress}


def _asks_for_file(paused: monty.SyncSnapshot) -> TypeGuard[monty.FunctionSnapshot]:
    """As an import of a module that Monty lacks does."""
    return (
        isinstance(paused, monty.FunctionSnapshot)
        and paused.is_os_function
        and not paused.function_name.endswith(("sleep", "getenv", "environ"))
    )


def _failure(error: monty.MontyRuntimeError | monty.MontySyntaxError) -> Thrown | CallError:
    name, _, message = error.display("type-msg").partition(": ")
    if name in ("MemoryError", "RecursionError"):
        return exhausted("memory" if name == "MemoryError" else "stack")
    if name == "ModuleNotFoundError":
        message += MODULE_ADVICE
    frames = [frame for frame in error.traceback() if frame.filename == AUTHORS_FILE]
    lines = [
        f"  Line {frame.line}, in {frame.function_name or '<module>'}\n"
        f"    {(frame.source_line or '').strip()}"
        for frame in frames
    ]
    stack = "\n".join(["Traceback (most recent call last):", *lines, error.display("type-msg")])
    return Thrown(name, message, stack, frames[-1].line if frames else None)


PYTHON = Python()
