"""Keeping a worker's memory near what it is using, and its pauses for garbage short."""

import ctypes
import gc
import platform
import time
from collections.abc import Iterator
from contextlib import contextmanager

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None
_M_ARENA_MAX = -8
_LONG_SECONDS = 0.25


def settle() -> None:
    """Call this once the app is loaded, and before it takes requests."""
    gc.freeze()  # Otherwise each full collection goes through all the modules, and stops everybody.
    if _GLIBC:  # Each thread would keep for itself the memory that it has freed.
        _GLIBC.mallopt(_M_ARENA_MAX, 1)


@contextmanager
def tidying_after_long_work() -> Iterator[None]:
    started = time.thread_time()
    yield
    if time.thread_time() - started > _LONG_SECONDS:
        gc.collect()
        if _GLIBC:
            _GLIBC.malloc_trim(0)
