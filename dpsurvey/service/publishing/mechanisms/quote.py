"""What a mechanism is told, and what it offers in return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from dpsurvey.analysis.planning import USELESS_MARGIN
from dpsurvey.analysis.tally import Design
from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry, ReleaseGroup, ReleaseRequest
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.accounting import as_decimal
from dpsurvey.privacy.weighted_counts import integer_weight
from dpsurvey.service.publishing.mechanisms.crossing import Crossing

Fields = dict[str, Any]  # of a `Release`

# The fields of a request that only some mechanisms take.
OPTIONS = ("by", "value", "threshold", "max_hits")


@dataclass(frozen=True)
class Order:
    """Public facts only, so that no cost, margin or refusal can depend on the reports."""

    survey: Survey
    request: ReleaseRequest
    sizes: Sequence[int]  # people at each level
    assumed_share: float | None = None  # the true share at which to state the margin

    @property
    def question(self) -> Question:
        return self.survey.question(self.request.question)

    @property
    def share(self) -> Fraction:
        return as_decimal(self.request.share)

    @property
    def true_share(self) -> float:
        """Unless one is assumed, that at which sampling matters most."""
        return 0.5 if self.assumed_share is None else self.assumed_share

    @property
    def levels(self) -> list[int]:
        """Those with somebody in them. The others pay nothing."""
        return [level for level, size in enumerate(self.sizes) if size]

    @property
    def item_ids(self) -> tuple[str, ...]:
        return tuple(item.id for item in self.question.items)

    @cached_property
    def design(self) -> Design:
        """Of each of the question's items."""
        item = self.question.items[0]
        return Design.of_epsilons(self.survey.epsilons(item), item.outcomes)

    def weights(self, levels: Sequence[int]) -> tuple[int, ...]:
        return tuple(integer_weight(self.design.weight[level]) for level in levels)

    def group(self, levels: Sequence[int], **ran_at: Any) -> ReleaseGroup:
        return ReleaseGroup(
            levels=[self.survey.levels[level].id for level in levels],
            responses=sum(self.sizes[level] for level in levels),
            **ran_at,
        )


@dataclass(frozen=True)
class Quote:
    """The cost and accuracy of a release, and the two steps that make it.

    Only `measure` sees data: a `Snapshot`, or the table of `crossing` if there is one. It gives
    the mechanism's noisy output, and `describe` makes the release's fields from that alone.
    """

    entry: LedgerEntry  # the most that it can cost
    margin: float
    measure: Callable[[Any], Any]
    describe: Callable[[Any], Fields]
    groups: list[ReleaseGroup] = field(default_factory=list)
    # What each level would allow, in the groups' epsilon. Empty where `grouping` plays no part.
    allowances: Sequence[float] = ()
    crossing: Crossing | None = None
    margin_people: float | None = None
    warnings: Sequence[str] = ()
    # For a mechanism that may stop early: what it did cost, judging by what it published.
    settle: Callable[[Fields], LedgerEntry] | None = None

    @property
    def useless(self) -> bool:
        return self.margin > USELESS_MARGIN

    def draw(self, data: Any) -> Fields:
        return self.describe(self.measure(data))


@dataclass(frozen=True)
class Mechanism:
    """Call it for a quote."""

    quote: Callable[[Order], Quote]
    objection: Callable[[Survey, Question], Problem | None]  # to publishing this question so
    options: tuple[str, ...] = ()

    def __call__(self, order: Order) -> Quote:
        if problem := self.objection(order.survey, order.question):
            raise InvalidInput(problem)
        for name in OPTIONS:
            if name not in self.options and getattr(order.request, name) is not None:
                raise InvalidInput.at(
                    name, f"does not go with the mechanism {order.request.mechanism}"
                )
        return self.quote(order)
