"""Shares and means under survey weights.

An estimate is a ratio of weighted sums of z, so the choice of level may depend on the answer. Its
standard error is by linearization. Raking takes out what the raked questions explain, so the error
is then that of the residuals of a regression on them (Deville and Särndal 1992).

Its interval starts as the usual one for a sample of Kish's effective size, and is then stretched by
the ratio of the linearized error to the error that this size implies. It is stretched further if a
few heavy people carry that error, and to allow for the bias of trimmed weights.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array
from scipy.special import stdtrit

from dpsurvey.analysis import merged
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.means import Sums, estimate_mean
from dpsurvey.analysis.raking import RakingRegression, design_effect
from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.shares import PSEUDO_REPORTS, estimate_shares
from dpsurvey.analysis.tally import Design, Estimate, Floats, Tally

# A bias can make an interval miss on one side only, so a one-sided limit is enough to allow for it.
# This part of a 95% interval's reach gives a limit that holds 96 times in 100.
_ONE_SIDED = 0.9


def taking_in(own: Estimate, other: Estimate) -> Estimate:
    """Widen an interval so that it holds also if the other estimate has the right weights."""
    low, high = (
        end if end in (0, 1) else other.estimate + _ONE_SIDED * (end - other.estimate)
        for end in (other.low, other.high)
    )
    return replace(own, low=min(own.low, low), high=max(own.high, high))


@dataclass(frozen=True)
class WeightedFigure:
    """An estimate, with two vectors that give what raking takes from its variance."""

    found: Estimate
    slopes: Floats
    leftover: Floats

    def correlation(self, other: "WeightedFigure") -> float:
        """Return the correlation with a figure for other people, which comes of raking alone."""
        covariance = self.slopes @ other.leftover + other.slopes @ self.leftover
        return float(np.clip(covariance / (self.found.se * other.found.se or math.inf), -1, 1))

    def allowing_for(self, untrimmed: "WeightedFigure") -> "WeightedFigure":
        """Widen the interval of a figure with trimmed weights, to take in what trimming moved."""
        return replace(self, found=taking_in(self.found, untrimmed.found))


@dataclass(frozen=True)
class WeightedSample:
    """Rows of which row i stands for `count[i]` people, each with the weight `weight[i]`."""

    count: Floats
    weight: Floats
    _categories: Integers  # margin x row, numbered through all the margins
    _raking: RakingRegression
    untrimmed: "WeightedSample | None" = None

    @classmethod
    def of(cls, count: Floats, weight: Floats, margins: Sequence[Integers] = ()) -> Self:
        """Describe a whole sample. Give the `margins` only if the weights were raked to them."""
        categories, start = np.zeros((len(margins), len(count)), np.intp), 0
        for number, codes in enumerate(margins):
            categories[number] = start + codes.astype(np.intp)
            start = int(categories[number].max()) + 1
        return cls(count, weight, categories, RakingRegression(count, weight, categories))

    @classmethod
    def joined(cls, parts: Sequence["WeightedSample"]) -> Self:
        """Put several samples together. Each keeps its weights, which then count as fixed."""
        count = np.concatenate([own.count for own in parts])
        whole = cls.of(count, np.concatenate([own.weight for own in parts]))
        if not any(own.untrimmed for own in parts):
            return whole
        return replace(whole, untrimmed=cls.joined([own.untrimmed or own for own in parts]))

    def trimmed_to(self, weight: Floats) -> Self:
        """Give a whole sample trimmed weights. They miss the margins, so they count as fixed."""
        return replace(self.of(self.count, weight), untrimmed=self)

    def where(self, chosen: Mask | Integers) -> Self:
        """Return a subgroup. Its people keep the weights that they have in the whole sample."""
        return replace(
            self,
            count=self.count[chosen],
            weight=self.weight[chosen],
            _categories=self._categories[:, chosen],
            untrimmed=self.untrimmed and self.untrimmed.where(chosen),
        )

    @cached_property
    def people(self) -> float:
        return float(self.count.sum())

    @cached_property
    def total(self) -> float:
        return float(self.count @ self.weight)

    @cached_property
    def design_effect(self) -> float:
        return design_effect(self.count, self.weight)

    @property
    def effective_size(self) -> float:
        return self.people / self.design_effect

    @cached_property
    def _doubt(self) -> float:
        """Return how much wider Student's interval is because the heavy people are few.

        A variance is a sum of squared weights, so its degrees of freedom are their effective size.
        """
        squares = (self.weight / self.weight.max()) ** 2
        freedom = self.people / design_effect(self.count, squares)
        return float(stdtrit(freedom, 0.975) / stdtrit(self.effective_size, 0.975))

    def figures(
        self,
        kind: Integers,
        influence: Floats,
        usual: Sequence[Estimate],
        step: Floats | float,
        divisor: float,
    ) -> list[WeightedFigure]:
        """Correct the errors and intervals of estimates that were made at the effective size.

        A person in row i moves figure j by their weight times `influence[kind[i], j]`. One more
        person of weight 1 who held a rare answer would move it by about `step`.
        """
        raking, kinds = self._raking, len(influence)
        once, squared = self.count * self.weight, self.count * self.weight**2

        def by_category(values: Floats) -> Floats:
            margins = len(self._categories)
            places = (self._categories.ravel(), np.tile(kind, margins))
            table = csr_array((np.tile(values, margins), places), shape=(raking.size, kinds))
            return np.asarray(table @ influence)

        slopes = raking.inverse @ by_category(self.count)
        leftover = raking.spread @ slopes / 2 - by_category(squared)
        variance = np.bincount(kind, squared, kinds) @ influence**2
        variance = np.maximum(variance + 2 * (slopes * leftover).sum(axis=0), 0)
        typical = self.total / self.effective_size
        implied = typical * np.bincount(kind, once, kinds) @ influence**2
        # With few holders neither variance can be trusted, so pseudo-reports steady their ratio.
        pseudo = PSEUDO_REPORTS * (typical * step) ** 2
        stretch = self._doubt * np.sqrt((variance + pseudo) / (implied + pseudo))
        errors = np.sqrt(divisor * variance * raking.people / max(raking.people - 1, 1))
        varies = (implied > 1e-18).tolist()
        found = map(_stretched, usual, stretch.tolist(), errors.tolist(), varies)
        return list(map(WeightedFigure, found, slopes.T, leftover.T))

    def mean(self, values: Integers, span: int, divisor: float = 1) -> WeightedFigure | None:
        """Estimate the mean of values from 0 to `span`, as a share of it. Larger ones are missing.

        `divisor` makes the sample count as that many times smaller.
        """
        given = self.where(values <= span)
        if not given.total:
            return None
        distinct, kind = np.unique(values[values <= span], return_inverse=True)
        places = distinct / span
        size = max(given.effective_size / divisor, 1)
        shares = np.bincount(kind, given.count * given.weight) / given.total
        sums = Sums(size, size * float(shares @ places), size * float(shares @ places**2))
        if (usual := estimate_mean(sums, 1)) is None:
            return None
        influence = (places - usual.estimate)[:, None] / given.total
        step = max(usual.estimate, 1 - usual.estimate) / given.total / 2
        (figure,) = given.figures(kind, influence, [usual], step, divisor)
        untrimmed = self.untrimmed.mean(values, span, divisor) if self.untrimmed else None
        return figure.allowing_for(untrimmed) if untrimmed else figure


def _stretched(usual: Estimate, stretch: float, se: float, varies: bool) -> Estimate:
    """Stretch an interval about its estimate. An end that was cut off at 0 or 1 stays there."""
    middle = usual.estimate
    low = max(middle - stretch * (middle - usual.low), 0) if usual.low > 0 else 0
    high = min(middle + stretch * (usual.high - middle), 1) if usual.high < 1 else 1
    # At an end of the range, or when all reports agree, the linearized error may be zero.
    return Estimate(middle, se if varies and 0 < middle < 1 else stretch * usual.se, low, high)


class WeightedTally:
    """One item's reports in a weighted sample, whose weights must not all be 0.

    `divisor` makes the sample count as that many times smaller.
    """

    def __init__(
        self,
        sample: WeightedSample,
        design: Design,
        level: Integers,
        outcome: Integers,
        divisor: float = 1,
    ) -> None:
        self.sample, self.design, shape = sample, design, design.floor.shape
        kinds, self._kind = np.unique(
            np.ravel_multi_index((level, outcome), shape), return_inverse=True
        )
        self._level, self._outcome = np.unravel_index(kinds, shape)
        self._weights = np.bincount(self._kind, sample.count * sample.weight)
        counts, self._divisor = np.zeros(shape), divisor
        size = max(sample.effective_size / divisor, 1)
        counts[self._level, self._outcome] = self._weights * size / sample.total
        self.effective = Tally(counts, design)
        self._untrimmed: WeightedTally | None = None
        if sample.untrimmed:
            self._untrimmed = WeightedTally(sample.untrimmed, design, level, outcome, divisor)

    def _z(self, members: Floats) -> Floats:
        """Return each kind of report's z for some sets of outcomes, given as outcome x set."""
        floor = (self.design.floor @ members)[self._level]
        return np.asarray((members[self._outcome] - floor) * self.design.weight[self._level, None])

    def _figures(
        self, members: Floats, among: int | None, usual: Sequence[Estimate]
    ) -> list[WeightedFigure]:
        outcomes = np.arange(self.design.outcomes)
        tops = self._z(members)
        bottom = self._z((outcomes < (among or len(outcomes)))[:, None].astype(float))
        base = float(self._weights @ bottom[:, 0])
        influence = (tops - bottom * (self._weights @ tops / base)) / base
        report = self._weights @ self.design.weight[self._level] / self.sample.total
        return self.sample.figures(self._kind, influence, usual, report / base, self._divisor)

    def shares(self, among: int | None = None) -> list[WeightedFigure] | None:
        """Estimate shares among the first `among` outcomes, or all; None if they may be empty."""
        tally = self.effective
        usual = NoisyHolders.of_tally(tally).shares(among) if among else estimate_shares(tally)
        if usual is None:
            return None
        figures = self._figures(np.eye(self.design.outcomes, len(usual)), among, usual)
        if self._untrimmed is None:
            return figures
        untrimmed = self._untrimmed.shares(among)
        return untrimmed and list(map(WeightedFigure.allowing_for, figures, untrimmed))

    def merged(self, outcomes: Sequence[int], among: int | None) -> WeightedFigure | None:
        """Estimate the share of these outcomes together."""
        if (usual := merged.of_tally(self.effective, outcomes, among)) is None:
            return None
        members = np.isin(np.arange(self.design.outcomes), outcomes)[:, None].astype(float)
        (figure,) = self._figures(members, among, [usual])
        if self._untrimmed is None:
            return figure
        untrimmed = self._untrimmed.merged(outcomes, among)
        return untrimmed and figure.allowing_for(untrimmed)
