"""Shares and intervals from noisy counts of the people who hold each outcome of one item.

The noise is the randomizing, a release's noise, or both. For a release only the mechanism's output
and public facts are read, so this costs no privacy. Every share is a ratio: the holders of some
outcomes, over those of some more. Its interval is Fieller's, after Agresti and Coull's
pseudo-reports, and is widened so that it holds given that it is shown.

With u = q w = (w - 1) / k for a person's level, a person who holds x adds a_x to a weighted sum of
the counts on average. The mean of its square is a_x**2 + k u (a_x - mean a)**2 + u w S, where S is
the sum over outcomes of (a - mean a)**2.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.released import LAPLACE_95
from dpsurvey.analysis.shares import PSEUDO_REPORTS, into_range, lone_report_variance, multiplier
from dpsurvey.analysis.tally import Z95, Estimate, Floats, Tally

# A ratio is shown only if its denominator is this many standard errors above zero. At 1.96, noise
# alone would pass now and then, and those intervals are the most likely to miss.
CLEARLY_ABOVE_ZERO = 3
# An interval is much widened while its denominator is within this many more of being left out.
_WIDEN_WITHIN = 3

# The counts do not show which levels the holders chose. Intervals are for holders who chose like
# everybody else, but never have less than this part of the variance that the worst choice would
# give. In a large sample they are then at 95% in the first case, and at 94% or more in any other.
_PART_OF_WORST = 0.92

# For each ratio, outcomes fall in three classes: in its top, only in its bottom, and in neither.
_TOP, _BOTTOM = np.array([1.0, 0, 0]), np.array([1.0, 1, 0])


@dataclass(frozen=True)
class NoisyHolders:
    counts: Floats  # unbiased, so some may be negative; they add up to the number of people
    mix: Floats  # the share of these people at each level
    weights: Floats  # each level's w
    variance: float  # of the noise on each count, apart from the noise on their sum
    size_variance: float = 0.0  # of the noise on their sum
    excess_kurtosis: float = 0.0  # of the noise on a count
    # The people by which a noisy size passed a seal's least size, if it had to do so to be shown.
    above_seal: float | None = None

    @classmethod
    def of_tally(cls, tally: Tally) -> "NoisyHolders":
        """Debias a survey's reports, of which there must be at least one."""
        own = tally.select(tally.sizes > 0)
        counts = own.design.weight @ (own.counts - own.sizes[:, None] * own.design.floor)
        return cls(counts, own.sizes / own.people, own.design.weight, 0.0)

    @property
    def size(self) -> float:
        return float(self.counts.sum())

    def shares(self, among: int | None = None) -> list[Estimate] | None:
        """Estimate shares among the first `among` outcomes, or all; None if they may be empty."""
        return self.merged([[n] for n in range(among or len(self.counts))], among)

    def merged(
        self, sets: Sequence[Collection[int]], among: int | None = None
    ) -> list[Estimate] | None:
        """Estimate the share of each set of outcomes. The sets must split the first `among`."""
        if (ratios := self._ratios(sets, among or len(self.counts))) is None:
            return None
        se, middle, reach = ratios.intervals()
        low, high = np.clip([middle - reach, middle + reach], 0, 1)
        found = zip(into_range(ratios.unbiased), se, low, high, strict=True)
        return [
            Estimate(*map(float, (share, se, min(low, share), max(high, share))))
            for share, se, low, high in found
        ]

    @property
    def margin(self) -> float:
        """Half the first outcome's interval before it is cut to the range, and at most 1."""
        ratios = self._ratios([[0]], len(self.counts))
        return min(float(ratios.intervals()[2][0]), 1.0) if ratios else 1.0

    def _ratios(self, sets: Sequence[Collection[int]], among: int) -> "Ratios | None":
        if (answered := float(self.counts[:among].sum())) <= 1e-6 or self.size <= 0:
            return None
        tops = [(self.counts[list(own)].sum(), len(own)) for own in sets]
        counts = np.array([(top, answered - top, self.size - answered) for top, _ in tops])
        widths = np.array([(n, among - n, len(self.counts) - among) for _, n in tops], float)
        ratios = self._ratios_of(sets, among, counts, widths)
        return ratios if ratios.clearance > 0 else None

    def _ratios_of(
        self, sets: Sequence[Collection[int]], among: int, counts: Floats, widths: Floats
    ) -> "Ratios":
        return Ratios(self, counts, widths)


