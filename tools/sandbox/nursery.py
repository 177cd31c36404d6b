"""Hive's end of the nursery, the process in guest/__main__.py."""

import socket
import subprocess
import sys
import threading
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from tools.limits import MAX_CODE_MEMORY_BYTES

GUEST = Path(__file__).with_name("guest")


class Nursery:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None

    def fork(self, channel: socket.socket) -> int:
        """Start a JavaScript helper that speaks on `channel`, and return its process id."""
        return self._ask("fork", 0, [channel.fileno()])

    def adopt(self, pid: int) -> None:
        """Have a process that was started elsewhere killed when this one ends, however it ends."""
        self._ask("adopt", pid, [])

    def release(self, pid: int) -> None:
        """Kill a forked helper, or forget an adopted one."""
        with suppress(OSError):
            self._ask("release", pid, [])

    def _ask(self, verb: str, pid: int, descriptors: list[int]) -> int:
        with self._lock:
            if self._process is None or self._process.poll() is not None:
                self._start()
            socket.send_fds(self._control, [f"{verb} {pid}".encode()], descriptors)
            if not (answer := self._control.recv(32)):
                raise ConnectionError("The sandbox's nursery has stopped.")
            return int(answer)

    def _start(self) -> None:
        engine = find_spec("_quickjs")
        libraries = Path(engine.origin).parent if engine and engine.origin else GUEST
        self._control, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", GUEST, libraries, str(MAX_CODE_MEMORY_BYTES)],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={},
            )


nursery = Nursery()
