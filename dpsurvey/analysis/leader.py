"""The interval of the share that is singled out for having the highest estimate."""

from collections.abc import Sequence
from dataclasses import replace

from scipy.special import ndtri

from dpsurvey.analysis.tally import Z95, Estimate


def leader(shares: Sequence[Estimate]) -> tuple[int, Estimate, bool]:
    """Return the place of the highest share, its interval, and whether another may be as high.

    The highest of several close estimates is probably too high. So its interval reaches further
    down, by Bonferroni's rule over the shares whose intervals overlap its own.
    """
    place = max(range(len(shares)), key=lambda n: shares[n].estimate)
    top = shares[place]
    close = sum(share.high >= top.low for share in shares)
    reach = (top.estimate - top.low) * -float(ndtri(0.025 / close)) / Z95
    # An interval that was cut off at zero says nothing of how far it reached.
    low = max(top.estimate - reach, 0) if close > 1 and top.low > 0 else top.low
    return place, replace(top, low=low), close > 1
