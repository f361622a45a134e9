"""Shares and intervals from noisy sums.

Only the mechanism's output and the level counts come in, so this is post-processing: not even
the width of an interval says anything more about the reports.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.ratios import among_answered, mean_and_covariance
from dpsurvey.analysis.shares import agresti_coull, into_range, with_intervals
from dpsurvey.analysis.tally import Z95, Design, Estimate, Floats, Tally

# 95% of Laplace noise lies within this many standard deviations.
LAPLACE_95 = math.log(20) / math.sqrt(2)


@dataclass(frozen=True)
class NoisyGroup:
    """For each outcome, a group's sum of w_l x count plus noise of this variance."""

    levels: Sequence[int]
    sums: Sequence[float]
    variance: float
    heavy_tailed: bool = True  # Laplace noise rather than Gaussian


def margin_with_noise(sampling: Floats, noises: Sequence[float], heavy: Sequence[float]) -> Floats:
    """Half a 95% interval, from the variances of sampling, of all noises, and of Laplace ones.

    The multiplier moves from the normal's to the Laplace's in step with the excess kurtosis.
    """
    total = sampling + sum(noises)
    tail = sum(variance**2 for variance in heavy) / total**2
    return np.asarray((Z95 + (LAPLACE_95 - Z95) * tail) * np.sqrt(total))


def _largest_square_sum(holders: Floats, sizes: Floats, design: Design) -> Floats:
    """The largest expected sum of z**2 in a group where `holders` people hold each outcome.

    A group's sum does not show which of its levels they are at, so take the noisiest first.
    """
    constant, per_holder = design.square_terms()
    total = sizes @ constant
    left = holders
    for level in np.argsort(-per_holder[:, 0]):
        taken = np.minimum(left, sizes[level])
        total = total + taken * per_holder[level]
        left = left - taken
    return np.asarray(total)


class Released:
    """What the noisy sums of these groups say about the people in them."""

    def __init__(self, groups: Sequence[NoisyGroup], sizes: Floats, design: Design) -> None:
        members = [level for group in groups for level in group.levels]
        people = sizes[members].sum()
        self._raw, square, bounded = np.zeros((3, design.outcomes))
        likely_counts = []
        for group in groups:
            own, own_sizes = design.select(group.levels), sizes[list(group.levels)]
            holders = np.asarray(group.sums) - (own_sizes * own.weight) @ own.floor
            possible = np.clip(holders, 0, own_sizes.sum())
            self._raw += holders / people
            bounded += possible / people
            square += _largest_square_sum(possible, own_sizes, own) / people
            chances = own.floor + np.outer(own.slope, into_range(holders / own_sizes.sum()))
            likely_counts.append(own_sizes[:, None] * chances)
        everyone = design.select(members)
        self._likely = Tally(np.vstack(likely_counts), everyone)
        self._centre, _ = agresti_coull(self._raw, square, sizes[members], everyone)
        _, sampling = agresti_coull(bounded, square, sizes[members], everyone)
        noises = [group.variance / people**2 for group in groups]
        heavy = [group.variance / people**2 for group in groups if group.heavy_tailed]
        self._se = np.sqrt(sampling + sum(noises))
        self._margin = margin_with_noise(sampling, noises, heavy)

    def shares(self) -> list[Estimate]:
        """One estimate for each outcome."""
        return with_intervals(self._raw, self._se, self._centre, self._margin)

    def answered(self, answers: int) -> list[Estimate] | None:
        """Among those who gave one of the first `answers` outcomes; None if nobody may have."""
        _, covariance = mean_and_covariance(self._likely)
        # Widen each variance to what the interval of its share implies, central noise included.
        spread = np.maximum((self._margin / Z95) ** 2, covariance.diagonal())
        np.fill_diagonal(covariance, spread)
        return among_answered(self._raw, covariance, [(self._raw, covariance)] * answers)
