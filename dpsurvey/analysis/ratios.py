"""Shares among those who answered. Skips are randomized too, so each is a ratio of estimates."""

import numpy as np

from dpsurvey.analysis.shares import PSEUDO_REPORTS, into_range, least_mean_square
from dpsurvey.analysis.tally import Z95, Estimate, Floats, Tally

# A ratio is shown only if its denominator is this many standard errors above zero. At 1.96, noise
# alone would pass now and then, and those intervals are the most likely to miss.
CLEARLY_ABOVE_ZERO = 3


def mean_and_covariance(tally: Tally) -> tuple[Floats, Floats]:
    """Return the unbiased shares, which may be out of range, and their covariance matrix."""
    design, people = tally.design, tally.counts.sum()
    z = (np.eye(design.outcomes) - design.floor[:, None, :]) * design.weight[:, None, None]
    z, counts = z.reshape(-1, design.outcomes), tally.counts.ravel()
    mean = counts @ z / people
    products = (z.T * counts) @ z / people
    floor = least_mean_square(mean, tally.sizes, design)
    np.fill_diagonal(products, np.maximum(products.diagonal(), floor))
    return mean, (products - np.outer(mean, mean)) / people


def fieller(mean: Floats, covariance: Floats, top: Floats, bottom: Floats) -> Estimate | None:
    """Estimate (top @ mean) / (bottom @ mean) by Fieller's method; None if the divisor may be 0."""
    both = np.array([top, bottom])
    a, b = (both @ mean).tolist()
    (aa, ab), (_, bb) = (both @ covariance @ both.T).tolist()
    leading = b**2 - Z95**2 * bb
    if b <= 0 or leading <= 0:
        return None
    middle = (a * b - Z95**2 * ab) / leading
    half = np.sqrt(max(middle**2 - (a**2 - Z95**2 * aa) / leading, 0))
    ratio = a / b
    se = np.sqrt(max(aa - 2 * ratio * ab + ratio**2 * bb, 0)) / b
    return Estimate(float(ratio), float(se), float(middle - half), float(middle + half))


def pseudo_reports(sizes: Floats, outcomes: int, outcome: int, answers: int) -> Floats:
    """Spread pseudo-reports over the levels: half for `outcome`, half for the other `answers`."""
    extra = np.zeros(outcomes)
    extra[:answers], extra[outcome] = PSEUDO_REPORTS / (answers - 1), PSEUDO_REPORTS
    return np.outer(sizes / sizes.sum(), extra)


def among_answered(
    mean: Floats, covariance: Floats, padded: list[tuple[Floats, Floats]]
) -> list[Estimate] | None:
    """Estimate each answer's share of all answers. `padded` has the moments for each interval."""
    answers, unit = len(padded), np.eye(len(mean))
    bottom = unit[:answers].sum(axis=0)
    found = [fieller(*own, unit[v], bottom) for v, own in enumerate(padded)]
    intervals = [interval for interval in found if interval]
    unclear = bottom @ mean <= CLEARLY_ABOVE_ZERO * np.sqrt(
        max(float(bottom @ covariance @ bottom), 0)
    )
    if unclear or len(intervals) < answers:
        return None
    estimates = []
    for share, raw in zip(into_range(mean[:answers] / (bottom @ mean)), intervals, strict=True):
        # As for any share: bring the centre into range, then cut the ends.
        shift = min(max(raw.estimate, 0), 1) - raw.estimate
        low, high = max(raw.low + shift, 0), min(raw.high + shift, 1)
        estimates.append(Estimate(float(share), raw.se, min(low, share), max(high, share)))
    return estimates


def estimate_answered(tally: Tally, answers: int) -> list[Estimate] | None:
    """Estimate shares among the first `answers` outcomes, or None if nobody may hold those."""
    added = (pseudo_reports(tally.sizes, tally.design.outcomes, v, answers) for v in range(answers))
    padded = [mean_and_covariance(Tally(tally.counts + extra, tally.design)) for extra in added]
    return among_answered(*mean_and_covariance(tally), padded)
