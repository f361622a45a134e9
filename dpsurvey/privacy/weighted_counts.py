"""Central mechanisms on debiased counts of reports.

Neighbours: one person's report is replaced and their level stays, so the number of people at
each level is public. A report at level l counts w_l = 1 / (p_l - q_l) times, which undoes the
randomization before levels are added up. The mechanisms work on W_l = round(2**16 w_l), so
that sensitivities and noise are exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from dpsurvey.privacy import noise

UNIT = 1 << 16

Counts = Sequence[Sequence[int]]  # level x outcome


def integer_weight(weight: float) -> int:
    return round(UNIT * weight)


def weighted_sums(counts: Counts, weights: Sequence[int]) -> list[int]:
    """For each outcome, the sum over levels of W_l x count."""
    return [
        sum(weight * int(count) for weight, count in zip(weights, column, strict=True))
        for column in zip(*counts, strict=True)
    ]


@dataclass(frozen=True)
class LaplaceSums:
    """The weighted sums of one group of levels, with Laplace noise: epsilon-DP for each member.

    With two outcomes only the first sum is released, and a neighbour moves it by at most max W.
    With more, a neighbour lowers one sum and raises another: 2 max W in L1.
    """

    weights: tuple[int, ...]
    outcomes: int
    epsilon: Fraction

    @property
    def sensitivity(self) -> int:
        return (1 if self.outcomes == 2 else 2) * max(self.weights)

    @property
    def scale(self) -> float:
        return noise.rounded_up(self.sensitivity / self.epsilon)

    @property
    def variance(self) -> float:
        """Of the noise on each sum that `release` gives."""
        return 2 * (self.scale / UNIT) ** 2

    def release(self, counts: Counts) -> list[float]:
        """One noisy sum of w_l x count for each outcome."""
        sums = weighted_sums(counts, self.weights)
        if self.outcomes > 2:
            return [value / UNIT for value in noise.laplace(sums, self.scale)]
        (first,) = noise.laplace(sums[:1], self.scale)
        # The total follows from the level counts alone.
        return [first / UNIT, (sum(sums) - first) / UNIT]


@dataclass(frozen=True)
class MostCommon:
    """The exponential mechanism on weighted sums: `epsilons[l]`-DP for a person at level l.

    Such a person moves each score by at most W_l. One scale serves everybody: the largest that
    any level needs. The rest of the debiasing is the same for every outcome, so it is left out.
    """

    weights: tuple[int, ...]
    allowances: tuple[Fraction, ...]

    @property
    def _exact_scale(self) -> Fraction:
        return max(2 * w / a for w, a in zip(self.weights, self.allowances, strict=True))

    @property
    def scale(self) -> float:
        return noise.rounded_up(self._exact_scale)

    @property
    def epsilons(self) -> list[Fraction]:
        scale = self._exact_scale
        return [2 * weight / scale for weight in self.weights]

    def release(self, counts: Counts) -> int:
        return noise.exponential(weighted_sums(counts, self.weights), self.scale)
