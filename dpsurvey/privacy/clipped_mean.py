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


@dataclass(frozen=True)
class ClippedSum:
    """What `ClippedMean` publishes for one group of levels, measured in positions."""

    bound: int
    total: int  # the noisy sum of the clipped positions
    answered: float  # the noisy number of people who answered
    scale: float  # the scale of the noise on `total`, and on bound x answered - total
    most_clipped: float  # see `ClippedMean.most_clipped`


@dataclass(frozen=True)
class ClippedMean:
    """A group's noisy clipped sum and count, which are epsilon-DP for each person in the group.

    A neighbour replaces one person's answer by another number or by none. Half of epsilon finds the
    bound: the first of 1, 2, 4, ... with few people above it, or else `span`. Those counts have
    sensitivity 1, and all move the same way. The other half puts Laplace noise on two sums over
    those who answered: of the clipped position, and of the bound minus it. Their L1 sensitivity is
    2 x bound, and they add up to bound x the number who answered. All of epsilon is always charged.

    Without `searches`, the bound is `span`, nothing is clipped, and the sums get all of epsilon.
    Run one for each group from `partition`, at its least allowance.
    """

    span: int
    epsilon: Fraction
    searches: bool = True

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
        return Fraction(self.epsilon) - (self.search.epsilon if self.candidates else 0)

    @property
    def candidates(self) -> list[int]:
        """The bounds that are tried before `span`."""
        powers = (int(self.span) - 1).bit_length() if self.searches else 0
        return [1 << power for power in range(powers)]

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
        """Choose the bound. This first step of `release` spends what `sum_epsilon` leaves."""
        hit = self.search.release(self.queries(counts)) if self.candidates else None
        return self.span if hit is None else self.candidates[hit]

    def noisy_sum(self, counts: Positions, bound: int) -> ClippedSum:
        """Add noise to the two sums. This second step of `release` spends `sum_epsilon`."""
        scale = self.scale(bound)
        total, rest = noise.laplace(self.sums(counts, bound), scale)
        return ClippedSum(bound, total, (total + rest) / bound, scale, self.most_clipped)

    def release(self, counts: Positions) -> ClippedSum:
        return self.noisy_sum(counts, self.find_bound(counts))
