"""Letting writers take turns, across threads and processes.

A writer waits for SQLite's own lock by sleeping and trying again, so under load some starve.
Our locks wake the next writer at once. It still takes SQLite's lock, which keeps the data safe.
"""

import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dpsurvey.errors import Unavailable

if sys.platform != "win32":
    import fcntl

# Long enough to sit out the rewrite of a large file, which must not make a submission fail.
TURN_WAIT_SECONDS = 60


class Turns:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._descriptor: int | None = None
        self._next, self._current = threading.Lock(), threading.Lock()

    @contextmanager
    def take(self) -> Iterator[None]:
        # Passing through `_next` keeps a thread from taking two turns while another waits.
        _acquire(self._next)
        try:
            _acquire(self._current)
        finally:
            self._next.release()
        try:
            self._lock_folder(True)
            yield
        finally:
            try:
                self._lock_folder(False)
            finally:
                self._current.release()

    def _lock_folder(self, held: bool) -> None:
        # Lock the folder itself: a command run by root would leave a lock file as root's.
        if sys.platform != "win32":
            if self._descriptor is None:
                self._descriptor = os.open(self._folder, os.O_RDONLY)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX if held else fcntl.LOCK_UN)

    def close(self) -> None:
        with self._current:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None


def _acquire(lock: threading.Lock) -> None:
    if not lock.acquire(timeout=TURN_WAIT_SECONDS):
        raise Unavailable("the database cannot be used just now (another write is taking long)")
