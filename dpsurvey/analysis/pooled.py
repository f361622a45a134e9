"""The pooled estimate: one set of shares for all levels, by constrained maximum likelihood.

The log-likelihood is a sum of concave terms, one for each outcome. At its maximum on the
simplex all positive shares have the same derivative 1 / mu. So the maximum, and every point of
a profile likelihood, is a search over the one number mu.
"""

from collections.abc import Callable
from functools import cached_property

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, xlogy

from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.shares import multiplier
from dpsurvey.analysis.tally import Z95, Estimate, Floats, Tally

_TINY = 1e-100
# The test between levels needs groups with this many people, and this many expected reports of each
# outcome. With fewer, the chi-square approximation raises false alarms.
_LEAST_PEOPLE, _LEAST_EXPECTED = 25, 5
_MAX_GROUPS = 20


def _root(function: Callable[[float], float], low: float, high: float) -> float:
    return float(brentq(function, low, high, xtol=1e-13 * high, maxiter=500))


class _Likelihood:
    """The log-likelihood of some or all of the outcomes, up to a constant."""

    def __init__(self, counts: Floats, offsets: Floats) -> None:
        self.counts, self.offsets = counts, offsets
        self.totals = counts.sum(axis=0)
        self.seen = self.totals > 0
        self._counts, self._offsets = counts[:, self.seen], offsets[:, self.seen] + _TINY
        self._seen_totals, self._least_offset = self.totals[self.seen], self._offsets.min(axis=0)
        self._mean_offset = (self._counts * self._offsets).sum(axis=0) / self._seen_totals

    @classmethod
    def of(cls, tally: Tally) -> "_Likelihood":
        return cls(tally.counts, tally.design.floor / tally.design.slope[:, None])

    def part(self, outcomes: list[int]) -> "_Likelihood":
        return _Likelihood(self.counts[:, outcomes], self.offsets[:, outcomes])

    def at(self, shares: Floats) -> float:
        return float(xlogy(self.counts, shares + self.offsets + _TINY).sum())

    def shares_at(self, mu: float) -> Floats:
        """Return the shares at which the derivative is 1 / mu, or 0 where it is always less."""
        # 1 / derivative is concave, so Newton's method climbs to the root from Jensen's bound.
        found = np.maximum(self._seen_totals * mu - self._mean_offset, 0)
        for _ in range(100):
            inverse = 1 / (found + self._offsets)
            terms = self._counts * inverse
            derivative = terms.sum(axis=0)
            step = np.maximum((mu * derivative - 1) * derivative / (terms * inverse).sum(axis=0), 0)
            found = found + step
            if (step <= 1e-13 * (found + self._least_offset)).all():
                break
        shares = np.zeros(len(self.totals))
        shares[self.seen] = found
        return shares

    def mu_for(self, total: float) -> float:
        """Return the mu at which the shares add up to `total`."""
        enough = (total + 1 + self._mean_offset.sum()) / self.totals.sum()
        return _root(lambda mu: self.shares_at(mu).sum() - total, 0, enough)

    @cached_property
    def peak(self) -> float:
        """The mu at the maximum."""
        return self.mu_for(1)

    def _best_first_of_two(self) -> float:
        """Find the first of two shares without nested searches, which are slow on many levels."""
        (hits, misses), (below, above) = self.counts.T, self.offsets.T + _TINY

        def slope(share: float) -> float:
            return float((hits / (share + below) - misses / (1 - share + above)).sum())

        return 0.0 if slope(0) <= 0 else 1.0 if slope(1) >= 0 else _root(slope, 0, 1)

    def maximum(self) -> Floats:
        if len(self.totals) == 2:
            first = self._best_first_of_two()
            return np.array([first, 1 - first])
        shares = self.shares_at(self.peak)
        return shares / float(shares.sum())


