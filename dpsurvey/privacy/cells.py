"""Noisy counts of reports, level x subgroup x outcome, for shares by subgroup.

Neighbours: one person's answers are replaced and their level stays. They may change subgroup as
well as report, so one cell of their level falls by 1 and another rises by 1. Subgroup sizes are
private, so this holds for two outcomes too, and every cell gets noise, the empty ones included.
List the subgroups from the survey's definition, never from the data, and count everybody: those
who skipped the grouping question are a subgroup too. Levels are disjoint: each runs at its own
allowance and is charged just that. Leave out levels with nobody in them.

The rest is post-processing. A subgroup's size is the sum of its cells, and its debiased count of
outcome v is the sum over levels of w_l x (cell v - q_l x the sum of the level's cells in it).
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property

from dpsurvey.privacy import checks, noise

Cells = Sequence[Sequence[Sequence[int]]]  # level x subgroup x outcome


def flattened(level: Sequence[Sequence[int]]) -> list[int]:
    """What one level's noise is added to. Not private."""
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
    """Laplace noise on every cell: `epsilons[l]`-DP at level l. The L1 sensitivity is 2."""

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
        """Noisy cells in the same shape; some may be negative."""
        return _with_noise(counts, self.scales, noise.laplace)


@dataclass(frozen=True)
class GaussianCells:
    """Gaussian noise on every cell: `rhos[l]`-zCDP at level l. The L2 sensitivity is sqrt(2).

    `rhos[l]` is level l's `Budget.rho_allowance(share)`, which costs it exactly `share`.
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
        """Noisy cells in the same shape; some may be negative."""
        return _with_noise(counts, self.scales, noise.gaussian)
