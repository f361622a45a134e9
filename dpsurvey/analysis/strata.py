"""Shares and intervals from the noisy counts of strata, each of which has a weight.

A share is a ratio of weighted sums of unclipped counts, and has the interval of `holders.py` with
the variances of a stratified sample. A stratum whose weight brings it to a known share of the
population adds only the variance within it, and the noise on its size.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders, Ratios
from dpsurvey.analysis.rows import Mask
from dpsurvey.analysis.shares import PSEUDO_REPORTS
from dpsurvey.analysis.tally import Floats

# A stratum's variance is worked out from its shares. Noisy shares would make it too small, so they
# are drawn towards those of everybody, as if true shares varied between strata by this variance.
_BETWEEN_STRATA = 0.125


@dataclass(frozen=True)
class Strata:
    """One item's counts. The first axis of every array but `level_weights` is the stratum."""

    counts: Floats  # x outcome
    mix: Floats  # x level
    level_weights: Floats
    noise: Floats  # x stratum: the covariance of `NoisyHolders.variance`
    size_noise: Floats  # x stratum: the covariance of the noise on the sizes
    excess_kurtosis: float  # of the noise on one stratum's count
    weight: Floats
    is_matched: Mask  # whether its weight brings it to its share of the population

    @cached_property
    def sizes(self) -> Floats:
        return np.asarray(np.maximum(self.counts.sum(axis=1), 1e-9))

    @cached_property
    def influence(self) -> Floats:
        """Each stratum's part of the variance, if people were alike in all of them."""
        parts = self.sizes * self.weight**2
        return np.asarray(parts / parts.sum())

    @cached_property
    def relative_weight(self) -> Floats:
        """Weights in units of the weight of the people who add most of the variance.

        Pseudo-reports count as such people, to allow for a rare answer that none of them gave.
        """
        return np.asarray(self.weight / (self.influence @ self.weight))

    def holders(self) -> "WeightedHolders":
        weight = self.relative_weight
        spread = float((weight**4).sum() / (weight @ weight) ** 2)
        return WeightedHolders(
            weight @ self.counts,
            self.influence @ self.mix,
            self.level_weights,
            float(weight @ self.noise @ weight),
            excess_kurtosis=self.excess_kurtosis * spread,
            strata=self,
        )


@dataclass(frozen=True, kw_only=True)
class WeightedHolders(NoisyHolders):
    strata: Strata

    def _ratios_of(
        self, sets: Sequence[Collection[int]], among: int, counts: Floats, widths: Floats
    ) -> Ratios:
        own = self.strata.counts
        tops = np.column_stack([own[:, list(outcomes)].sum(axis=1) for outcomes in sets])
        answered, rest = own[:, :among].sum(axis=1), own[:, among:].sum(axis=1)
        classes = np.broadcast_arrays(tops, answered[:, None] - tops, rest[:, None])
        return _StratifiedRatios(self, counts, widths, np.stack(classes, axis=2))


class _StratifiedRatios(Ratios):
    """Arrays of its own are stratum x ratio x class of outcomes."""

    def __init__(
        self, item: WeightedHolders, counts: Floats, widths: Floats, of_strata: Floats
    ) -> None:
        strata = self._strata = item.strata
        self._of_strata, self._weight = of_strata, strata.relative_weight
        self._people = strata.sizes + 2 * PSEUDO_REPORTS * strata.influence
        u = (item.weights - 1) / len(item.counts)
        self._each_u, self._each_uw = strata.mix @ u, strata.mix @ (u * item.weights)
        super().__init__(item, counts, widths)

    @cached_property
    def _shares(self) -> Floats:
        strata = self._strata
        noise = (strata.noise.diagonal() + strata.size_noise.diagonal() / 4) / self._people
        prior = ((1 / 4 + self._each_uw + noise) / _BETWEEN_STRATA)[:, None, None]
        own = np.maximum(self._of_strata + strata.influence[:, None, None] * self._pseudo, 0)
        own += prior * self._holders / self._size
        return np.asarray(own / own.sum(axis=2, keepdims=True))

    def _centres(self, a: Floats, shares: Floats) -> Floats:
        """Return what the weighting takes off the mean of `a` for one more person in a stratum."""
        means, mass = (shares * a).sum(axis=2), self._weight * self._people
        overall, matched = mass @ means / mass.sum(), mass * self._strata.is_matched
        gap = matched @ means / (matched.sum() or 1) - overall
        own = means - gap / self._weight[:, None]
        return np.asarray(np.where(self._strata.is_matched[:, None], own, overall))

    def _sampling(self, a: Floats) -> Floats:
        squares = (a - self._centres(a, self._shares)[:, :, None]) ** 2
        return np.asarray(self._weight**2 * self._people @ (self._shares * squares).sum(axis=2))

    def _covariances(
        self, a: Floats, b: Floats, holders: Floats | None = None
    ) -> tuple[Floats, Floats]:
        shares = self._shares
        if holders is not None:
            shares = np.broadcast_to(holders / self._size, shares.shape)
        k, squared = self._outcomes, self._weight**2 * self._people
        apart = (a - self._mean(a)) * (b - self._mean(b))
        spread = (self._widths * apart).sum(axis=1)
        randomizing = k * (squared * self._each_u) @ (shares * apart).sum(axis=2)
        randomizing += squared @ self._each_uw * spread
        by_size_a, by_size_b = (
            self._weight[:, None] * (self._mean(own)[:, 0] - self._centres(own, shares))
            for own in (a, b)
        )
        of_sizes = (by_size_a * (self._strata.size_noise @ by_size_b)).sum(axis=0)
        return randomizing, self._item.variance * k / (k - 1) * spread + of_sizes

    def _worst_excess(self, a: Floats) -> Floats:
        return np.asarray(super()._worst_excess(a) * (self._weight**2 @ self._people) / self._size)
