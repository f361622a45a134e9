"""Letting writers take turns, across threads and processes.

A writer waits for SQLite's own lock by sleeping for up to 100 ms and trying again, so under load
some starve. Ours tries every millisecond. It still takes SQLite's lock, which keeps the data safe.
"""

import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dpsurvey.errors import Unavailable

if sys.platform != "win32":
    import fcntl

_HELD = "the database cannot be used just now (another write is taking long)"


class Turns:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._descriptor: int | None = None
        self._next, self._current = threading.Lock(), threading.Lock()

    @contextmanager
    def take(self, deadline: float) -> Iterator[None]:
        # Passing through `_next` keeps a thread from taking two turns while another waits.
        _acquire(self._next, deadline)
        try:
            _acquire(self._current, deadline)
        finally:
            self._next.release()
        try:
            with self._folder_locked(deadline):
                yield
        finally:
            self._current.release()

    @contextmanager
    def _folder_locked(self, deadline: float) -> Iterator[None]:
        # Lock the folder itself: a command run by root would leave a lock file as root's.
        if sys.platform == "win32":
            yield
            return
        if self._descriptor is None:
            self._descriptor = os.open(self._folder, os.O_RDONLY)
        started = time.monotonic()
        while True:  # A blocking flock could not be given up.
            try:
                fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                break
            except BlockingIOError:
                if (now := time.monotonic()) > deadline:
                    raise Unavailable(_HELD) from None
                time.sleep(0.001 if now - started < 1 else 0.02)
        try:
            yield
        finally:
            fcntl.flock(self._descriptor, fcntl.LOCK_UN)

    def close(self) -> None:
        with self._current:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None


def _acquire(lock: threading.Lock, deadline: float) -> None:
    if not lock.acquire(timeout=max(deadline - time.monotonic(), 0)):
        raise Unavailable(_HELD)
