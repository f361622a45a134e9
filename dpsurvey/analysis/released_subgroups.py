"""The shares and intervals that a release gives for one subgroup, from its noisy cells.

Only the cells and the variance of their noise are read, so this costs no privacy. The subgroup's
size is noisy too, so each share is a ratio, with Fieller's interval.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.ratios import CLEARLY_ABOVE_ZERO, fieller, pseudo_reports
from dpsurvey.analysis.released import margin_with_noise
from dpsurvey.analysis.shares import into_range
from dpsurvey.analysis.tally import Z95, Design, Estimate, Floats

_TOP, _BOTTOM = np.eye(2)


@dataclass(frozen=True)
class NoisyCells:
    cells: Floats  # level x outcome; some may be negative
    design: Design
    variances: Sequence[float]  # of the noise on each of a level's cells
    heavy_tailed: bool  # Laplace noise rather than Gaussian

    @property
    def size(self) -> float:
        return float(self.cells.sum())

    @property
    def size_margin(self) -> float:
        return self._margin(0, np.ones_like(self.cells))

    def _noise(self) -> Floats:
        return np.asarray(self.variances, dtype=float)[:, None]

    def _margin(self, sampling: float, weights: Floats) -> float:
        """Return half a 95% interval for the sum of the cells with these weights."""
        noises = (self._noise() * weights**2).ravel()
        # Treat the cells' noises as one Laplace noise that has the same excess kurtosis.
        heavy = [float(np.linalg.norm(noises))] if self.heavy_tailed else []
        return float(margin_with_noise(np.array(sampling), [noises.sum()], heavy))

    def _debiasing_weights(self, outcomes: slice) -> Floats:
        """Return how many holders of these outcomes a report in each cell stands for."""
        hit = np.zeros(self.design.outcomes)
        hit[outcomes] = 1
        by_chance = self.design.floor[:, outcomes].sum(axis=1, keepdims=True)
        return np.asarray((hit - by_chance) * self.design.weight[:, None])

    def _ratio(self, top: Floats, bottom: Floats, added: Floats) -> Estimate | None:
        """Estimate the ratio of two weighted sums of the cells, with `added` pseudo-reports."""
        both = np.array([top.ravel(), bottom.ravel()])
        sums = both @ (self.cells + added).ravel()
        people = np.maximum(self.cells, 0) + added
        covariance = (both * (people + self._noise()).ravel()) @ both.T
        if sums[1] <= 0:
            return None
        residual = top - np.clip(sums[0] / sums[1], 0, 1) * bottom
        sampling = float((people * residual**2).sum())
        if self.heavy_tailed and (noise := float((self._noise() * residual**2).sum())):
            covariance *= (self._margin(sampling, residual) / Z95) ** 2 / (sampling + noise)
        return fieller(sums, covariance, _TOP, _BOTTOM)

    def shares(self, among: int | None = None) -> list[Estimate] | None:
        """Estimate shares among the first `among` outcomes, or all; None if they may be empty."""
        among = among or self.design.outcomes
        bottom = self._debiasing_weights(slice(among))
        total = float((self.cells * bottom).sum())
        sampling = float((np.maximum(self.cells, 0) * bottom**2).sum())
        if total <= CLEARLY_ABOVE_ZERO / Z95 * self._margin(sampling, bottom):
            return None
        sizes = np.maximum(self.cells, 0).sum(axis=1)
        raw, intervals = [], []
        for outcome in range(among):
            top = self._debiasing_weights(slice(outcome, outcome + 1))
            raw.append(float((self.cells * top).sum()) / total)
            added = pseudo_reports(sizes, self.design.outcomes, outcome, among)
            intervals.append(self._ratio(top, bottom, added))
        if not all(intervals):
            return None
        found = zip(into_range(np.array(raw)), filter(None, intervals), strict=True)
        return [_in_range(float(share), interval) for share, interval in found]


def _in_range(share: float, raw: Estimate) -> Estimate:
    """Cut an interval to the range 0 to 1, keeping some width if its centre lies outside."""
    low = raw.low - max(raw.estimate - 1, 0)
    high = raw.high + max(-raw.estimate, 0)
    return Estimate(share, raw.se, min(max(low, 0), share), max(min(high, 1), share))


def expected_cells(design: Design, sizes: Floats, share: float) -> Floats:
    """Predict the cells of a subgroup with `sizes` people, `share` of whom hold outcome 0."""
    truth = np.full(design.outcomes, (1 - share) / (design.outcomes - 1))
    truth[0] = share
    return np.asarray(sizes[:, None] * (design.floor + np.outer(design.slope, truth)))
