"""What a mechanism is told, and what it offers in return."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

from dpsurvey.analysis.planning import USELESS_MARGIN
from dpsurvey.analysis.tally import Design
from dpsurvey.model.estimates import Group
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry, ReleaseRequest
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.accounting import as_decimal
from dpsurvey.privacy.weighted_counts import integer_weight


@dataclass(frozen=True)
class Order:
    """Public facts only, so that no cost, margin or refusal can depend on the reports."""

    survey: Survey
    request: ReleaseRequest
    sizes: Sequence[int]  # people at each level
    assumed_share: float = 0.5  # the true share at which to state the margin

    @property
    def question(self) -> Question:
        return self.survey.question(self.request.question)

    @property
    def share(self) -> Fraction:
        return as_decimal(self.request.share)

    @cached_property
    def design(self) -> Design:
        """Of each of the question's items."""
        item = self.question.items[0]
        return Design.of_epsilons(self.survey.epsilons(item), item.outcomes)

    def weights(self, levels: Sequence[int]) -> tuple[int, ...]:
        return tuple(integer_weight(self.design.weight[level]) for level in levels)


@dataclass(frozen=True)
class Quote:
    """The cost and accuracy of a release. Only `draw` sees data; it gives the release's fields."""

    entry: LedgerEntry
    margin: float
    draw: Callable[[Snapshot], dict[str, Any]]
    groups: list[Group] = field(default_factory=list)

    @property
    def useless(self) -> bool:
        return self.margin > USELESS_MARGIN