class Ratios:
    """Several ratios of one item. Arrays are ratio x class of outcomes."""

    def __init__(self, item: NoisyHolders, counts: Floats, widths: Floats) -> None:
        self._item, self._widths, self._outcomes = item, widths, len(item.counts)
        self._u = (item.weights - 1) / self._outcomes
        self._mean_u = float(item.mix @ self._u)
        by_chance = 2 * self._mean_u * widths
        self._counts = counts + PSEUDO_REPORTS * (item.mix @ item.weights * _BOTTOM - by_chance)
        self._size = item.size + 2 * PSEUDO_REPORTS
        possible = np.maximum(self._counts, 0)
        self._holders = possible * (self._size / possible.sum(axis=1, keepdims=True))
        answered = float(counts[0] @ _BOTTOM)
        self._pseudo = self._counts - counts
        self.unbiased = counts[:, 0] / answered
        self._bottom_parts = np.array(self._covariances(_BOTTOM, _BOTTOM))
        self._bottom_variance = np.maximum(np.add(*self._bottom_parts), 1e-18)
        # The denominator stands so many standard errors above what is needed to show the ratios.
        # Its variance is taken to be at least what it would be if nobody were in it.
        if_empty = np.add(*self._covariances(_BOTTOM, _BOTTOM, self._size * (1 - _BOTTOM)))
        variance = np.maximum(self._bottom_variance, if_empty).max()
        self.clearance = answered / variance**0.5 - CLEARLY_ABOVE_ZERO
        if item.above_seal is not None and item.size_variance:
            above = max(item.above_seal / item.size_variance**0.5, 1e-3)
            self.clearance = min(self.clearance, above)

    def _mean(self, a: Floats) -> Floats:
        return np.asarray((self._widths * a).sum(axis=1, keepdims=True) / self._outcomes)

    def _covariances(
        self, a: Floats, b: Floats, holders: Floats | None = None
    ) -> tuple[Floats, Floats]:
        """Return the covariance of two weighted sums of counts: from randomizing, and noise."""
        item, k = self._item, self._outcomes
        holders = self._holders if holders is None else holders
        mean_a, mean_b = self._mean(a), self._mean(b)
        apart = (a - mean_a) * (b - mean_b)
        spread = (self._widths * apart).sum(axis=1)
        per_person = item.mix @ (self._u * item.weights) * spread
        randomizing = k * self._mean_u * (holders * apart).sum(axis=1) + self._size * per_person
        noise = item.variance * k / (k - 1) * spread + item.size_variance * (mean_a * mean_b)[:, 0]
        return randomizing, noise

    def _sampling(self, a: Floats) -> Floats:
        """Return the variance, from who was sampled, of a weighted sum that is 0 on average."""
        return np.asarray((self._holders * a**2).sum(axis=1))

    def _worst_excess(self, a: Floats) -> Floats:
        """Return how much more variance there is if those who count most chose the most noise."""
        apart = (a - self._mean(a)) ** 2
        first = np.argsort(-apart, axis=1)
        apart, holders = (np.take_along_axis(x, first, axis=1) for x in (apart, self._holders))
        noisiest = np.argsort(-self._u)
        mix = self._item.mix[noisiest]
        steps = np.cumsum([[0, *mix], [0, *(mix * self._u[noisiest])]], axis=1) * self._size
        taken = np.diff(np.interp(holders.cumsum(axis=1), *steps), axis=1, prepend=0)
        return np.asarray(self._outcomes * (apart * (taken - holders * self._mean_u)).sum(axis=1))

    def intervals(self) -> tuple[Floats, Floats, Floats]:
        """Return each ratio's standard error, and the middle and half the width of its interval.

        With little clearance, the ratios may be shown only because noise inflated the denominator.
        Its error then counts for more. Noise with heavy tails is then large in the other counts
        too, so that counts for more as well.
        """
        bottom = np.maximum(self._counts @ _BOTTOM, 1e-9)
        centre = np.clip(self._counts @ _TOP / bottom, 0, 1)
        residual = _TOP - centre[:, None] * _BOTTOM
        randomizing, noise = self._covariances(residual, residual)
        usual = self._sampling(residual) + randomizing + noise
        usual += lone_report_variance(self._item.weights)
        variance = np.maximum(usual, _PART_OF_WORST * (usual + self._worst_excess(residual)))
        heaviness = max(self._item.excess_kurtosis, 0) / 3
        tail = (LAPLACE_95 - Z95) * heaviness * (noise / variance) ** 2
        squared = (multiplier(bottom - 2 * PSEUDO_REPORTS) + tail) ** 2
        both = np.add(*self._covariances(residual, _BOTTOM))
        own, doubt = self._bottom_variance, (_WIDEN_WITHIN / self.clearance) ** 2
        # The randomizing has heavy tails where a single report is much of its variance.
        lone = np.minimum(self._item.weights.max() ** 2 / own, 1)
        by_randomizing, by_noise = self._bottom_parts / own
        outliers = doubt**2 * (
            lone * randomizing * by_randomizing + 2 * heaviness * noise * by_noise
        )
        # A share at a distance d from the centre is in the interval if a d**2 + 2 b d <= c.
        a = bottom**2 - (squared + doubt) * own
        b = (squared + doubt) * both
        c = squared * variance + doubt * both**2 / own + outliers
        bounded = a > 0
        a = np.where(bounded, a, 1)
        reach = np.where(bounded, np.sqrt(b**2 + a * c) / a, np.inf)
        return np.sqrt(variance) / bottom, centre - b / a, reach
