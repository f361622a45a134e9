"""The share of a set of outcomes, from a tally or from the noisy counts of a release.

The set is estimated against the rest, as one outcome of two. Adding up its members' shares would
add the bias of bringing each into range, and their errors are not independent.
"""

from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Design, Estimate, Tally


def with_rest(outcomes: Sequence[int], among: int) -> list[list[int]]:
    return [list(outcomes), sorted(set(range(among)).difference(outcomes))]


def collapsed(tally: Tally, outcomes: Sequence[int]) -> Tally:
    """Return a tally of two outcomes: any of these, and any other."""
    sets = with_rest(outcomes, tally.design.outcomes)
    counts, floor = (
        np.column_stack([table[:, own].sum(axis=1) for own in sets])
        for table in (tally.counts, tally.design.floor)
    )
    return Tally(counts, Design(floor, tally.design.slope))


def of_tally(tally: Tally, outcomes: Sequence[int], among: int | None) -> Estimate | None:
    """Estimate the outcomes' share among the first `among`, or all; None if those may be empty."""
    if among:
        return of_holders(NoisyHolders.of_tally(tally), outcomes, among)
    return estimate_shares(collapsed(tally, outcomes))[0]


def of_holders(item: NoisyHolders, outcomes: Sequence[int], among: int | None) -> Estimate | None:
    """Do as `of_tally` does, for a release."""
    found = item.merged(with_rest(outcomes, among or len(item.counts)), among)
    return found[0] if found else None
