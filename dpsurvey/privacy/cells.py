"""Noisy counts of reports in cells of level x subgroup x outcome, for shares by subgroup.

Subgroup sizes are private, so every cell gets noise, even an empty one. The caller must list the
subgroups from the survey's definition, never from the data, and count everybody: those who skipped
the grouping question are a subgroup too. Levels with nobody in them are left out. No person is in
two levels, so each level runs at its own allowance and is charged just that.

`analysis.released_subgroups` turns the noisy cells into sizes and shares, at no further cost.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dpsurvey.privacy import checks, noise

Cells = Sequence[Sequence[Sequence[int]]]  # level x subgroup x outcome


def flattened(level: Sequence[Sequence[int]]) -> list[int]:
    """Return one level's exact counts, to which the noise is added. Never publish them."""
    return [int(count) for subgroup in level for count in subgroup]


def _with_noise(
    counts: Cells, scales: Sequence[float], add: Callable[[Sequence[int], float], list[int]]
) -> list[list[list[int]]]:
    checks.cube(counts, len(scales))
    outcomes = len(counts[0][0])
    levels = [add(flattened(level), scale) for level, scale in zip(counts, scales, strict=True)]
    return [[flat[at : at + outcomes] for at in range(0, len(flat), outcomes)] for flat in levels]


@dataclass(frozen=True)
class LaplaceCells:
    """Laplace noise on every cell, which is `epsilons[l]`-DP for a person at level l.

    A neighbour replaces one person's report, their subgroup or both. One cell of their level falls
    by 1 and another rises by 1, so the L1 sensitivity is 2, even with only two outcomes.
    """

    epsilons: tuple[Fraction, ...]
    sensitivity = 2

    def __post_init__(self) -> None:
        checks.positive("epsilon", *self.epsilons)
        noise.checked_scale(max(self.scales))

    @cached_property
    def scales(self) -> list[float]:
        return [noise.rounded_up(self.sensitivity / Fraction(e)) for e in self.epsilons]

    @property
    def variances(self) -> list[float]:
        """For each level, an upper bound on the variance of a cell's noise (within 1/6)."""
        return [2 * scale**2 for scale in self.scales]

    def release(self, counts: Cells) -> list[list[list[int]]]:
        """Return the cells with noise added, in the same shape. Some may be negative."""
        return _with_noise(counts, self.scales, noise.laplace)


@dataclass(frozen=True)
class GaussianCells:
    """Gaussian noise on every cell, which is `rhos[l]`-zCDP for a person at level l.

    A neighbour replaces one person's report, their subgroup or both. Two cells move by 1, so the L2
    sensitivity is sqrt(2). Running at `Budget.rho_allowance(share)` costs exactly `share`.
    """

    rhos: tuple[Fraction, ...]
    squared_sensitivity = 2

    def __post_init__(self) -> None:
        checks.positive("rho", *self.rhos)
        noise.checked_scale(max(self.scales))

    @cached_property
    def scales(self) -> list[float]:
        squared = self.squared_sensitivity
        return [noise.root_rounded_up(squared / (2 * Fraction(rho))) for rho in self.rhos]

    @property
    def variances(self) -> list[float]:
        """For each level, an upper bound on the variance of a cell's noise."""
        return [scale**2 for scale in self.scales]

    def release(self, counts: Cells) -> list[list[list[int]]]:
        """Return the cells with noise added, in the same shape. Some may be negative."""
        return _with_noise(counts, self.scales, noise.gaussian)
