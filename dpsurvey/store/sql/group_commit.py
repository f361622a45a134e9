"""Submissions that wait at the same time share one transaction, and so one write to disk."""

import threading
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from itertools import islice

from dpsurvey.errors import Unavailable
from dpsurvey.store.interface import Arrival, Receipt
from dpsurvey.store.sql.transaction import Transaction

Write = Callable[[], AbstractContextManager[Transaction]]


class _Waiter:
    def __init__(self, arrivals: Sequence[Arrival]) -> None:
        self.arrivals = arrivals
        self.outcome: list[Receipt] | BaseException | None = None
        self.asleep = threading.Lock()
        self.asleep.acquire()


class GroupCommit:
    """A line of submissions. The first in it commits all that have joined by its turn."""

    def __init__(self, write: Write) -> None:
        self._write = write
        self._line: list[_Waiter] = []
        self._line_lock = threading.Lock()

    def submit(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        waiter = _Waiter(arrivals)
        with self._line_lock:
            self._line.append(waiter)
            is_first = len(self._line) == 1
        if not is_first:
            waiter.asleep.acquire()  # until it is committed, or has become the first
        if waiter.outcome is None:
            self._commit_line()
        if isinstance(waiter.outcome, list):
            return waiter.outcome
        if isinstance(waiter.outcome, Unavailable):
            raise Unavailable(*waiter.outcome.args)
        raise RuntimeError("the commit that this submission shared failed") from waiter.outcome

    def _commit_line(self) -> None:
        group = self._line[:]
        try:
            with self._write() as transaction:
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
