"""A JavaScript helper: one call at a time, each in a fresh QuickJS context.

It speaks JSON lines with Hive. The first byte of a line that it sends is added here, out of the
code's reach: `?` asks something, `=` ends the call, and `!` ends the call and the helper.
"""

import os
import resource
import sys
import time
from contextlib import suppress
from typing import BinaryIO

import _quickjs

STACK_BYTES = 4 * 2**20  # Half of the process's stack, so that QuickJS notices an overflow first.
# A helper that has grown past this is replaced, because freed memory seldom returns to the system.
RETIRE_BYTES = 48 * 2**20
RSS_UNIT = 1 if sys.platform == "darwin" else 1024
NEVER_SETTLED = '{"exhausted":"events"}'
OUT_OF_MEMORY = '{"exhausted":"memory"}'


class Engine:
    def __init__(self, memory_limit: int) -> None:
        os.environ["TZ"] = "UTC"
        time.tzset()
        self.memory_limit = memory_limit
        self.modules: dict[str, bytes] = {}
        compiler = _quickjs.Context()
        for entry in os.scandir(os.path.join(os.path.dirname(__file__), "js")):
            with open(entry, encoding="utf-8") as source:
                self.modules[entry.name.removesuffix(".js")] = compiler.compile(source.read(), entry.name)

    def serve(self, descriptor: int) -> None:
        with open(descriptor, "rb") as reader, open(descriptor, "wb", closefd=False) as writer:
            self._confine()
            while self._run_call(reader, writer):
                pass

    def _confine(self) -> None:
        """No new file, socket or process, and a ceiling on memory that QuickJS does not count."""
        for limit in (
            resource.RLIMIT_NOFILE,
            resource.RLIMIT_NPROC,
            resource.RLIMIT_FSIZE,
            resource.RLIMIT_CORE,
        ):
            resource.setrlimit(limit, (0, 0))
        with suppress(ValueError):  # macOS has no such limit.
            resource.setrlimit(resource.RLIMIT_AS, (3 * self.memory_limit,) * 2)

    def _run_call(self, reader: BinaryIO, writer: BinaryIO) -> bool:
        outcomes: list[str] = []

        def send(mark: bytes, text: str) -> None:
            writer.write(mark + text.encode().replace(b"\n", b" ") + b"\n")
            writer.flush()

        def exchange(question: str) -> str:
            send(b"?", question)
            return reader.readline().decode()

        # All of this is ready before the call arrives.
        context = _quickjs.Context()
        context.set_memory_limit(self.memory_limit)
        context.set_max_stack_size(STACK_BYTES)
        context.add_callable("exchange", exchange)
        context.add_callable("finish", outcomes.append)
        context.add_callable("load", lambda name: context.eval_bytecode(self.modules[name]))
        step = context.eval_bytecode(self.modules["runtime"])

        if not (job := reader.readline()):
            return False
        try:
            step(job.decode())
            while not outcomes:
                if not context.execute_pending_job():
                    step()
        except (_quickjs.JSException, MemoryError):  # The runtime catches all that it has room to catch.
            outcomes.append(OUT_OF_MEMORY)
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT
        if outcomes[0] == NEVER_SETTLED and peak > self.memory_limit * 0.75:
            outcomes[0] = OUT_OF_MEMORY  # QuickJS drops a promise's next step when it has no room for it.
        reusable = peak < RETIRE_BYTES
        send(b"=" if reusable else b"!", outcomes[0])
        context = None  # Breaks the cycle through `load`, so that the context is freed at once.
        return reusable
