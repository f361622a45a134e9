"""Margins and sample sizes before there are data. A margin is half a 95% interval."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from dpsurvey.analysis.released import margin_with_noise
from dpsurvey.analysis.shares import agresti_coull
from dpsurvey.analysis.tally import Z95, Design, Floats

# An interval this wide to either side cannot tell a small minority from a third of people.
USELESS_MARGIN = 0.15


def _mean_square(design: Design, sizes: Floats, share: float) -> float:
    constant, per_holder = design.square_terms()
    return float(sizes @ (constant[:, 0] + share * per_holder[:, 0]) / sizes.sum())


def _centre_and_variance(design: Design, sizes: Floats, share: float) -> tuple[Floats, Floats]:
    mean = np.full(design.outcomes, share)
    square = np.full(design.outcomes, _mean_square(design, sizes, share))
    return agresti_coull(mean, square, sizes, design)


def expected_interval(
    design: Design, sizes: Floats, share: float, margin: float
) -> tuple[float, float]:
    """Return the ends of an interval with this margin, for an estimate that equals `share`."""
    centre = float(_centre_and_variance(design, sizes, share)[0][0])
    return max(centre - margin, 0), min(centre + margin, 1)


def expected_margin(
    design: Design,
    sizes: Floats,
    share: float,
    laplace: Sequence[float] = (),
    gaussian: Sequence[float] = (),
) -> float:
    """Predict a share's margin from the levels' `sizes` and the variances of a release's noise."""
    _, sampling = _centre_and_variance(design, sizes, share)
    heavy, light = ([v / sizes.sum() ** 2 for v in noises] for noises in (laplace, gaussian))
    return float(margin_with_noise(sampling, heavy + light, heavy)[0])


def least_enough(enough: Callable[[int], bool], most: int) -> int | None:
    """Find the least number from 1 to `most` that is `enough`, given that any larger one is too."""
    low, high = 0, 1
    while not enough(high):
        if high >= most:
            return None
        low, high = high, min(2 * high, most)
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (low, middle) if enough(middle) else (middle, high)
    return high


def people_for_margin(design: Design, mix: Floats, share: float, margin: float) -> int | None:
    return least_enough(lambda n: expected_margin(design, n * mix, share) <= margin, 10**12)


def power(design: Design, sizes: Floats, share: float, baseline: float, alpha: float) -> float:
    """Return the chance that a one-sided test at `alpha` tells a true `share` from `baseline`."""
    # One person's z has these variances, if the level does not depend on the answer.
    variances = (max(_mean_square(design, sizes, s) - s**2, 0) for s in (baseline, share))
    if_null, if_true = (math.sqrt(variance / sizes.sum()) for variance in variances)
    if if_null < 1e-12:
        # The question is plain and the baseline is 0 or 1, so one contrary answer settles it.
        return float(1 - (1 - abs(share - baseline)) ** sizes.sum())
    gap = abs(share - baseline) - float(ndtri(1 - alpha)) * if_null
    return float(ndtr(gap / if_true)) if if_true else float(gap > 0)


def people_for_power(
    design: Design, mix: Floats, share: float, baseline: float, alpha: float, wanted: float
) -> int | None:
    return least_enough(lambda n: power(design, n * mix, share, baseline, alpha) >= wanted, 10**12)


def selection_margin(scale: float, candidates: int, people: int) -> float:
    """Return a share by which the exponential mechanism's pick trails at most, 95 times in 100."""
    return scale * math.log((candidates - 1) / 0.05) / people


def margin_of_any(designs: Sequence[Design], counted: int, sizes: Floats, share: float) -> float:
    """Predict the margin of "any of these", put together from items that are randomized apart.

    The estimate is the mean of 1 - prod(1 - z), where each z is for `counted` outcomes together.
    The `share` of people who hold any are taken to hold just one, the first.
    """

    def noise(design: Design, holds: bool) -> Floats:
        chance = counted * design.floor[:, 0] + holds * design.slope
        return np.asarray(chance * (1 - chance) * design.weight**2)

    first, others = designs[0], np.prod([1 + noise(own, False) for own in designs[1:]], axis=0)
    square = others * (share * noise(first, True) + (1 - share) * (1 + noise(first, False)))
    return Z95 * math.sqrt((sizes @ square / sizes.sum() - (1 - share) ** 2) / sizes.sum())


def margin_of_sum(designs: Sequence[Design], options: int, sizes: Floats) -> float:
    """Predict the margin of a mean score, as a part of its range, from scales randomized apart.

    Each person is taken to give one answer to all the scales, with every option equally common.
    """
    values = np.linspace(0, 1, options)
    variance = np.full(len(sizes), values.var())
    for design in designs:
        # Rows are levels, and columns are true answers.
        floor, slope = design.floor[:, :1], design.slope[:, None]
        mean = floor * values.sum() + slope * values
        square = floor * (values**2).sum() + slope * values**2
        variance += (square - mean**2).mean(axis=1) * design.weight**2 / len(designs) ** 2
    return float(Z95 * math.sqrt(sizes @ variance) / sizes.sum())
