"""The ways to put levels into groups. They go by allowances and head counts, which are public."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

from dpsurvey.model.releases import Grouping
from dpsurvey.privacy.partition import lost_utility, partition, waste
from dpsurvey.service.publishing.mechanisms.quote import Mechanism, Order, Quote


def split(order: Order, allowances: Sequence[float], least_people: int = 1) -> list[list[int]]:
    """The request's groups of level numbers, most private first."""
    request = order.request
    return partition(
        allowances,
        order.sizes,
        max(request.min_group, least_people),
        1 if request.grouping == "minimum" else request.max_groups,
        lost_utility if request.grouping == "utility" else waste,
    )


@dataclass(frozen=True)
class Column:
    """One level in the picture of a grouping."""

    level: str
    people: int
    allowed: float
    used: float


@dataclass(frozen=True)
class Alternative:
    """The same release under one grouping."""

    grouping: Grouping
    quote: Quote
    columns: list[list[Column]]  # for each group
    unused: float  # of the share on offer, the part that the average person is not charged

    @property
    def waste(self) -> float:
        """What `privacy_aware` makes least: the sum over people of (allowed - used) squared."""
        return sum(c.people * (c.allowed - c.used) ** 2 for group in self.columns for c in group)


def _alternative(mechanism: Mechanism, order: Order, grouping: Grouping) -> Alternative:
    request = order.request.model_copy(update={"grouping": grouping})
    quote = mechanism(replace(order, request=request))

    def column(level: str, used: float) -> Column:
        number = order.survey.level_number(level)
        return Column(level, order.sizes[number], quote.allowances[number], used)

    columns = [[column(level, group.epsilon) for level in group.levels] for group in quote.groups]
    paid = sum(order.sizes[level] * cost for level, cost in quote.entry.costs.items())
    return Alternative(grouping, quote, columns, float(1 - paid / sum(order.sizes) / order.share))


def alternatives(mechanism: Mechanism, order: Order) -> list[Alternative]:
    """One for each grouping, or none if the release has no use for groups."""
    if not mechanism(order).allowances:
        return []
    return [_alternative(mechanism, order, grouping) for grouping in get_args(Grouping)]
