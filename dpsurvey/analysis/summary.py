"""One item's estimates from its rows, for everybody and by subgroup, perhaps under weights."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from dpsurvey.analysis.breakdown import Breakdown, break_down, weighted_differences, with_holm
from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.rows import Integers, Rows
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Estimate, Floats, Tally
from dpsurvey.analysis.weighted import WeightedFigure, WeightedSample, WeightedTally

# Past this ratio of the largest weight to the smallest, sums of weights lose the small ones.
WIDEST_WEIGHTS = 1e15


@dataclass(frozen=True)
class Summary:
    """An item's estimates. `shares` is the headline; the pooled ones are worked out when read.

    If they are weighted, `unweighted` has the estimates for the same people without the weights.
    """

    responses: int
    missing: int
    shares: list[Estimate]
    _tally: Tally = field(repr=False, compare=False)
    design_effect: float = 1.0
    unweighted: "Summary | None" = None

    @property
    def effective_size(self) -> float:
        """The number of responses that would be about as precise without weights."""
        return self.responses / self.design_effect

    @cached_property
    def pooled(self) -> list[Estimate] | None:
        """The shares if they are the same under every design. They cannot be weighted."""
        return None if self.unweighted else estimate_pooled(self._tally)

    @cached_property
    def levels_agree_p(self) -> float | None:
        """The p-value for that assumption, or None with weights, one design or too few people."""
        return None if self.unweighted else levels_agree_p(self._tally)


@dataclass(frozen=True)
class SubgroupSummary(Breakdown):
    """A breakdown with each subgroup's design effect and, if weighted, its `unweighted` twin."""

    design_effect: list[float]
    unweighted: Breakdown | None

    @property
    def effective_size(self) -> list[float]:
        return [n / effect for n, effect in zip(self.responses, self.design_effect, strict=True)]


def part_of_sample(count: Floats, weight: Floats, others: float) -> WeightedSample:
    """Describe rows with fixed weights above 0, from a sample that has `others` people besides."""
    whole = WeightedSample.of(np.r_[count, others], np.r_[weight / weight.max(), 0])
    return whole.where(np.arange(len(count)))


def _weighted_shares(rows: Rows, sample: WeightedSample) -> list[WeightedFigure]:
    used, level = np.unique(rows.level, return_inverse=True)
    return WeightedTally(sample, rows.design.select(used), level, rows.outcome).shares() or []


def summarise(rows: Rows, missing: int, sample: WeightedSample | None = None) -> Summary:
    """Estimate each outcome's share. `sample` has the weights of the same rows, if any."""
    tally = rows.tally()
    plain = Summary(tally.people, missing, estimate_shares(tally), tally)
    if sample is None:
        return plain
    shares = [figure.found for figure in _weighted_shares(rows, sample)]
    return Summary(tally.people, missing, shares, tally, sample.design_effect, plain)


def summarise_subgroups(
    rows: Rows, group: Integers, groups: int, sample: WeightedSample | None = None
) -> SubgroupSummary:
    """Estimate and compare the subgroups' shares. Rows of group -1 are left out."""
    plain, effects = break_down(rows.tallies(group, groups), yes=1), [1.0] * groups
    if sample is None:
        return SubgroupSummary(plain.responses, plain.shares, plain.differences, effects, None)
    figures: list[list[WeightedFigure]] = [[] for _ in range(groups)]
    for number in np.flatnonzero(plain.responses).tolist():
        own = np.flatnonzero(group == number)
        part = sample.where(own)
        figures[number] = _weighted_shares(rows.where(own), part)
        effects[number] = part.design_effect
    sizes = [people / effect for people, effect in zip(plain.responses, effects, strict=True)]
    outcomes = [1] if rows.design.outcomes == 2 else range(rows.design.outcomes)
    shares = [[figure.found for figure in own] or None for own in figures]
    differences = with_holm(weighted_differences(figures, sizes, outcomes))
    return SubgroupSummary(plain.responses, shares, differences, effects, plain)
