"""Checking each stated sensitivity against every small data set and all its neighbours.

A data set is a multiset of people, each with a level and a record. A neighbour replaces one record.
The statistics checked are the very ones to which the mechanisms add their noise.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement, product
from typing import Any

import numpy as np

from dpsurvey.privacy.blocks import Block, GaussianBlock, KNormBlock
from dpsurvey.privacy.cells import GaussianCells, LaplaceCells, flattened
from dpsurvey.privacy.clipped_mean import ClippedMean
from dpsurvey.privacy.sparse_vector import AboveThreshold
from dpsurvey.privacy.weighted_counts import UNIT, GaussianSums, LaplaceSums, Median, MostCommon

MAX_PEOPLE = 4

_ONE = Fraction(1)
# Neither weight is a round number, so that any rounding in a statistic is exercised.
_WEIGHTS = (3 * UNIT + 7, UNIT + 12345)


def _monotone(moves: Sequence[int]) -> float:
    return math.inf if min(moves) < 0 < max(moves) else max(map(abs, moves))


def _moves(value: Any, other: Any) -> Any:
    """Subtract two statistics, which may be lists of lists."""
    if not isinstance(value, list):
        return value - other
    return [_moves(a, b) for a, b in zip(value, other, strict=True)]


def _squared_length(moves: Any) -> float:
    return float(sum(map(_squared_length, moves)) if isinstance(moves, list) else moves**2)


def _greatest_size(rows: Sequence[Sequence[Sequence[int]]]) -> float:
    """Add up, over the rows, the greatest size by which an item of the row moves."""
    return sum(max(sum(map(abs, item)) / 2 for item in row) for row in rows)


_NORMS: dict[str, Callable[[Any], float]] = {
    "greatest size": _greatest_size,
    "L1": lambda moves: sum(map(abs, moves)),
    "L2 squared": _squared_length,
    "max": lambda moves: max(map(abs, moves)),
    "max, one way": _monotone,
}


@dataclass(frozen=True)
class Sensitivity:
    """A stated sensitivity and the largest move found, at the level where their ratio is worst."""

    mechanism: str
    norm: str
    stated: int
    found: float  # infinite if queries that must move one way did not
    data_sets: int

    @property
    def passed(self) -> bool:
        return self.found <= self.stated


def check(
    mechanism: str,
    norm: str,
    stated: Sequence[int],
    shape: tuple[int, ...],
    statistic: Callable[[Any], Sequence[Any]],
    most_people: int = MAX_PEOPLE,
) -> Sensitivity:
    """Find how far `statistic` moves on counts of level x `shape`, against `stated[level]`."""
    levels, records = len(stated), range(math.prod(shape))
    values = {}
    for size in range(1, most_people + 1):
        for people in combinations_with_replacement(product(range(levels), records), size):
            counts = np.zeros((levels, len(records)), dtype=int)
            for person in people:
                counts[person] += 1
            values[people] = statistic(counts.reshape(levels, *shape).tolist())
    found = [0.0] * levels
    for people, value in values.items():
        for (at, (level, _)), record in product(enumerate(people), records):
            other = values[tuple(sorted((*people[:at], (level, record), *people[at + 1 :])))]
            found[level] = max(found[level], _NORMS[norm](_moves(value, other)))
    worst = max(range(levels), key=lambda level: found[level] / stated[level])
    return Sensitivity(mechanism, norm, stated[worst], found[worst], len(values))


def _weighted() -> Iterator[Sensitivity]:
    for name, outcomes in (("yes/no", 2), ("histogram", 3)):
        laplace = LaplaceSums(_WEIGHTS, outcomes, _ONE)
        stated = [laplace.sensitivity] * 2
        yield check(f"Laplace sums, {name}", "L1", stated, (outcomes,), laplace.statistic)
        gaussian = GaussianSums(_WEIGHTS, outcomes, _ONE)
        stated = [gaussian.squared_sensitivity] * 2
        yield check(f"Gaussian sums, {name}", "L2 squared", stated, (outcomes,), gaussian.statistic)
    common = MostCommon(_WEIGHTS, (_ONE, _ONE))
    yield check("most common answer", "max", common.sensitivities, (3,), common.statistic)
    median = Median(_WEIGHTS, (_ONE, _ONE), options=4)
    yield check("median", "max", median.sensitivities, (6,), median.statistic)


def _by_subgroup() -> Iterator[Sensitivity]:
    def cells(counts: Any) -> list[int]:
        return flattened(counts[0])

    yield check("Laplace cells", "L1", [LaplaceCells((_ONE,)).sensitivity], (3, 2), cells)
    stated = [GaussianCells((_ONE,)).squared_sensitivity]
    yield check("Gaussian cells", "L2 squared", stated, (3, 2), cells)
    for t in (Fraction(0), Fraction(1, 5), Fraction(1)):
        above = AboveThreshold(_WEIGHTS, (_ONE, _ONE), outcomes=2, value=0, threshold=t)
        name = f"subgroups above t = {float(t):g}"
        yield check(name, "max", above.sensitivities, (2, 2), above.statistic)
    sealed = replace(above, threshold=Fraction(1, 5), bar=1.5, least_size=1)
    yield check("subgroups above t, sealed", "max", sealed.sensitivities, (2, 2), sealed.statistic)


def _blocks() -> Iterator[Sensitivity]:
    """Yield blocks of two items with three outcomes, for everybody and in two subgroups."""

    def sums(block: Block, counts: Any) -> list[list[list[int]]]:
        rows = np.moveaxis(np.array(counts), 1, 0)  # row x level x first item x second item
        return [block.statistic([row.sum(axis=n).tolist() for n in (2, 1)]) for row in rows]

    for name, rows, counters in (("", 1, ()), (", by subgroup", 2, ((_WEIGHTS[0],) * 2,))):
        shape, settings = (rows, 3, 3), (_WEIGHTS, 3, 2, 1.0, rows > 1, counters)
        block, gaussian = KNormBlock(*settings), GaussianBlock(*settings)
        stated = [round(size) for size in block.sensitivities]
        yield check(f"joint{name}", "greatest size", stated, shape, partial(sums, block), 2)
        stated = [round(size) for size in gaussian.squared_sensitivities]
        yield check(
            f"joint{name}, Gaussian", "L2 squared", stated, shape, partial(sums, gaussian), 2
        )


def _mean() -> Iterator[Sensitivity]:
    mean = ClippedMean(span=5, epsilon=_ONE)
    records = (mean.span + 2,)  # each position, then a skip

    def on_positions(statistic: Callable[[Any], list[int]]) -> Callable[[Any], list[int]]:
        return lambda counts: statistic([dict(enumerate(level[:-1])) for level in counts])

    norm = "max, one way" if mean.search.monotone else "max"
    stated = [mean.search.sensitivity]
    yield check("mean, its bound", norm, stated, records, on_positions(mean.queries))
    for bound in (*mean.candidates, mean.span):
        sums = on_positions(partial(mean.sums, bound=bound))
        yield check(f"mean, its sums at {bound}", "L1", [mean.sensitivity(bound)], records, sums)


def sensitivities() -> list[Sensitivity]:
    return [*_weighted(), *_by_subgroup(), *_blocks(), *_mean()]
