"""The shares and intervals of a release, from its noisy sums.

Only the mechanism's output and the public sizes of the levels are read. So this costs no privacy:
not even the width of an interval says anything more about the reports.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.shares import agresti_coull, lone_report_variance, with_intervals
from dpsurvey.analysis.tally import Z95, Design, Estimate, Floats

# 95% of Laplace noise lies within this many standard deviations.
LAPLACE_95 = math.log(20) / math.sqrt(2)


@dataclass(frozen=True)
class NoisyGroup:
    """What a group of levels published: each outcome's noisy sum, and the variance of the noise."""

    levels: Sequence[int]
    sums: Sequence[float]
    variance: float
    heavy_tailed: bool = True  # Laplace noise rather than Gaussian


def margin_with_noise(sampling: Floats, noises: Sequence[float], heavy: Sequence[float]) -> Floats:
    """Return half a 95% interval from the variances of sampling, all noises and the Laplace ones.

    The multiplier moves from the normal's to the Laplace's in step with the excess kurtosis.
    """
    total = sampling + sum(noises)
    tail = sum(variance**2 for variance in heavy) / total**2
    return np.asarray((Z95 + (LAPLACE_95 - Z95) * tail) * np.sqrt(total))


def _largest_square_sum(holders: Floats, sizes: Floats, design: Design) -> Floats:
    """Return the largest expected sum of z**2 in a group where `holders` people hold each outcome.

    A group's sum does not show which levels they are at, so assume that they fill the noisiest.
    """
    constant, per_holder = design.square_terms()
    total = sizes @ constant
    left = holders
    for level in np.argsort(-per_holder[:, 0]):
        taken = np.minimum(left, sizes[level])
        total = total + taken * per_holder[level]
        left = left - taken
    return np.asarray(total)


class ReleasedShares:
    """The estimates that follow from the noisy sums of these groups."""

    def __init__(self, groups: Sequence[NoisyGroup], sizes: Floats, design: Design) -> None:
        members = [level for group in groups for level in group.levels]
        people = sizes[members].sum()
        self._raw, square, bounded = np.zeros((3, design.outcomes))
        for group in groups:
            own, own_sizes = design.select(group.levels), sizes[list(group.levels)]
            holders = np.asarray(group.sums) - (own_sizes * own.weight) @ own.floor
            possible = np.clip(holders, 0, own_sizes.sum())
            self._raw += holders / people
            bounded += possible / people
            square += _largest_square_sum(possible, own_sizes, own) / people
        everyone = design.select(members)
        self._centre, _ = agresti_coull(self._raw, square, sizes[members], everyone)
        _, sampling = agresti_coull(bounded, square, sizes[members], everyone)
        noises = [group.variance / people**2 for group in groups]
        heavy = [group.variance / people**2 for group in groups if group.heavy_tailed]
        self._se = np.sqrt(sampling + sum(noises))
        lone = lone_report_variance(everyone.weight) / people**2
        self._margin = margin_with_noise(sampling + lone, noises, heavy)

    def shares(self) -> list[Estimate]:
        """Estimate each outcome's share of everybody."""
        return with_intervals(self._raw, self._se, self._centre, self._margin)
