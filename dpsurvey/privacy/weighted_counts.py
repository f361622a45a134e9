"""Mechanisms that publish shares, the most common answer or the median, from counts of reports.

A report at level l counts w_l = 1 / (p_l - q_l) times, with p and q as in `randomized_response`.
That undoes the randomization before levels are added up. The mechanisms use the whole numbers W_l =
round(UNIT x w_l) as their `weights`, so that sensitivities and noise are exact.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import checks, credit, noise
from dpsurvey.privacy.randomized_response import Randomizer

UNIT = 1 << 16

Counts = Sequence[Sequence[int]]  # level x outcome


def integer_weight(weight: float) -> int:
    return round(UNIT * weight)


def weighted_sums(counts: Counts, weights: Sequence[int]) -> list[int]:
    """Return, for each outcome, the sum over levels of W_l x count."""
    return [
        sum(weight * int(count) for weight, count in zip(weights, column, strict=True))
        for column in zip(*counts, strict=True)
    ]


def chance_weight(weight: int, outcomes: int) -> Fraction:
    """Return W_l x q_l, which debiasing subtracts from each outcome's sum for each person.

    With k outcomes p + (k - 1) q = 1, so w q = (w - 1) / k. For a plain question it is 0.
    """
    return Fraction(weight - UNIT, outcomes)


@dataclass(frozen=True)
class _Sums:
    """The weighted sums of one group of levels. Of two outcomes, only the first gets noise."""

    weights: tuple[int, ...]
    outcomes: int

    def __post_init__(self) -> None:
        checks.whole("weights", *self.weights)
        checks.whole("outcomes", self.outcomes, least=2)

    @property
    def _sums_moved(self) -> int:
        return 1 if self.outcomes == 2 else 2

    def statistic(self, counts: Counts) -> list[int]:
        """Return the exact sums, to which the noise is added. Never publish them."""
        checks.table(counts, len(self.weights), self.outcomes)
        sums = weighted_sums(counts, self.weights)
        return sums[:1] if self.outcomes == 2 else sums

    def _for_each_outcome(self, noisy: list[int], counts: Counts) -> list[float]:
        if self.outcomes == 2:
            # The total is public, because it depends only on how many people are at each level.
            noisy = [noisy[0], sum(weighted_sums(counts, self.weights)) - noisy[0]]
        return [value / UNIT for value in noisy]


@dataclass(frozen=True)
class LaplaceSums(_Sums):
    """A group's weighted sums with Laplace noise, which are epsilon-DP for each person in it.

    A neighbour replaces one person's report, which lowers one sum and raises another by at most the
    largest W. So the L1 sensitivity is 2 max W, or max W for the single sum of two outcomes.

    Given each level's randomizer, it takes the `credit`: epsilon then bounds the loss in the true
    answers, and not in the reports.
    """

    epsilon: Fraction
    randomizers: tuple[Randomizer, ...] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("epsilon", self.epsilon)
        noise.checked_scale(self.scale)

    @property
    def sensitivity(self) -> int:
        return self._sums_moved * max(self.weights)

    @cached_property
    def scale(self) -> float:
        if not self.randomizers:
            return noise.rounded_up(self.sensitivity / Fraction(self.epsilon))
        allowed = (credit.epsilon_in_reports(float(self.epsilon), r, 1) for r in self.randomizers)
        levels = zip(self.weights, allowed, strict=True)
        return noise.rounded_up(max(self._sums_moved * w / Fraction(c) for w, c in levels))

    @property
    def variance(self) -> float:
        """The variance of the noise on each sum that `release` returns."""
        return 2 * (self.scale / UNIT) ** 2

    def release(self, counts: Counts) -> list[float]:
        """Return a noisy sum of w_l x count for each outcome."""
        return self._for_each_outcome(noise.laplace(self.statistic(counts), self.scale), counts)


@dataclass(frozen=True)
class GaussianSums(_Sums):
    """A group's weighted sums with Gaussian noise, which are rho-zCDP for each person in it.

    A neighbour replaces one person's report, which moves two sums by at most the largest W. So the
    L2 sensitivity is sqrt(2) max W, or max W for the single sum of two outcomes. `rho` is the
    group's least `Budget.rho_allowance(share)`, and each level is charged `Budget.rho_cost(rho)`.
    """

    rho: Fraction

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.positive("rho", self.rho)
        noise.checked_scale(self.scale)

    @property
    def squared_sensitivity(self) -> int:
        """The square of the L2 sensitivity, which unlike the root is a whole number."""
        return self._sums_moved * max(self.weights) ** 2

    @cached_property
    def scale(self) -> float:
        return noise.root_rounded_up(self.squared_sensitivity / (2 * Fraction(self.rho)))

    @property
    def variance(self) -> float:
        """The variance of the noise on each sum that `release` returns."""
        return (self.scale / UNIT) ** 2

    def release(self, counts: Counts) -> list[float]:
        """Return a noisy sum of w_l x count for each outcome."""
        return self._for_each_outcome(noise.gaussian(self.statistic(counts), self.scale), counts)


@dataclass(frozen=True)
class SharedScale:
    """A mechanism with one noise scale for all levels: the largest 2 W_l / allowance among them.

    A level that needs less noise pays less than it allows. Leave out levels with nobody in them.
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
        """For each level, the most that one of its people moves any score or query."""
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
        """The epsilon that the shared scale costs each level."""
        scale = self._exact_scale
        return [2 * moved / scale for moved in self.sensitivities]


