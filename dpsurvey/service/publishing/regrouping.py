"""Pricing one release under each way to group the levels, so that an organiser can compare them."""

from dataclasses import dataclass, replace
from typing import get_args

from dpsurvey.model.releases import Grouping
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.pricing import PricedRelease, ReleaseInputs


@dataclass(frozen=True)
class GroupedLevel:
    people: int
    allowed: float  # the epsilon that the level allows
    used: float  # the epsilon that its group runs at


@dataclass(frozen=True)
class RegroupedRelease:
    priced: PricedRelease
    levels: list[list[GroupedLevel]]  # for each group
    waste: float  # the sum over people of (allowed - used) squared
    unused: float  # the part of the requested share that the average person is not charged


def _regrouped(inputs: ReleaseInputs, grouping: Grouping) -> RegroupedRelease:
    request, sizes = inputs.request.model_copy(update={"grouping": grouping}), inputs.sizes
    priced = mechanisms.price(replace(inputs, request=request))
    levels, allowed = [], priced.allowances
    for group in priced.groups:
        numbers = map(inputs.survey.level_number, group.levels)
        levels.append([GroupedLevel(sizes[n], allowed[n], group.epsilon) for n in numbers])
    waste = sum(own.people * (own.allowed - own.used) ** 2 for group in levels for own in group)
    paid = sum(sizes[level] * cost for level, cost in priced.entry.costs.items())
    return RegroupedRelease(priced, levels, waste, float(1 - paid / sum(sizes) / inputs.share))


def under_each_grouping(priced: PricedRelease) -> dict[Grouping, RegroupedRelease]:
    """Price the release again under each grouping, or under none if grouping has no effect."""
    groupings = get_args(Grouping) if priced.allowances else ()
    return {grouping: _regrouped(priced.inputs, grouping) for grouping in groupings}
