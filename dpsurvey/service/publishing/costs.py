"""What releases would cost and give, worked out from public facts alone."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.releases import Balance, Balances, BatchRequest, ReleaseRequest
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.accounting import as_charged
from dpsurvey.service.publishing.mechanisms import MECHANISMS, grouping
from dpsurvey.service.publishing.mechanisms.quote import Order, Quote
from dpsurvey.service.results.estimate import refuse_under_seal

Fractions = Mapping[int, Fraction]  # level number -> fraction of its whole budget


def in_epsilon(survey: Survey, fractions: Fractions) -> dict[str, float]:
    return {
        level.id: float(survey.budgets[number].epsilon * fractions.get(number, 0))
        for number, level in enumerate(survey.levels)
    }


def balances(survey: Survey, spent: Fractions) -> Balances:
    gone = in_epsilon(survey, spent)
    left = in_epsilon(survey, {n: 1 - spent.get(n, Fraction()) for n in range(len(gone))})
    return Balances(
        levels=[
            Balance(
                id=level.id, budget=level.budget, spent=gone[level.id], remaining=left[level.id]
            )
            for level in survey.levels
        ]
    )


def costs_of(exact: Fractions) -> dict[int, Fraction]:
    return {level: as_charged(cost) for level, cost in exact.items()}


def added(*parts: Fractions) -> dict[int, Fraction]:
    levels = {level for part in parts for level in part}
    return {n: sum((part[n] for part in parts if n in part), Fraction()) for n in sorted(levels)}


@dataclass(frozen=True)
class Offer:
    """One release, as an organiser sees it before confirming."""

    order: Order
    quote: Quote

    @property
    def costs(self) -> dict[int, Fraction]:
        return costs_of(self.quote.entry.costs)

    @property
    def charged(self) -> dict[str, float]:
        return in_epsilon(self.order.survey, self.costs)

    def alternatives(self) -> list[grouping.Alternative]:
        return grouping.alternatives(MECHANISMS[self.order.request.mechanism], self.order)


@dataclass(frozen=True)
class Step:
    """Releases that are made together, and the most that they cost."""

    survey: Survey
    offers: list[Offer]
    responses: int
    costs: Fractions
    spent: Fractions  # before them

    @property
    def charged(self) -> dict[str, float]:
        return in_epsilon(self.survey, self.costs)

    @property
    def after(self) -> Balances:
        return balances(self.survey, added(self.spent, self.costs))

    def refuse_overspending(self, spent_since: Fractions) -> None:
        spent = added(self.spent, spent_since)
        for level, cost in self.costs.items():
            if cost > (left := 1 - spent.get(level, Fraction())):
                raise Conflict.at(
                    "share",
                    "this would overspend the budget of the level "
                    f"{self.survey.levels[level].id}. It needs {float(100 * cost):.6g}%, and "
                    f"{float(100 * left):.6g}% is left",
                )


def step(
    stored: StoredSurvey,
    asked: ReleaseRequest | BatchRequest,
    sizes: Sequence[int],
    spent: Fractions,
) -> Step:
    """Refuses all that can be refused."""
    survey, offers = stored.survey, []
    for position, request in enumerate(
        asked.releases if isinstance(asked, BatchRequest) else [asked]
    ):
        try:
            survey.question(request.question)
            refuse_under_seal(stored)
            if stored.state == "draft" or not any(sizes):
                raise Conflict.at("responses", "there are none to publish yet")
            order = Order(survey, request, sizes)
            offers.append(Offer(order, MECHANISMS[request.mechanism](order)))
        except InvalidInput as refusal:
            place = ("releases", position) if isinstance(asked, BatchRequest) else ()
            problems = (replace(p, where=place + p.path) for p in refusal.problems)
            raise InvalidInput(*problems) from None
    found = Step(survey, offers, sum(sizes), added(*(offer.costs for offer in offers)), spent)
    found.refuse_overspending({})
    return found
