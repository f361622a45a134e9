"""Margins and sample sizes before there are data. A margin is half a 95% interval."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import ndtr, ndtri

from dpsurvey.analysis.released import margin_with_noise
from dpsurvey.analysis.shares import agresti_coull
from dpsurvey.analysis.tally import Design, Floats

# An interval this wide to either side cannot tell a small minority from a third of people.
USELESS_MARGIN = 0.15


def _mean_square(design: Design, sizes: Floats, share: float) -> float:
    constant, per_holder = design.square_terms()
    return float(sizes @ (constant[:, 0] + share * per_holder[:, 0]) / sizes.sum())


def expected_margin(
    design: Design,
    sizes: Floats,
    share: float,
    laplace: Sequence[float] = (),
    gaussian: Sequence[float] = (),
) -> float:
    """Predict a share's margin from the levels' `sizes` and the variances of a release's noise."""
    mean = np.full(design.outcomes, share)
    square = np.full(design.outcomes, _mean_square(design, sizes, share))
    _, sampling = agresti_coull(mean, square, sizes, design)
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
