"""Running simulated surveys until enough intervals have been shown, and finding the worst case."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from benchmarks.intervals.people import Case

# A trial yields, without end, an interval's name and whether it held, or None if it was not shown.
Outcome = tuple[str, bool | None]
Trial = Callable[[Case, np.random.Generator], Iterator[Outcome]]

# The lowest of many noisy figures is mostly noise, so the lowest cases are run afresh for longer.
_RERUN, _LONGER = 4, 15


def holds(interval: Any, truth: float) -> bool | None:
    if interval is None or interval.estimate is None:
        return None
    return bool(interval.low - 1e-9 <= truth <= interval.high + 1e-9)


@dataclass
class Count:
    made: int = 0
    shown: int = 0
    held: int = 0

    @property
    def rate(self) -> float:
        return self.held / self.shown


def measure(
    trial: Trial,
    case: Case,
    wanted: int,
    patience: int = 10,
    only: str | None = None,
    seed: int = 0,
) -> dict[str, Count]:
    """Run a trial until each of its intervals, or `only` one, has been shown `wanted` times.

    An interval is given up after `patience` times that many attempts.
    """
    rng = np.random.default_rng([seed, zlib.crc32(repr(case).encode())])
    counts, done = defaultdict[str, Count](Count), set[str]()
    for name, held in trial(case, rng):
        own = counts[name]
        own.made, own.shown = own.made + 1, own.shown + (held is not None)
        own.held += bool(held)
        if own.shown >= wanted or own.made >= patience * wanted:
            done.add(name)
            if name == only or (only is None and len(done) == len(counts)):
                break
    return dict(counts)


@dataclass(frozen=True)
class Kind:
    """A trial, the cases on which it is run, and how many intervals are wanted of each."""

    trial: Trial
    cases: Sequence[Case]
    wanted: int
    patience: int = 10


@dataclass(frozen=True)
class Result:
    name: str
    cases: int
    median: float
    lowest: float
    worst: Case
    rare: Count  # the cases that showed too few intervals to be judged alone, added up


def results(kind: Kind, pool: Executor) -> Iterator[Result]:
    run = partial(measure, kind.trial, patience=kind.patience)
    found = pool.map(partial(run, wanted=kind.wanted), kind.cases)
    by_name = defaultdict[str, dict[Case, Count]](dict)
    for case, counts in zip(kind.cases, found, strict=True):
        for name, count in counts.items():
            by_name[name][case] = count
    for name, of_name in by_name.items():
        rates = {case: own.rate for case, own in of_name.items() if 4 * own.shown >= kind.wanted}
        lowest = sorted(rates, key=rates.__getitem__)[:_RERUN]
        again = partial(run, wanted=_LONGER * kind.wanted, only=name, seed=1)
        afresh = [counts[name].rate for counts in pool.map(again, lowest)]
        rare = [own for case, own in of_name.items() if case not in rates]
        total = Count(*(sum(getattr(own, n) for own in rare) for n in ("made", "shown", "held")))
        median = float(np.median(list(rates.values())))
        yield Result(name, len(rates), median, min(afresh), lowest[int(np.argmin(afresh))], total)
