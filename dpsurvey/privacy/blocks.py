"""The mechanisms of a joint release, each of which noises a block of items in one step.

A block's items have the same number of outcomes k, and the same weights W_l as in
`weighted_counts`. A neighbour replaces all of one person's answers, and so may replace all their
reports and their subgroup.

For everybody, an item's statistic is its k sums of W_l x count over all levels. By subgroup, each
subgroup is a row with a noise of its own. A person then adds W_l (k - 1) to the outcome that they
reported and -W_l to each other one, so that debiasing needs no sizes by level. A row can also have
`counters`: a person at level l adds entry l of each. Those are treated as items of two outcomes on
which everybody reports the first.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpsurvey.privacy import checks, credit, k_norm, noise
from dpsurvey.privacy.credit import ROUNDING, Floats
from dpsurvey.privacy.randomized_response import Randomizer
from dpsurvey.privacy.weighted_counts import UNIT, Counts, weighted_sums


@dataclass(frozen=True)
class Block:
    weights: tuple[int, ...]
    outcomes: int
    items: int
    scale: float
    by_rows: bool = False
    counters: tuple[tuple[int, ...], ...] = ()
    randomizers: tuple[Randomizer, ...] = ()  # each level's, if the block takes the credit

    def __post_init__(self) -> None:
        if self.by_rows and self.randomizers:
            raise ValueError("the credit does not hold for subgroups")

    @property
    def losses(self) -> Floats:
        """What the block costs each level, rounded up."""
        raise NotImplementedError

    def variance(self, outcomes: int) -> float:
        """Return the variance of the noise on one sum of an item with so many outcomes."""
        raise NotImplementedError

    @property
    def excess_kurtosis(self) -> float:
        return 0.0

    def _noise(self, outcomes: Sequence[int]) -> Sequence[Sequence[int]]:
        raise NotImplementedError

    @property
    def unit(self) -> int:
        """The amount by which an item's sum rises for each person who holds the outcome."""
        return UNIT * (self.outcomes if self.by_rows else 1)

    def statistic(self, counts: Sequence[Counts]) -> list[list[int]]:
        """Return the exact sums of one row, from counts of item x level x outcome."""
        if len(counts) != self.items:
            raise ValueError("the block was priced for another number of items")
        for table in counts:
            checks.shape(table, len(self.weights), self.outcomes)
        sums = [weighted_sums(table, self.weights) for table in counts]
        if not self.by_rows:
            return sums
        people = [[sum(level), 0] for level in counts[0]]
        sums += [weighted_sums(people, counter) for counter in self.counters]
        return [_centred(own) for own in sums]

    def release(self, counts: Sequence[Counts]) -> list[list[int]]:
        """Return one row's sums with noise added: each item's, and then each counter's."""
        exact = self.statistic(counts)
        drawn = self._noise([len(own) for own in exact])
        return [
            [value + added for value, added in zip(own, extra, strict=True)]
            for own, extra in zip(exact, drawn, strict=True)
        ]


def _centred(sums: Sequence[int]) -> list[int]:
    total = sum(sums)
    return [len(sums) * value - total for value in sums]


@dataclass(frozen=True)
class KNormBlock(Block):
    """A block with the noise of `k_norm`, which is `losses[l]`-DP in the answers at level l.

    For everybody, a replaced report moves its item by a vector of size W_l. By subgroup, a person
    who leaves a row moves each of its items by W_l (k - 1), and those of another row as much. One
    who stays moves them by W_l k, which is no more than those two together.
    """

    @property
    def dimensions(self) -> int:
        return self.items * (self.outcomes - 1) + len(self.counters)

    @property
    def sensitivities(self) -> Floats:
        """For each level, the greatest size of a move in a row, added up over the rows."""
        weights = np.array(self.weights, float)
        if not self.by_rows:
            return weights
        return np.asarray(2 * np.max([weights * (self.outcomes - 1), *self.counters], axis=0))

    @cached_property
    def losses(self) -> Floats:
        in_reports = self.sensitivities / self.scale * (1 + ROUNDING)
        if not self.randomizers:
            return in_reports
        levels = zip(in_reports.tolist(), self.randomizers, strict=True)
        return np.array([credit.loss_in_answers(c, own, self.items) for c, own in levels])

    def variance(self, outcomes: int) -> float:
        return k_norm.moment(outcomes, self.dimensions, 2) * self.scale**2

    @property
    def excess_kurtosis(self) -> float:
        second, fourth = (k_norm.moment(self.outcomes, self.dimensions, n) for n in (2, 4))
        return fourth / second**2 - 3

    def _noise(self, outcomes: Sequence[int]) -> Sequence[Sequence[int]]:
        return k_norm.draw(outcomes, self.scale)


@dataclass(frozen=True)
class GaussianBlock(Block):
    """A block with Gaussian noise on every sum, which is `losses[l]`-zCDP at level l.

    A replaced report moves two of its item's sums by W_l, or by W_l k in a subgroup's row. Leaving
    one row for another moves an item by a squared length of 2 W_l**2 k (k - 1), and a counter by
    four times the square of the person's entry.
    """

    @property
    def squared_sensitivities(self) -> Floats:
        squares, k = 2 * self.items * np.array(self.weights, float) ** 2, self.outcomes
        if not self.by_rows:
            return np.asarray(squares)
        counted = sum(4 * np.array(counter, float) ** 2 for counter in self.counters)
        return np.asarray(np.maximum(squares * k**2, squares * k * (k - 1) + counted))

    @cached_property
    def losses(self) -> Floats:
        return self.squared_sensitivities / (2 * self.scale**2) * (1 + ROUNDING)

    def variance(self, outcomes: int) -> float:
        # An item's noises do not add up to 0, so estimates subtract their mean.
        return self.scale**2 * (outcomes - 1) / outcomes

    def _noise(self, outcomes: Sequence[int]) -> Sequence[Sequence[int]]:
        drawn = iter(noise.gaussian([0] * sum(outcomes), self.scale))
        return [[next(drawn) for _ in range(k)] for k in outcomes]
