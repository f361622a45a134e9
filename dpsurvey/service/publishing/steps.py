"""A step, which is the releases that are made together or not at all, and its effect on budgets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import ROUND_UP
from fractions import Fraction
from functools import cached_property

from dpsurvey.analysis.rows import Integers
from dpsurvey.errors import Conflict
from dpsurvey.model.releases import Balance, Balances, LedgerEntry
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing.pricing import (
    Costs,
    PricedRelease,
    ReleaseFields,
    in_epsilon,
    rounded_up,
)
from dpsurvey.service.publishing.remainder import TRACE, Remainder, as_percent

# This maps the numbers of (splitting item, item to be split) to level x subgroup x outcome.
PairCounts = Mapping[tuple[int, int], Integers]


def balances(survey: Survey, spent: Costs) -> Balances:
    gone = in_epsilon(survey, spent)
    parts = {n: 1 - spent.get(n, Fraction()) for n in range(len(gone))}
    left = in_epsilon(survey, {n: part for n, part in parts.items() if abs(part) >= TRACE})
    levels = [
        Balance(id=level.id, budget=level.budget, spent=gone[level.id], remaining=left[level.id])
        for level in survey.levels
    ]
    return Balances(levels=levels)


def _added(*costs: Costs) -> Costs:
    levels = {level for own in costs for level in own}
    return {n: sum((own[n] for own in costs if n in own), Fraction()) for n in sorted(levels)}


@dataclass(frozen=True)
class DrawnRelease:
    question: str
    share: float
    fields: ReleaseFields
    entry: LedgerEntry


@dataclass(frozen=True)
class PricedStep:
    survey: Survey
    spent: Costs  # by the releases before it

    @property
    def entries(self) -> Sequence[LedgerEntry]:
        """The most that each release can cost, as the ledger would hold it."""
        raise NotImplementedError

    @property
    def item_pairs(self) -> set[tuple[int, int]]:
        """The pairs whose counts `draw` needs."""
        raise NotImplementedError

    def draw(self, snapshot: Snapshot, cells: PairCounts) -> list[DrawnRelease]:
        raise NotImplementedError

    @cached_property
    def costs(self) -> Costs:
        return _added(*(entry.costs for entry in self.entries))

    @property
    def credits(self) -> set[str]:
        """The ids of the items whose credit for the randomizing this step would use up."""
        return {item for entry in self.entries for item in entry.credits}

    @property
    def charged(self) -> dict[str, float]:
        return in_epsilon(self.survey, self.costs)

    @property
    def budget_after(self) -> Balances:
        return balances(self.survey, _added(self.spent, self.costs))

    @property
    def left(self) -> Remainder:
        return Remainder.after(self.spent)

    @property
    def left_after(self) -> Remainder:
        return Remainder.after(_added(self.spent, self.costs))

    def refuse_overspending(self, spent_since: Costs) -> None:
        spent = _added(self.spent, spent_since)
        for level, cost in self.costs.items():
            if cost > (left := 1 - spent.get(level, Fraction())):
                # Rounding them apart keeps the two figures from ever reading the same.
                needs, has = as_percent(cost, 6, ROUND_UP), as_percent(left * (left >= TRACE), 6)
                raise Conflict.at(
                    "share",
                    "this would overspend the budget of the level "
                    f"{self.survey.levels[level].label}. It needs {needs}%, and {has}% is left",
                )


@dataclass(frozen=True)
class PricedBatch(PricedStep):
    """Releases that each have a mechanism of their own. A single release is a batch of one."""

    releases: list[PricedRelease]

    @property
    def entries(self) -> list[LedgerEntry]:
        return [rounded_up(priced.entry) for priced in self.releases]

    @property
    def item_pairs(self) -> set[tuple[int, int]]:
        return {pair for priced in self.releases for pair in priced.item_pairs}

    def draw(self, snapshot: Snapshot, cells: PairCounts) -> list[DrawnRelease]:
        drawn = []
        for priced in self.releases:
            fields = priced.draw([cells[pair] for pair in priced.item_pairs] or snapshot)
            entry = rounded_up(priced.settle(fields) if priced.settle else priced.entry)
            request = priced.inputs.request
            drawn.append(DrawnRelease(request.question, request.share, fields, entry))
        return drawn