@dataclass(frozen=True)
class MostCommon(SharedScale):
    """The exponential mechanism's choice of the commonest outcome: `epsilons[l]`-DP at level l.

    An outcome's score is its weighted sum; the rest of the debiasing is the same for all outcomes.
    A neighbour replaces one person's report, so the sensitivity of each score is W_l. Use
    `Concentration.BOUNDED_RANGE` for allowances and costs, here and for `Median`.
    """

    def statistic(self, counts: Counts) -> list[int]:
        """Return each outcome's exact score. Never publish these."""
        # The counts may all be 0, as when nobody ticked a box. A refusal would reveal that.
        checks.shape(counts, len(self.weights))
        return weighted_sums(counts, self.weights)

    def release(self, counts: Counts) -> int:
        return noise.exponential(self.statistic(counts), self.scale)


@dataclass(frozen=True)
class Median(SharedScale):
    """The exponential mechanism's choice of a scale's median: `epsilons[l]`-DP at level l.

    The first `options` outcomes are the scale, in order; the rest (skipped, not asked) are on
    neither side. An option's score is minus the larger of the debiased counts below and above it.
    That peaks at the median of those who answered, without counting them. A neighbour replaces one
    person's report and moves each count by at most W_l, so the sensitivity of each score is W_l.
    """

    options: int

    def __post_init__(self) -> None:
        super().__post_init__()
        checks.whole("options", self.options, least=2)

    def statistic(self, counts: Counts) -> list[int]:
        """Return each option's exact score. Never publish these."""
        checks.table(counts, len(self.weights))
        outcomes = len(counts[0])
        if outcomes < self.options:
            raise InvalidInput.at("counts", "must have one count for each option")
        # This is the same for all neighbours, so rounding it does not change the sensitivity.
        by_chance = sum(
            chance_weight(weight, outcomes) * int(sum(row))
            for weight, row in zip(self.weights, counts, strict=True)
        )
        sums = weighted_sums(counts, self.weights)[: self.options]
        debiased = [value - round(by_chance) for value in sums]
        return [-max(sum(debiased[:at]), sum(debiased[at + 1 :])) for at in range(self.options)]

    def release(self, counts: Counts) -> int:
        """Return the chosen option's number. `counts` must hold all outcomes, skips included."""
        return noise.exponential(self.statistic(counts), self.scale)
