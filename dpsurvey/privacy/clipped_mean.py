"""The mean of a plain number, clipped at a bound that the sparse vector technique finds.

An answer is given as its position: a whole number of steps, from 0 to `span`, above the question's
minimum. How many people answered is private.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import checks, noise
from dpsurvey.privacy.sparse_vector import SparseVector

Positions = Sequence[Mapping[int, int]]  # for each level: position -> how many gave it

# The search accepts a bound with up to this many noise scales of people above it. If it allowed
# none, it would often run far past the data, and the noise on the sums grows with the bound.
_SCALES_CLIPPED = 3
# 95% of Laplace noise lies within this many standard deviations; normal noise needs fewer.
_SPREAD_95 = math.log(20) / math.sqrt(2)


@dataclass(frozen=True)
class ClippedSum:
    """What `ClippedMean` publishes for one group of levels, measured in positions."""

    bound: int
    total: int  # the noisy sum of the clipped positions
    answered: float  # the noisy number of people who answered
    scale: float  # the scale of the noise on `total`, and on bound x answered - total


@dataclass(frozen=True)
class ClippedMean:
    """A group's noisy clipped sum and count, which are epsilon-DP for each person in the group.

    A neighbour replaces one person's answer by another number or by none. Half of epsilon finds the
    bound: the first of 1, 2, 4, ... with few people above it, or else `span`. Those counts have
    sensitivity 1, and all move the same way. The other half puts Laplace noise on two sums over
    those who answered: of the clipped position, and of the bound minus it. Their L1 sensitivity is
    2 x bound, and they add up to bound x the number who answered. All of epsilon is always charged.

    Run one for each group from `partition`, at its least allowance, and pass the results to
    `clipped_mean`. Keep `min_group` well above `most_clipped`, or most answers may be clipped.
    """

    span: int
    epsilon: Fraction

    def __post_init__(self) -> None:
        checks.whole("span", self.span)
        checks.positive("epsilon", self.epsilon)
        # Check the largest scale now, so that no refusal can depend on the bound that is found.
        noise.checked_scale(max(self.scale(self.span), self.search.query_scale))

    @cached_property
    def search(self) -> SparseVector:
        return SparseVector(1, Fraction(self.epsilon) / 2, monotone=True)

    @cached_property
    def sum_epsilon(self) -> Fraction:
        return Fraction(self.epsilon) - self.search.epsilon

    @property
    def candidates(self) -> list[int]:
        """The bounds that are tried before `span`."""
        return [1 << power for power in range((int(self.span) - 1).bit_length())]

    @cached_property
    def tolerated(self) -> int:
        """How many people the search allows above a bound, apart from its noise."""
        return math.floor(_SCALES_CLIPPED * self.search.threshold_scale)

    @property
    def most_clipped(self) -> float:
        """A limit on the people above the bound that holds 95 times in 100, whatever the data."""
        if not self.candidates:
            return 0.0
        # The 5% is split: half for low noise on the threshold, half for high noise on any query.
        scales = math.log(40) + math.log(40 * len(self.candidates))
        return self.tolerated + scales * self.search.query_scale

    def sensitivity(self, bound: int) -> int:
        """Return the L1 sensitivity of `sums` at this bound."""
        return 2 * bound

    def scale(self, bound: int) -> float:
        return noise.rounded_up(self.sensitivity(bound) / self.sum_epsilon)

    def _numbers(self, counts: Positions) -> list[tuple[int, int]]:
        if not counts:
            raise InvalidInput.at("counts", "there are no rows")
        # An error would reveal the data, so accept no answers at all, and positions out of range.
        return [(max(int(at), 0), int(people)) for level in counts for at, people in level.items()]

    def queries(self, counts: Positions) -> list[int]:
        """Return `tolerated` minus the people above each candidate. Never publish these."""
        numbers, tolerated = self._numbers(counts), self.tolerated
        return [
            tolerated - sum(people for at, people in numbers if at > bound)
            for bound in self.candidates
        ]

    def sums(self, counts: Positions, bound: int) -> list[int]:
        """Sum the clipped positions, and their distances to the bound. Never publish these."""
        numbers = self._numbers(counts)
        total = sum(min(at, bound) * people for at, people in numbers)
        return [total, bound * sum(people for _, people in numbers) - total]

    def find_bound(self, counts: Positions) -> int:
        """Choose the bound. This first step of `release` spends `search.epsilon`."""
        hit = self.search.release(self.queries(counts))
        return self.span if hit is None else self.candidates[hit]

    def noisy_sum(self, counts: Positions, bound: int) -> ClippedSum:
        """Add noise to the two sums. This second step of `release` spends `sum_epsilon`."""
        scale = self.scale(bound)
        total, rest = noise.laplace(self.sums(counts, bound), scale)
        return ClippedSum(bound, total, (total + rest) / bound, scale)

    def release(self, counts: Positions) -> ClippedSum:
        return self.noisy_sum(counts, self.find_bound(counts))


@dataclass(frozen=True)
class MeanInterval:
    """A mean with its standard error and 95% interval, measured in positions."""

    estimate: float
    se: float
    low: float
    high: float


def clipped_mean(groups: Sequence[ClippedSum]) -> MeanInterval | None:
    """Estimate the mean of all groups' clipped answers, or return None if there may be no answers.

    This reads only noisy values, so it costs no privacy. The 95% interval (Fieller's) covers the
    noise, and sampling at the largest variance that the bound allows. It is for the *clipped* mean.
    The real mean is higher by what clipping took off, so show the bounds beside it.
    """
    if not groups:
        raise InvalidInput.at("groups", "must not be empty")
    total, answered = sum(g.total for g in groups), sum(g.answered for g in groups)
    top = max(group.bound for group in groups)
    # The variance of total - m x answered is constant + linear x m + square x m**2.
    constant = sum(2 * g.scale**2 for g in groups)
    linear = answered * top - sum(4 * g.scale**2 / g.bound for g in groups)
    count_variance = sum(4 * (g.scale / g.bound) ** 2 for g in groups)
    square, spread = count_variance - answered, _SPREAD_95**2
    if answered <= 0 or answered**2 <= spread * count_variance:
        return None
    # Bring the estimate into range first, or the interval could be cut down to a single point.
    estimate = min(max(total / answered, 0.0), float(top))
    total_in_range = estimate * answered
    a = answered**2 - spread * square
    b = total_in_range * answered + spread * linear / 2
    half = math.sqrt(max(b**2 - a * (total_in_range**2 - spread * constant), 0))
    se = math.sqrt(max(constant + linear * estimate + square * estimate**2, 0)) / answered
    return MeanInterval(estimate, se, max((b - half) / a, 0.0), min((b + half) / a, float(top)))
