"""What a mechanism is given to price a release, and the priced release that it returns."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import cached_property
from typing import Any

from dpsurvey.analysis.planning import USELESS_MARGIN
from dpsurvey.analysis.tally import Design
from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import LedgerEntry, ReleaseGroup, ReleaseRequest
from dpsurvey.model.selection import splitting_question
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.accounting import as_charged, as_decimal
from dpsurvey.privacy.weighted_counts import integer_weight

Costs = Mapping[int, Fraction]  # level number -> fraction of its whole budget
ReleaseFields = dict[str, Any]


def in_epsilon(survey: Survey, costs: Costs) -> dict[str, float]:
    return {
        level.id: float(survey.budgets[number].epsilon * costs.get(number, 0))
        for number, level in enumerate(survey.levels)
    }


def rounded_up(entry: LedgerEntry) -> LedgerEntry:
    return replace(entry, costs={level: as_charged(cost) for level, cost in entry.costs.items()})


def has_credit(survey: Survey, question: Question, used_credits: Collection[str]) -> bool:
    """Return whether shares of everybody can count the question's randomizing as their noise."""
    unused = not any(item.id in used_credits for item in question.items)
    return question.randomized and unused and not survey.delta


@dataclass(frozen=True)
class ReleaseInputs:
    """The facts that price a release. All are public, so a cost, margin or refusal is too."""

    survey: Survey
    request: ReleaseRequest
    sizes: Sequence[int]  # people at each level
    assumed_share: float | None = None  # the true share at which to state the margin
    used_credits: Collection[str] = frozenset()  # the items whose credit earlier releases used

    @property
    def question(self) -> Question:
        return self.survey.question(self.request.question)

    @property
    def by(self) -> Question:
        """Return the plain question whose answers are the subgroups, or refuse the request."""
        if self.request.by is None:
            raise InvalidInput.at("by", "is required: name the plain question to split by")
        if (by := splitting_question(self.survey, self.request.by)).id == self.request.question:
            raise InvalidInput.at("by", "must differ from the question")
        return by

    @property
    def share(self) -> Fraction:
        return as_decimal(self.request.share)

    @property
    def true_share(self) -> float:
        """Return the assumed true share, or else a half, at which sampling matters most."""
        return 0.5 if self.assumed_share is None else self.assumed_share

    @property
    def levels(self) -> list[int]:
        """List the levels that somebody chose. The others pay nothing."""
        return [level for level, size in enumerate(self.sizes) if size]

    @property
    def item_ids(self) -> tuple[str, ...]:
        return tuple(item.id for item in self.question.items)

    @cached_property
    def design(self) -> Design:
        """Return how the question's items are randomized, which is the same for all of them."""
        item = self.question.items[0]
        return Design.of_epsilons(self.survey.epsilons(item), item.outcomes)

    def weights(self, levels: Sequence[int]) -> tuple[int, ...]:
        return tuple(integer_weight(self.design.weight[level]) for level in levels)

    def group(self, levels: Sequence[int], **fields: Any) -> ReleaseGroup:
        names = [self.survey.levels[level].id for level in levels]
        return ReleaseGroup(levels=names, responses=sum(self.sizes[n] for n in levels), **fields)


@dataclass(frozen=True)
class PricedRelease:
    """A release that is not yet drawn: its cost, its margin, and the two functions that make it.

    Only `measure` sees data: a `Snapshot` or, if there are `item_pairs`, a list of their counts as
    level x subgroup x outcome. It adds the noise. `describe` adds only public facts to its output.
    """

    inputs: ReleaseInputs
    entry: LedgerEntry  # the most that it can cost
    margin: float
    measure: Callable[[Any], Any]
    describe: Callable[[Any], ReleaseFields]
    groups: list[ReleaseGroup] = field(default_factory=list)
    allowances: Sequence[float] = ()  # each level's epsilon; empty if `grouping` has no effect
    item_pairs: Sequence[tuple[int, int]] = ()  # the numbers of (splitting item, item to be split)
    margin_people: float | None = None
    warnings: Sequence[str] = ()
    # A mechanism that may stop early works out its real cost from the fields that it published.
    settle: Callable[[ReleaseFields], LedgerEntry] | None = None

    @property
    def charged(self) -> dict[str, float]:
        return in_epsilon(self.inputs.survey, rounded_up(self.entry).costs)

    @property
    def useless(self) -> bool:
        return self.margin > USELESS_MARGIN

    def draw(self, data: Any) -> ReleaseFields:
        return self.describe(self.measure(data))


@dataclass(frozen=True)
class Mechanism:
    """One way to publish. `objection` says why it does not suit a question, or returns None."""

    price: Callable[[ReleaseInputs], PricedRelease]
    objection: Callable[[Survey, Question], Problem | None]
    options: tuple[str, ...] = ()  # the request's fields that it takes and others may not
