"""The gap between two estimates, worked out from their intervals alone."""

import math

from scipy.special import ndtr

from dpsurvey.analysis.tally import Z95, Estimate


def _reaches(found: Estimate) -> tuple[float, float]:
    """Return how far an interval reaches down and up. An end that was cut off reaches further."""
    down, up = found.estimate - found.low, found.high - found.estimate
    return max(down, up) if found.low <= 0 else down, max(down, up) if found.high >= 1 else up


def gap_between(one: Estimate, other: Estimate, correlation: float = 0) -> Estimate:
    """Subtract two estimates. Each end adds, in squares, the two reaches on its side.

    This is the method of variance estimates recovery, which keeps what is lopsided in either.
    """

    def added(first: float, second: float) -> float:
        return math.sqrt(max(first**2 + second**2 - 2 * correlation * first * second, 0))

    gap, (down, up) = one.estimate - other.estimate, _reaches(one)
    other_down, other_up = _reaches(other)
    low = max(gap - added(down, other_up), one.low - other.high)
    high = min(gap + added(up, other_down), one.high - other.low)
    return Estimate(gap, added(one.se, other.se), low, high)


def p_of_gap(gap: Estimate) -> float:
    """Return a two-sided p-value that is under 0.05 exactly when the interval leaves out zero."""
    towards_zero = gap.estimate - gap.low if gap.estimate > 0 else gap.high - gap.estimate
    return float(2 * ndtr(-Z95 * abs(gap.estimate) / max(towards_zero, 1e-12)))
