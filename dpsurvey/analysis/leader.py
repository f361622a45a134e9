"""The interval of the share that is singled out for having the highest estimate."""

import math
from collections.abc import Sequence
from dataclasses import replace

from dpsurvey.analysis.tally import Estimate


def leader(shares: Sequence[Estimate]) -> tuple[int, Estimate, bool]:
    """Return the place of the highest share, its interval, and whether another may be as high.

    The highest of several close estimates is probably too high. So its interval reaches further
    down, by Bonferroni's rule over the shares that are close to it. The rule is applied to tails
    as heavy as those of Laplace noise, which a release may have.
    """
    place = max(range(len(shares)), key=lambda n: shares[n].estimate)
    top = shares[place]
    half = max(top.estimate - top.low, (top.high - top.low) / 2)

    def low(among: int) -> float:
        return max(top.low - half * math.log(among) / math.log(20), 0)

    close = sum(share.high >= low(len(shares)) for share in shares)
    return place, replace(top, low=low(close)), close > 1
