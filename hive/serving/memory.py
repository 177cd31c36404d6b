"""Keeps forked, many-threaded processes small and quick."""

import ctypes
import gc
import platform

M_ARENA_MAX = -8
YOUNG_OBJECTS = 20_000  # A call makes a few hundred, so the default of 700 would collect every few calls.


def prepare_to_fork() -> None:
    gc.freeze()  # A collection would touch every shared page, and so copy it.
    gc.set_threshold(YOUNG_OBJECTS)
    if platform.libc_ver()[0] == "glibc":
        libc = ctypes.CDLL(None)
        libc.mallopt(
            M_ARENA_MAX, 1
        )  # Python's threads allocate one at a time, so more arenas only hold memory.
        libc.malloc_trim(0)
