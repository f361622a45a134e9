"""The headline estimate: each level's own maximum-likelihood share, weighted by its size.

That is the mean over people of z = (1[report = v] - q) / (p - q). It stays unbiased when the
choice of level depends on the answer, which the pooled likelihood does not.
"""

import numpy as np
from numpy.typing import ArrayLike

from dpsurvey.analysis.tally import Z95, Design, Estimate, Floats, Tally

# Agresti and Coull's interval adds this many pseudo-reports of an outcome, and as many against it.
PSEUDO_REPORTS = Z95**2 / 2


def multiplier(people: ArrayLike) -> Floats:
    """Return how many standard errors an interval reaches to each side, for so many people.

    Under 40 people a share can take so few values that 1.96 would cover as little as 82%. The
    constants were chosen so that the exact coverage is 93% or more at every size and share.
    """
    return np.asarray(np.maximum(Z95, 1.77 + 1.2 / np.sqrt(np.maximum(people, 1))))


def moments(hits: Floats, sizes: Floats, design: Design) -> tuple[Floats, Floats]:
    """Return the means of z and of z**2 for each outcome, given its `hits` at each level."""
    weight = design.weight[:, None]
    if_hit, if_miss = (1 - design.floor) * weight, -design.floor * weight
    misses = sizes[:, None] - hits
    people = sizes.sum()
    return (
        (hits * if_hit + misses * if_miss).sum(axis=0) / people,
        (hits * if_hit**2 + misses * if_miss**2).sum(axis=0) / people,
    )


def least_mean_square(mean: Floats, sizes: Floats, design: Design) -> Floats:
    """Return the least expected mean of z**2 that these shares allow.

    A few people at a very noisy level may happen to send no report of an outcome. The estimate is
    then too low, and without this floor its variance would be too.
    """
    constant, per_holder = design.square_terms()
    floor = sizes @ constant / sizes.sum() + per_holder[sizes > 0].min(axis=0) * np.clip(mean, 0, 1)
    return np.asarray(floor)


def agresti_coull(
    mean: Floats, square: Floats, sizes: Floats, design: Design
) -> tuple[Floats, Floats]:
    """Return the centre of the interval and its variance, from the means of z and of z**2."""
    people = sizes.sum()
    square = np.maximum(square, least_mean_square(mean, sizes, design))
    pseudo_mean, pseudo_square = moments(sizes[:, None] / 2, sizes, design)
    total = people + 2 * PSEUDO_REPORTS
    centre = (people * mean + 2 * PSEUDO_REPORTS * pseudo_mean) / total
    spread = (people * square + 2 * PSEUDO_REPORTS * pseudo_square) / total - centre**2
    return centre, spread / total


def lone_report_variance(weights: Floats) -> float:
    """Return what to add to a count's variance when its reports at each level are not known.

    If only a few people chose a very noisy level, a single report of theirs can move the count by
    more than its average variance allows for. This widens the interval by about one such report.
    """
    return float((weights.max() - 1) ** 2 / 4)


def into_range(shares: Floats) -> Floats:
    """Return the nearest shares that are not negative and add up to one."""
    descending = np.sort(shares)[::-1]
    shifts = (np.cumsum(descending) - 1) / np.arange(1, len(shares) + 1)
    return np.clip(shares - float(shifts.max()), 0, 1)


def with_intervals(raw: Floats, se: Floats, centre: Floats, margin: Floats) -> list[Estimate]:
    """Bring unbiased shares and their intervals into range: the last step of any estimate."""
    estimate, centre = into_range(raw), np.clip(centre, 0, 1)
    low = np.minimum(np.maximum(centre - margin, 0), estimate)
    high = np.maximum(np.minimum(centre + margin, 1), estimate)
    columns = (np.asarray(own, float).tolist() for own in (estimate, se, low, high))
    return [Estimate(*row) for row in zip(*columns, strict=True)]


def signed_estimate(value: float, se: float, centre: float, margin: float) -> Estimate:
    """Bring a difference or a correlation, and its interval, into the range from -1 to 1."""
    value, centre = min(max(value, -1.0), 1.0), min(max(centre, -1.0), 1.0)
    low, high = max(centre - margin, -1.0), min(centre + margin, 1.0)
    return Estimate(value, se, min(low, value), max(high, value))


def estimate_shares(tally: Tally) -> list[Estimate]:
    """Estimate each outcome's share. The tally must hold at least one report."""
    sizes = tally.sizes
    mean, square = moments(tally.counts, sizes, tally.design)
    centre, variance = agresti_coull(mean, square, sizes, tally.design)
    usual = (square - mean**2) / max(tally.people - 1, 1)
    # At an end of the range, or when all reports agree, the usual error may be zero.
    inside = (mean > 0) & (mean < 1) & (usual > 1e-15)
    se = np.sqrt(np.where(inside, usual, variance))
    return with_intervals(mean, se, centre, multiplier(tally.people) * np.sqrt(variance))
