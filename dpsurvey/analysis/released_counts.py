"""Turning the output of a release with independent noises into noisy counts of holders.

Only that output and the variance of its noise are read, so this costs no privacy.
"""

from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.released import NoisyGroup, margin_with_noise
from dpsurvey.analysis.tally import Design, Floats


def count_noise(variances: Floats, outcomes: int, heavy: bool) -> tuple[float, float]:
    """Return `variance` and `excess_kurtosis`, if each count has a noise with each variance."""
    total = float(variances.sum())
    kurtosis = 3 * float(variances @ variances) / total**2 if heavy else 0.0
    return total * (outcomes - 1) / outcomes, kurtosis


def holders_of_groups(groups: Sequence[NoisyGroup], sizes: Floats, design: Design) -> NoisyHolders:
    """Rearrange the noisy sums of three or more outcomes, each of which has noise of its own."""
    sums, people = np.sum([group.sums for group in groups], axis=0), sizes.sum()
    # Every outcome gets the same number of reports by chance, and the number of people is known.
    counts = sums - sums.mean() + people / design.outcomes
    variances, heavy = np.array([group.variance for group in groups]), groups[0].heavy_tailed
    variance, kurtosis = count_noise(variances, design.outcomes, heavy)
    chosen = sizes > 0
    return NoisyHolders(
        counts, sizes[chosen] / people, design.weight[chosen], variance, 0.0, kurtosis
    )


def holders_of_cells(
    cells: Floats, design: Design, variances: Floats, heavy_tailed: bool
) -> NoisyHolders:
    """Rearrange a subgroup's cells, level x outcome, whose noise has a variance for each level.

    The subgroup's size, and its mix of levels, are noisy too.
    """
    weights, outcomes = design.weight, design.outcomes
    counts = weights @ (cells - cells.mean(axis=1, keepdims=True)) + cells.sum() / outcomes
    sizes = np.maximum(cells.sum(axis=1), 1e-9)
    variance, kurtosis = count_noise(variances * weights**2, outcomes, heavy_tailed)
    of_size = outcomes * float(variances.sum())
    return NoisyHolders(counts, sizes / sizes.sum(), weights, variance, of_size, kurtosis)


def size_margin(variances: Floats, outcomes: int, heavy_tailed: bool) -> float:
    """Return half a 95% interval for the sum of such cells."""
    noises = np.repeat(variances, outcomes).tolist()
    return float(margin_with_noise(np.zeros(()), noises, noises if heavy_tailed else []))


def expected_cells(design: Design, sizes: Floats, share: float) -> Floats:
    """Predict the cells of a subgroup with `sizes` people, `share` of whom hold outcome 0."""
    truth = np.full(design.outcomes, (1 - share) / (design.outcomes - 1))
    truth[0] = share
    return np.asarray(sizes[:, None] * (design.floor + np.outer(design.slope, truth)))
