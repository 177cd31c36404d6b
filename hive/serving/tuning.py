"""Keeps forked, many-threaded processes small and quick."""

import ctypes
import gc
import os
import platform
import sys
from contextlib import suppress

M_ARENA_MAX = -8
YOUNG_OBJECTS = 20_000  # A call makes a few hundred, so the default of 700 would collect every few calls.


def prepare_to_fork() -> None:
    gc.freeze()  # A collection would touch every shared page, and so copy it.
    gc.set_threshold(YOUNG_OBJECTS)
    if sys.platform == "linux":
        # A woken thread then lets the running one go on, and does not cut in only to wait for the GIL.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        # Python's threads allocate one at a time, so more arenas only hold memory.
        libc.mallopt(M_ARENA_MAX, 1)
        libc.malloc_trim(0)
