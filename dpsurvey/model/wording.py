"""The one rule for how a number is put into words, which pages, JSON and exports all follow.

The rule reads only an interval, so for a release it costs no privacy. It never hides the interval:
showing one only when it is narrow would spoil its coverage.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from dpsurvey.analysis.breakdown import holm
from dpsurvey.analysis.gaps import p_of_gap
from dpsurvey.analysis.regression import Term
from dpsurvey.analysis.tally import Estimate

Wording = Annotated[
    Literal["firm", "range", "at_most", "too_few", "unclear"],
    Field(
        description="How to say it. `firm`: quote the estimate. `range`: quote only the interval. "
        "`at_most`: quote `high`, as it cannot be told from zero. `too_few`: it says nothing. "
        "`unclear`: a difference or a link that chance and noise could explain."
    ),
]

# A firm figure is within this part of the range of the truth, and at most twice the truth.
FIRM_WITHIN = 0.1
# An interval that is wider than this part of the range says nothing that anybody could act on.
_WIDEST = 0.5
CLEAR_P = 0.05


def of_share(estimate: float | None, low: float | None, high: float | None) -> Wording:
    """Word a share. One whose lower end would be written as 0% cannot be told from zero."""
    if low is not None and high is not None and low < 0.01 / 10 ** share_decimals(high):
        low = 0
    return of_mean(estimate, low, high)


def share_decimals(high: float) -> int:
    """Write shares as whole per cents, so that no number shows at two precisions, unless tiny."""
    return int(high < 0.03)


def of_mean(estimate: float | None, low: float | None, high: float | None) -> Wording:
    """Word a mean by its place between its question's bounds, on a scale of 0 to 1."""
    if estimate is None or low is None or high is None or high - low > _WIDEST:
        return "too_few"
    if low <= 1e-9:
        return "at_most"
    is_firm = max(estimate - low, high - estimate) <= FIRM_WITHIN and estimate <= 2 * low
    return "firm" if is_firm else "range"


def of_gap(
    estimate: float | None, low: float | None, high: float | None, p: float | None
) -> Wording:
    """Word a difference or a correlation, on a scale of -1 to 1. `p` is from its test, if any."""
    if estimate is None or low is None or high is None or p is None:
        return "too_few"
    if p >= CLEAR_P:
        return "unclear"
    if estimate < 0:
        estimate, low, high = -estimate, -high, -low
    return "firm" if of_mean(estimate, low, high) == "firm" else "range"


def of_correlation(found: Estimate | None, p: float | None, pairs: int) -> Wording:
    """Word one of an association's correlations. The test of all the `pairs` together gave `p`."""
    if found is None or p is None:
        return "too_few"
    return of_gap(found.estimate, found.low, found.high, max(p, pairs * p_of_gap(found)))


def of_terms(terms: Sequence[Term]) -> list[Wording]:
    """Word a regression's odds ratios, allowing by Holm's method for how many predictors it has."""

    def word(term: Term, p: float) -> Wording:
        if (ratio := term.odds_ratio) is None:
            return "too_few"
        return "unclear" if p >= CLEAR_P else "firm" if ratio.high <= 2 * ratio.low else "range"

    adjusted = holm(np.array([term.p for term in terms[1:]])).tolist()
    return list(map(word, terms, [terms[0].p, *adjusted]))
