"""Counts of reports and the design that made them, from which every estimator starts.

Throughout this package, z = (1[report = v] - floor) x weight is a person's debiased report of
outcome v. Its expected value is 1 if they hold v (it is their true outcome), and 0 if they do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.privacy.randomized_response import keep_rate, other_rate

Floats = NDArray[np.float64]

Z95 = 1.959963984540054


@dataclass(frozen=True)
class Estimate:
    """A number with its standard error and its 95% interval."""

    estimate: float
    se: float
    low: float
    high: float


@lru_cache(maxsize=64)
def _rates(epsilons: tuple[float | None, ...], outcomes: int) -> Floats:
    """Return p and q at each epsilon. Every subgroup of every question asks for the same few."""
    p = [1.0 if e is None else keep_rate(e, outcomes) for e in epsilons]
    q = [0.0 if e is None else other_rate(e, outcomes) for e in epsilons]
    return np.array([p, q])


@dataclass(frozen=True)
class Design:
    """How reports come about at each level: P(report v) = floor[l, v] + slope[l] x share of v."""

    floor: Floats
    slope: Floats

    @classmethod
    def of_epsilons(cls, epsilons: Sequence[float | None], outcomes: int) -> "Design":
        """Describe randomized response at each epsilon. None stands for a plain question."""
        p, q = _rates(tuple(epsilons), outcomes)
        return cls(np.repeat(q[:, None], outcomes, axis=1), p - q)

    @property
    def weight(self) -> Floats:
        """How much one report counts at each level once it is debiased, also written w."""
        return 1 / self.slope

    @property
    def outcomes(self) -> int:
        return int(self.floor.shape[1])

    def square_terms(self) -> tuple[Floats, Floats]:
        """Return A and B, level x outcome, such that the mean of z**2 is A + B x the true share."""
        w = self.weight[:, None]
        return self.floor * (1 - self.floor) * w**2, (1 - 2 * self.floor) * w

    def select(self, levels: ArrayLike) -> "Design":
        chosen = np.asarray(levels)
        return Design(self.floor[chosen], self.slope[chosen])


@dataclass(frozen=True)
class Tally:
    """Counts of reports, level x outcome, with the design that made them."""

    counts: Floats
    design: Design

    @classmethod
    def of_epsilons(cls, counts: ArrayLike, epsilons: Sequence[float | None]) -> "Tally":
        table = np.asarray(counts, dtype=float)
        return cls(table, Design.of_epsilons(epsilons, table.shape[1]))

    @property
    def sizes(self) -> Floats:
        return np.asarray(self.counts.sum(axis=1))

    @property
    def people(self) -> int:
        return round(float(self.counts.sum()))

    def select(self, levels: ArrayLike) -> "Tally":
        """Return the tally of only these levels, which are given by number or as a mask."""
        return Tally(self.counts[np.asarray(levels)], self.design.select(levels))