def _profile_interval(whole: _Likelihood, best: Floats, outcome: int) -> tuple[float, float]:
    own = whole.part([outcome])
    rest = whole.part([v for v in range(len(best)) if v != outcome])
    limit = whole.at(best) - Z95**2 / 2

    # The path runs from a share of 1 (position 0) to a share of 0 (position `end`).
    if rest.seen.sum() > 1:
        end, peak, others = rest.mu_for(1), whole.peak, rest.shares_at
    else:
        receiver = np.eye(len(best) - 1)[rest.totals.argmax()]
        end, peak = 1.0, 1 - best[outcome]

        def others(mu: float) -> Floats:
            return np.asarray(receiver * mu)

    def share(position: float) -> float:
        return min(max(1 - float(others(position).sum()), 0), 1)

    def excess(position: float) -> float:
        shares = others(position)
        return own.at(np.maximum(1 - shares.sum(keepdims=True), 0)) + rest.at(shares) - limit

    low = 0.0 if excess(end) >= 0 else share(_root(excess, peak, end))
    high = 1.0 if excess(0) >= 0 else share(_root(excess, 0, peak))
    return low, high


def _standard_errors(tally: Tally, best: Floats) -> Floats:
    """Return standard errors from the expected information, given that shares add up to one."""
    design = tally.design
    chance = np.maximum(design.floor + design.slope[:, None] * best, _TINY)
    inverse = 1 / ((tally.sizes * design.slope**2)[:, None] / chance).sum(axis=0)
    return np.asarray(np.sqrt(np.maximum(inverse - inverse**2 / inverse.sum(), 0)))


def _score_intervals(tally: Tally, best: Floats) -> Floats:
    """Return the lows and the highs that are 1.96 of their own standard errors from the shares."""
    design = tally.design
    information = (tally.sizes * design.slope**2)[:, None]
    inside, outside = np.array([best, best]), np.array([np.zeros_like(best), np.ones_like(best)])
    # One or two people leave the whole range open.
    for _ in range(30 if tally.people > 2 else 0):
        middle = (inside + outside) / 2
        chance = design.floor + design.slope[:, None] * middle[:, None, :]
        precision = (information / np.maximum(chance * (1 - chance), _TINY)).sum(axis=1)
        within = (middle - best) ** 2 * precision <= multiplier(tally.people) ** 2
        inside, outside = np.where(within, middle, inside), np.where(within, outside, middle)
    return np.asarray(outside)


def estimate_pooled(tally: Tally) -> list[Estimate]:
    """Estimate shares on the assumption that all levels have the same.

    Each interval spans the profile-likelihood one and the score one. The first alone is too short
    where only a few reports of an outcome are expected.
    """
    likelihood = _Likelihood.of(tally)
    best = likelihood.maximum()
    (lows, highs), estimates = _score_intervals(tally, best).tolist(), []
    for outcome, se in enumerate(_standard_errors(tally, best)):
        low, high = _profile_interval(likelihood, best, outcome)
        low, high = min(low, lows[outcome]), max(high, highs[outcome])
        # The information is infinite at the boundary of a plain question.
        error = float(se) if se > 1e-12 else (high - low) / Z95
        estimates.append(Estimate(float(best[outcome]), error, low, high))
    return estimates


def _testable_groups(tally: Tally, best: Floats) -> list[Integers]:
    """Join levels of like noise until each group is large enough for the test between them."""
    design, order = tally.design, np.argsort(tally.design.slope, kind="stable")
    least = _LEAST_PEOPLE
    if len(order) > _MAX_GROUPS:
        least = max(least, tally.people // _MAX_GROUPS)
    rarest = (design.floor + np.outer(design.slope, best)).min(axis=1)
    # This is each level's size, as a part of what a group needs.
    parts = tally.sizes * np.minimum(1 / least, rarest / _LEAST_EXPECTED)
    reached, cuts = np.r_[0, np.cumsum(parts[order])], [0]
    while (cut := int(np.searchsorted(reached, reached[cuts[-1]] + 1 - 1e-9))) < len(reached):
        cuts.append(cut)
    return np.split(order, cuts[1:-1])


def levels_agree_p(tally: Tally) -> float | None:
    """Test by likelihood ratio that all levels have the same shares.

    Small levels are joined first. The result is None unless that leaves two groups or more.
    """
    present = tally.select(tally.sizes > 0)
    if len(present.counts) < 2:
        return None
    pooled = _Likelihood.of(present)
    best = pooled.maximum()
    if len(groups := _testable_groups(present, best)) < 2:
        return None
    apart = (_Likelihood.of(present.select(levels)) for levels in groups)
    gain = sum(own.at(own.maximum()) for own in apart) - pooled.at(best)
    return float(chdtrc((len(groups) - 1) * (present.design.outcomes - 1), max(2 * gain, 0)))
