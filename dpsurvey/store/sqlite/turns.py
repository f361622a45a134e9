"""Writers take turns, across threads and processes, and waiting submissions share one turn.

A writer waits for SQLite's own lock by sleeping and trying again, so under load some starve.
Our locks wake the next writer at once. It still takes SQLite's lock, which keeps the data safe.

"""

import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from dpsurvey.errors import Unavailable
from dpsurvey.store.interface import Arrival, Receipt
from dpsurvey.store.sqlite.transaction import Transaction

if sys.platform != "win32":
    import fcntl

# Long enough to sit out the rewrite of a large file, which must not make a submission fail.
TURN_WAIT_SECONDS = 60

Write = Callable[[], AbstractContextManager[Transaction]]


class Turns:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._descriptor: int | None = None
        self._next, self._current = threading.Lock(), threading.Lock()

    @contextmanager
    def take(self) -> Iterator[None]:
        with ExitStack() as turn:
            # Passing through `_next` keeps a thread from taking two turns while another waits.
            with ExitStack() as waiting:
                _hold(self._next, waiting)
                _hold(self._current, turn)
            # Lock the folder itself: a command run by root would leave a lock file as root's.
            if sys.platform != "win32":
                if self._descriptor is None:
                    self._descriptor = os.open(self._folder, os.O_RDONLY)
                turn.callback(fcntl.flock, self._descriptor, fcntl.LOCK_UN)
                fcntl.flock(self._descriptor, fcntl.LOCK_EX)
            yield

    def close(self) -> None:
        with self._current:
            if self._descriptor is not None:
                os.close(self._descriptor)
                self._descriptor = None


def _hold(lock: threading.Lock, until_end_of: ExitStack) -> None:
    if not lock.acquire(timeout=TURN_WAIT_SECONDS):
        raise Unavailable("the database cannot be used just now (another write is taking long)")
    until_end_of.callback(lock.release)


class _Waiter:
    def __init__(self, arrivals: Sequence[Arrival]) -> None:
        self.arrivals = arrivals
        self.outcome: list[Receipt] | BaseException | None = None
        self.asleep = threading.Lock()
        self.asleep.acquire()


class GroupCommit:
    """A line of submissions. The first commits them all in its turn, with one write to disk."""

    def __init__(self) -> None:
        self._line: list[_Waiter] = []
        self._line_lock = threading.Lock()

    def submit(self, arrivals: Sequence[Arrival], write: Write) -> list[Receipt]:
        waiter = _Waiter(arrivals)
        with self._line_lock:
            self._line.append(waiter)
            is_first = len(self._line) == 1
        if not is_first:
            waiter.asleep.acquire()  # until it is committed, or has become the first
        if waiter.outcome is None:
            self._commit_line(write)
        if isinstance(waiter.outcome, list):
            return waiter.outcome
        if isinstance(waiter.outcome, Unavailable):
            raise Unavailable(*waiter.outcome.args)
        raise RuntimeError("the commit that this submission shared failed") from waiter.outcome

    def _commit_line(self, write: Write) -> None:
        group = self._line[:]
        try:
            with write() as transaction:
                group = self._line[:]
                everyone = [arrival for waiter in group for arrival in waiter.arrivals]
                receipts = iter(transaction.responses.add(everyone))
            for waiter in group:
                waiter.outcome = list(islice(receipts, len(waiter.arrivals)))
        except BaseException as error:
            for waiter in group:
                waiter.outcome = error
            raise
        finally:
            with self._line_lock:
                del self._line[: len(group)]
                successor = self._line[:1]
            for waiter in successor + group[1:]:
                waiter.asleep.release()
