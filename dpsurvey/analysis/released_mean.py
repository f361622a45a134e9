"""The real mean of a plain number, from a release's noisy sums of its clipped answers.

Only the mechanism's output and public facts are read, so this costs no privacy. A clipped answer
counts as part of a person at the bound and the rest of one at zero. The clipped mean is then a
share of two outcomes, whose interval allows for the largest variance that the bound leaves open.
"""

import math
from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.released_counts import count_noise
from dpsurvey.analysis.tally import Z95, Estimate
from dpsurvey.privacy.clipped_mean import ClippedSum


def _as_holders(sums: Sequence[ClippedSum], people: Sequence[int] | None) -> NoisyHolders:
    variances = np.array([2 * (own.scale / own.bound) ** 2 for own in sums])
    variance, kurtosis = count_noise(variances, 2, heavy=True)
    answered = [own.answered for own in sums] if people is None else people
    # Where the number who answered is known, half of the noisy count's error is on the total.
    total = sum(
        own.total - own.bound * (own.answered - n) / 2
        for own, n in zip(sums, answered, strict=True)
    )
    at_top = total / max(own.bound for own in sums)
    counts, one = np.array([at_top, sum(answered) - at_top]), np.ones(1)
    return NoisyHolders(counts, one, one, variance, 4 * variance if people is None else 0, kurtosis)


def _lost_to_clipping(sums: Sequence[ClippedSum], span: int, item: NoisyHolders) -> float:
    """Return the most that clipping is likely to have taken off the mean, in positions."""
    # The search limits those clipped in the sample. Other samples would have had a few more.
    lost = sum(
        (span - own.bound) * (own.most_clipped + 1 + Z95 * math.sqrt(own.most_clipped + 1))
        for own in sums
    )
    return lost / max(item.size - Z95 * math.sqrt(item.size_variance), 1)


def released_mean(
    sums: Sequence[ClippedSum], span: int, people: Sequence[int] | None = None
) -> Estimate | None:
    """Estimate the mean as a share of `span`, or return None if there may be no answers.

    Give each group's `people` if all of them had to answer. The estimate is the clipped mean, and
    the interval's upper end allows for the clipped answers being as high as `span`.
    """
    item, top = _as_holders(sums, people), max(own.bound for own in sums) / span
    if (shares := item.shares()) is None:
        return None
    found = shares[0]
    high = min(top * found.high + _lost_to_clipping(sums, span, item) / span, 1)
    return Estimate(top * found.estimate, top * found.se, top * found.low, high)
