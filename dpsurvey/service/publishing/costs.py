"""Pricing a batch of releases from public facts alone, and checking that the budget covers it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction

from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.releases import Balance, Balances, BatchRequest, ReleaseRequest
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.pricing import (
    Costs,
    PricedRelease,
    ReleaseInputs,
    in_epsilon,
    rounded_up,
)
from dpsurvey.service.results.estimate import refuse_under_seal


def balances(survey: Survey, spent: Costs) -> Balances:
    gone = in_epsilon(survey, spent)
    left = in_epsilon(survey, {n: 1 - spent.get(n, Fraction()) for n in range(len(gone))})
    levels = [
        Balance(id=level.id, budget=level.budget, spent=gone[level.id], remaining=left[level.id])
        for level in survey.levels
    ]
    return Balances(levels=levels)


def _added(*costs: Costs) -> Costs:
    levels = {level for own in costs for level in own}
    return {n: sum((own[n] for own in costs if n in own), Fraction()) for n in sorted(levels)}


@dataclass(frozen=True)
class PricedBatch:
    """Releases that are to be made together. A single release is a batch of one."""

    survey: Survey
    releases: list[PricedRelease]
    costs: Costs  # the most that they can cost together
    spent: Costs  # by the releases before them

    @property
    def charged(self) -> dict[str, float]:
        return in_epsilon(self.survey, self.costs)

    @property
    def budget_after(self) -> Balances:
        return balances(self.survey, _added(self.spent, self.costs))

    def refuse_overspending(self, spent_since: Costs) -> None:
        spent = _added(self.spent, spent_since)
        for level, cost in self.costs.items():
            if cost > (left := 1 - spent.get(level, Fraction())):
                raise Conflict.at(
                    "share",
                    "this would overspend the budget of the level "
                    f"{self.survey.levels[level].label}. It needs {float(100 * cost):.6g}%, and "
                    f"{float(100 * left):.6g}% is left",
                )


def price_batch(
    stored: StoredSurvey, asked: ReleaseRequest | BatchRequest, sizes: Sequence[int], spent: Costs
) -> PricedBatch:
    """Price the releases that were asked for, and refuse them all if any one cannot be made."""
    survey, releases = stored.survey, []
    requests = asked.releases if isinstance(asked, BatchRequest) else [asked]
    for position, request in enumerate(requests):
        try:
            survey.question(request.question)  # This refuses an unknown question.
            refuse_under_seal(stored)
            if stored.state == "draft" or not any(sizes):
                raise Conflict.at("responses", "there is nothing to publish until somebody answers")
            releases.append(mechanisms.price(ReleaseInputs(survey, request, sizes)))
        except InvalidInput as refusal:
            place = ("releases", position) if isinstance(asked, BatchRequest) else ()
            problems = (replace(p, where=place + p.path) for p in refusal.problems)
            raise InvalidInput(*problems) from None
    costs = _added(*(rounded_up(priced.entry).costs for priced in releases))
    batch = PricedBatch(survey, releases, costs, spent)
    batch.refuse_overspending({})
    return batch
