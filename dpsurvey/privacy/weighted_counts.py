"""Central mechanisms on debiased counts of reports.

Neighbours: one person's report is replaced and their level stays, so the number of people at
each level is public. A report at level l counts w_l = 1 / (p_l - q_l) times, which undoes the
randomization before levels are added up. The mechanisms work on W_l = round(2**16 w_l), so
that sensitivities and noise are exact.

Every mechanism refuses bad parameters with InvalidInput when it is built, before any charge.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import checks, noise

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


def chance_weight(weight: int, outcomes: int) -> Fraction:
    """W_l x q_l, which debiasing takes off each outcome for each person.

    As p + (k - 1) q = 1, w q is (w - 1) / k; for a plain question it is 0.
    """
    return Fraction(weight - UNIT, outcomes)


@dataclass(frozen=True)
class _Sums:
    """The weighted sums of one group of levels. With two outcomes only the first gets noise."""

    weights: tuple[int, ...]
    outcomes: int

    def __post_init__(self) -> None:
        checks.whole("weights", *self.weights)
        checks.whole("outcomes", self.outcomes, least=2)

    @property
    def _sums_moved(self) -> int:
        return 1 if self.outcomes == 2 else 2

    def statistic(self, counts: Counts) -> list[int]:
        """What the noise is added to. Not private."""
        checks.table(counts, len(self.weights), self.outcomes)
        sums = weighted_sums(counts, self.weights)
        return sums[:1] if self.outcomes == 2 else sums

    def _for_each_outcome(self, noisy: list[int], counts: Counts) -> list[float]:
        if self.outcomes == 2:
            # The total follows from the level counts alone.
            noisy = [noisy[0], sum(weighted_sums(counts, self.weights)) - noisy[0]]
        return [value / UNIT for value in noisy]


@dataclass(frozen=True)
class LaplaceSums(_Sums):
    """The weighted sums of one group of levels, with Laplace noise: epsilon-DP for each member.

    With two outcomes only the first sum is released, and a neighbour moves it by at most max W.
    With more, a neighbour lowers one sum and raises another: 2 max W in L1.
    """

    epsilon: Fraction

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("epsilon", self.epsilon)
        noise.checked_scale(self.scale)

    @property
    def sensitivity(self) -> int:
        return self._sums_moved * max(self.weights)

    @cached_property
    def scale(self) -> float:
        return noise.rounded_up(self.sensitivity / Fraction(self.epsilon))

    @property
    def variance(self) -> float:
        """Of the noise on each sum that `release` gives."""
        return 2 * (self.scale / UNIT) ** 2

    def release(self, counts: Counts) -> list[float]:
        """One noisy sum of w_l x count for each outcome."""
        return self._for_each_outcome(noise.laplace(self.statistic(counts), self.scale), counts)


@dataclass(frozen=True)
class GaussianSums(_Sums):
    """The weighted sums of one group of levels, with Gaussian noise: rho-zCDP for each member.

    A neighbour moves the one sum of two outcomes by max W, or two sums by max W each: in L2,
    sqrt(2) max W. `rho` is the least `Budget.rho_allowance(share)` in the group, and each of its
    levels is charged `Budget.rho_cost(rho)`. The noise is not heavy-tailed.
    """

    rho: Fraction

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("rho", self.rho)
        noise.checked_scale(self.scale)

    @property
    def squared_sensitivity(self) -> int:
        """In L2; squared, so that it is exact."""
        return self._sums_moved * max(self.weights) ** 2

    @cached_property
    def scale(self) -> float:
        return noise.root_rounded_up(self.squared_sensitivity / (2 * Fraction(self.rho)))

    @property
    def variance(self) -> float:
        """Of the noise on each sum that `release` gives."""
        return (self.scale / UNIT) ** 2

    def release(self, counts: Counts) -> list[float]:
        """One noisy sum of w_l x count for each outcome."""
        return self._for_each_outcome(noise.gaussian(self.statistic(counts), self.scale), counts)


@dataclass(frozen=True)
class SharedScale:
    """The exponential mechanism on scores that a person at level l moves by at most W_l.

    One scale serves everybody: the largest that any level needs. Leave out levels with nobody in
    them. Allowances and costs are those of `Concentration.BOUNDED_RANGE`.
    """

    weights: tuple[int, ...]
    allowances: tuple[Fraction, ...]

    def __post_init__(self) -> None:
        checks.whole("weights", *self.weights)
        checks.positive("epsilon", *self.allowances)
        checks.one_for_each_level("epsilon", self.allowances, len(self.weights))
        noise.checked_scale(self.scale)

    @property
    def sensitivities(self) -> tuple[int, ...]:
        """For each level, the most that one of its people moves any score."""
        return self.weights

    @property
    def _exact_scale(self) -> Fraction:
        pairs = zip(self.sensitivities, self.allowances, strict=True)
        return max(2 * moved / Fraction(allowance) for moved, allowance in pairs)

    @cached_property
    def scale(self) -> float:
        return noise.rounded_up(self._exact_scale)

    @property
    def epsilons(self) -> list[Fraction]:
        """What each level is charged."""
        scale = self._exact_scale
        return [2 * moved / scale for moved in self.sensitivities]


@dataclass(frozen=True)
class MostCommon(SharedScale):
    """The exponential mechanism on weighted sums: `epsilons[l]`-DP for a person at level l.

    Such a person moves each score by at most W_l. The rest of the debiasing is the same for every
    outcome, so it is left out.
    """

    def statistic(self, counts: Counts) -> list[int]:
        """Each outcome's score. Not private."""
        checks.table(counts, len(self.weights))
        return weighted_sums(counts, self.weights)

    def release(self, counts: Counts) -> int:
        return noise.exponential(self.statistic(counts), self.scale)


@dataclass(frozen=True)
class Median(SharedScale):
    """The median of a scale by the exponential mechanism: `epsilons[l]`-DP at level l.

    The first `options` outcomes are the scale, in order; any after them (skipped, not asked) are
    on neither side. An option scores minus the larger of the debiased counts below and above it,
    which is highest at the median of those who answered and needs no count of them. A neighbour
    moves each of the two counts, and so the score, by at most W_l.
    """

    options: int

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("options", self.options, least=2)

    def statistic(self, counts: Counts) -> list[int]:
        """Each option's score. Not private."""
        checks.table(counts, len(self.weights))
        outcomes = len(counts[0])
        if outcomes < self.options:
            raise InvalidInput.at("counts", "must have one count for each option")
        # This follows from the level counts alone, so its rounding moves no sensitivity.
        by_chance = sum(
            chance_weight(weight, outcomes) * int(sum(row))
            for weight, row in zip(self.weights, counts, strict=True)
        )
        sums = weighted_sums(counts, self.weights)[: self.options]
        debiased = [value - round(by_chance) for value in sums]
        return [-max(sum(debiased[:at]), sum(debiased[at + 1 :])) for at in range(self.options)]

    def release(self, counts: Counts) -> int:
        """The number of an option, from counts of level x outcome (all outcomes)."""
        return noise.exponential(self.statistic(counts), self.scale)
