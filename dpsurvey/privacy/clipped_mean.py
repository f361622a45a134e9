"""The mean of a plain number, clipped at a bound that the sparse vector finds.

Neighbours: one person's answer is replaced, by another number or by none, and their level stays.
How many people answered is private. Numbers are whole positions from 0 to `span` above the
question's minimum.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import checks, noise
from dpsurvey.privacy.sparse_vector import SparseVector

Positions = Sequence[Mapping[int, int]]  # for each level: position -> people; no skips

# A bound passes with this many noise scales of people above it. At 0, a high threshold would
# often let the search run far past the data, and the noise grows with the bound.
_SCALES_CLIPPED = 3
# 95% of Laplace noise lies within this many standard deviations; the normal's needs fewer.
_SPREAD_95 = math.log(20) / math.sqrt(2)


@dataclass(frozen=True)
class ClippedSum:
    """What one group publishes, in positions."""

    bound: int
    total: int  # noisy sum of the clipped positions
    answered: float  # noisy count
    scale: float  # of the noise on `total`, and on bound x answered - total


@dataclass(frozen=True)
class ClippedMean:
    """One group's noisy clipped sum and count: epsilon-DP for each member, always charged whole.

    Half of epsilon finds the bound: the first of 1, 2, 4, ... with few people above it, or else
    `span`. A neighbour moves those counts by at most 1, all the same way. The other half goes on
    two sums over those who answered, of the clipped position and of the bound minus it. Together
    they move by at most 2 x bound, and they add up to bound x the number who answered.

    Group the levels with `partition`, run one of these for each group at its least
    `Budget.allowance(share)`, and give the results to `clipped_mean`. A group much smaller than
    `most_clipped` has most of its numbers clipped, so pass `min_group` well above that.
    """

    span: int
    epsilon: Fraction

    def __post_init__(self) -> None:
        checks.whole("span", self.span)
        checks.positive("epsilon", self.epsilon)
        # Refused now, whichever bound is found later.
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
        """How many people may be above a bound that passes, but for the noise."""
        return math.floor(_SCALES_CLIPPED * self.search.threshold_scale)

    @property
    def most_clipped(self) -> float:
        """95 times in 100, no more people than this are above the bound. Known in advance."""
        if not self.candidates:
            return 0.0
        # 2.5% for a low threshold, and 2.5% shared by the queries.
        scales = math.log(40) + math.log(40 * len(self.candidates))
        return self.tolerated + scales * self.search.query_scale

    def sensitivity(self, bound: int) -> int:
        """Of `sums`, in L1."""
        return 2 * bound

    def scale(self, bound: int) -> float:
        return noise.rounded_up(self.sensitivity(bound) / self.sum_epsilon)

    def _numbers(self, counts: Positions) -> list[tuple[int, int]]:
        if not counts:
            raise InvalidInput.at("counts", "there are no rows")
        # Nobody having answered is private, so it is no error. Nor is a position out of range.
        return [(max(int(at), 0), int(people)) for level in counts for at, people in level.items()]

    def queries(self, counts: Positions) -> list[int]:
        """For each candidate, `tolerated` minus the people above it. Not private."""
        numbers, tolerated = self._numbers(counts), self.tolerated
        return [
            tolerated - sum(people for at, people in numbers if at > bound)
            for bound in self.candidates
        ]

    def sums(self, counts: Positions, bound: int) -> list[int]:
        """Of the clipped positions, and of their distances to the bound. Not private."""
        numbers = self._numbers(counts)
        total = sum(min(at, bound) * people for at, people in numbers)
        return [total, bound * sum(people for _, people in numbers) - total]

    def find_bound(self, counts: Positions) -> int:
        """The first step of `release`, at `search.epsilon`."""
        hit = self.search.release(self.queries(counts))
        return self.span if hit is None else self.candidates[hit]

    def noisy_sum(self, counts: Positions, bound: int) -> ClippedSum:
        """The second step of `release`, at `sum_epsilon`."""
        scale = self.scale(bound)
        total, rest = noise.laplace(self.sums(counts, bound), scale)
        return ClippedSum(bound, total, (total + rest) / bound, scale)

    def release(self, counts: Positions) -> ClippedSum:
        return self.noisy_sum(counts, self.find_bound(counts))


@dataclass(frozen=True)
class MeanInterval:
    """In positions."""

    estimate: float
    se: float
    low: float
    high: float


def clipped_mean(groups: Sequence[ClippedSum]) -> MeanInterval | None:
    """The mean of all groups' clipped numbers, or None where nobody may have answered.

    Post-processing. The 95% interval (Fieller's) covers the noise, and sampling at the largest
    variance that the bound allows. It is for the *clipped* mean: the real one is higher by what
    clipping took off, which nothing here can bound, so show the bounds beside it.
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
    # An estimate that noise has pushed out of range is brought back first, to keep some width.
    estimate = min(max(total / answered, 0.0), float(top))
    total_in_range = estimate * answered
    a = answered**2 - spread * square
    b = total_in_range * answered + spread * linear / 2
    half = math.sqrt(max(b**2 - a * (total_in_range**2 - spread * constant), 0))
    se = math.sqrt(max(constant + linear * estimate + square * estimate**2, 0)) / answered
    return MeanInterval(estimate, se, max((b - half) / a, 0.0), min((b + half) / a, float(top)))
