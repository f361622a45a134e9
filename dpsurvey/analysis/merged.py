"""The share of a set of outcomes, from a tally or from the noisy counts of a release.

The set is estimated against the rest, as one outcome of two. Adding up its members' shares would
add the bias of bringing each into range, and their errors are not independent.
"""

from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.ratios import estimate_answered
from dpsurvey.analysis.released import NoisyGroup
from dpsurvey.analysis.released_subgroups import NoisyCells
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Design, Estimate, Floats, Tally


def _with_rest(outcomes: Sequence[int], among: int) -> list[list[int]]:
    return [list(outcomes), sorted(set(range(among)).difference(outcomes))]


def collapsed(tally: Tally, outcomes: Sequence[int], among: int | None = None) -> Tally:
    """Return a tally of these outcomes, the rest of the first `among`, and any after those."""
    every = tally.design.outcomes
    sets = _with_rest(outcomes, among or every) + ([list(range(among, every))] if among else [])
    counts, floor = (
        np.column_stack([table[:, own].sum(axis=1) for own in sets])
        for table in (tally.counts, tally.design.floor)
    )
    return Tally(counts, Design(floor, tally.design.slope))


def of_tally(tally: Tally, outcomes: Sequence[int], among: int | None) -> Estimate | None:
    """Estimate the outcomes' share among the first `among`, or all; None if those may be empty."""
    own = collapsed(tally, outcomes, among)
    found = estimate_answered(own, 2) if among else estimate_shares(own)
    return found[0] if found else None


def of_holders(item: NoisyHolders, outcomes: Sequence[int], among: int | None) -> Estimate | None:
    """Do as `of_tally` does, for a release."""
    found = item.merged(_with_rest(outcomes, among or len(item.counts)), among)
    return found[0] if found else None


def _of_independent_noises(variances: Floats, outcomes: int, heavy: bool) -> tuple[float, float]:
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
    variance, kurtosis = _of_independent_noises(variances, design.outcomes, heavy)
    return NoisyHolders(counts, sizes / people, design.weight, variance, 0.0, kurtosis)


def holders_of_cells(noisy: NoisyCells) -> NoisyHolders:
    """Rearrange a subgroup's noisy cells. Its size, and its mix of levels, are noisy too."""
    cells, weights, outcomes = noisy.cells, noisy.design.weight, noisy.design.outcomes
    counts = weights @ (cells - cells.mean(axis=1, keepdims=True)) + noisy.size / outcomes
    sizes = np.maximum(cells.sum(axis=1), 1e-9)
    variances = np.asarray(noisy.variances) * weights**2
    variance, kurtosis = _of_independent_noises(variances, outcomes, noisy.heavy_tailed)
    of_size = outcomes * sum(noisy.variances)
    return NoisyHolders(counts, sizes / sizes.sum(), weights, variance, of_size, kurtosis)
