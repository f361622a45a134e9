"""Running simulated surveys until enough intervals have been shown, and finding the worst case."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from functools import partial
from itertools import chain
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
    only: Collection[str] = (),
    seed: int = 0,
) -> dict[str, Count]:
    """Run a trial until each of its intervals, or `only` some, has been shown `wanted` times.

    An interval is given up after `patience` times that many attempts.
    """
    rng = np.random.default_rng([seed, zlib.crc32(repr(case).encode())])
    counts, done = defaultdict[str, Count](Count), set[str]()
    for name, held in trial(case, rng):
        if only and (name in done or name not in only):
            continue
        own = counts[name]
        own.made, own.shown = own.made + 1, own.shown + (held is not None)
        own.held += bool(held)
        if own.shown >= wanted or own.made >= patience * wanted:
            done.add(name)
            if len(done) == len(only or counts):
                break
    return dict(counts)


@dataclass(frozen=True)
class Kind:
    """A trial, the cases on which it is run, and how many intervals are wanted of each.

    The `ordinary` cases have plenty of people, so their intervals should not hold too often either.
    """

    trial: Trial
    cases: Sequence[Case]
    wanted: int
    patience: int = 10
    ordinary: Sequence[Case] = ()


@dataclass(frozen=True)
class Result:
    name: str
    cases: int
    median: float
    lowest: float
    worst: Case
    rare: Count  # the cases that showed too few intervals to be judged alone, added up
    ordinary: list[float]  # the coverage in each ordinary case


def results(kind: Kind, pool: Executor) -> Iterator[Result]:
    run = partial(measure, kind.trial, patience=kind.patience)
    found = pool.map(partial(run, wanted=kind.wanted), kind.cases)
    by_name = defaultdict[str, dict[Case, Count]](dict)
    for case, counts in zip(kind.cases, found, strict=True):
        for name, count in counts.items():
            by_name[name][case] = count
    rates = {
        name: {case: own.rate for case, own in of_name.items() if 4 * own.shown >= kind.wanted}
        for name, of_name in by_name.items()
    }
    lowest = {name: sorted(own, key=own.__getitem__)[:_RERUN] for name, own in rates.items()}
    # A case is run again only once, for all the intervals among whose lowest it is.
    again = {case: {n for n in lowest if case in lowest[n]} for case in chain(*lowest.values())}
    again |= dict.fromkeys(kind.ordinary, ())
    longer = partial(run, wanted=_LONGER * kind.wanted, seed=1)
    started = {case: pool.submit(longer, case, only=names) for case, names in again.items()}
    afresh = {case: own.result() for case, own in started.items()}
    for name, of_name in by_name.items():
        exact = {case: counts[name].rate for case, counts in afresh.items() if name in counts}
        ordinary = {case: exact[case] for case in kind.ordinary if case in exact}
        rare = [own for case, own in of_name.items() if case not in rates[name]]
        total = Count(*(sum(getattr(own, n) for own in rare) for n in ("made", "shown", "held")))
        every, worst = [*(rates[name] | ordinary).values()], min(exact, key=exact.__getitem__)
        median = float(np.median(every))
        yield Result(name, len(every), median, exact[worst], worst, total, [*ordinary.values()])
