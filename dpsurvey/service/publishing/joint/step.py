"""A priced joint release: what it will cost and show, and how it is drawn from the reports."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from statistics import median
from typing import Any

from dpsurvey.analysis.planning import USELESS_MARGIN
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import JOINT, LedgerEntry, ReleaseGroup
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.privacy.accounting import as_charged
from dpsurvey.service.publishing.joint.describing import Description, NoisySums, size_margin
from dpsurvey.service.publishing.joint.fitting import PlacedBlock
from dpsurvey.service.publishing.joint.layout import Layout, lay_out
from dpsurvey.service.publishing.pricing import Costs, in_epsilon
from dpsurvey.service.publishing.steps import DrawnRelease, PairCounts, PricedStep


@dataclass(frozen=True)
class JointPart:
    """One of the step's releases, before it is drawn."""

    question: Question
    by: Question | None
    entry: LedgerEntry
    charged: dict[str, float]
    groups: list[ReleaseGroup]
    margin: float
    margin_people: float | None
    warnings: Sequence[str]

    @property
    def useless(self) -> bool:
        return self.margin > USELESS_MARGIN


@dataclass(frozen=True)
class PricedJoint(PricedStep):
    layout: Layout
    used_credits: Collection[str]  # by the releases before it

    @cached_property
    def widening_by_subgroups(self) -> float:
        """Return how many times as wide the typical margin for everybody is, for the subgroups."""
        contents = self.layout.contents
        alone = lay_out(replace(contents, by=()), self.used_credits)
        return median(self.layout.margin(q) / alone.margin(q) for q in contents.questions)

    def widest_margin(self, true_share: float) -> float:
        return max(self.layout.margin(q, true_share) for q in self.layout.contents.questions)

    @cached_property
    def entries(self) -> list[LedgerEntry]:
        """The releases share their noise, so the step's cost is divided evenly among them."""
        pairs, whole = self.layout.contents.releases, self.layout.costs

        def part(n: int) -> Costs:
            return {
                level: as_charged(cost * (n + 1) / len(pairs)) - as_charged(cost * n / len(pairs))
                for level, cost in whole.items()
            }

        return [self._entry(question, by, part(n)) for n, (question, by) in enumerate(pairs)]

    def _entry(self, question: Question, by: Question | None, costs: Costs) -> LedgerEntry:
        layout, numbers = self.layout, self.survey.item_numbers[question.id]
        items = tuple(item.id for item in question.items)
        found = (layout.block_of.get((n, by.id if by else None)) for n in numbers)
        blocks = {placed.items[0]: placed.block for placed in found if placed}
        noise = {
            "kind": "gaussian" if self.survey.delta else "k_norm",
            "blocks": [
                {"first_item": first, "items": b.items, "unit": b.unit, "scale": b.scale}
                for first, b in blocks.items()
            ],
        }
        credits = items if not by and numbers[0] in layout.credited_items else ()
        return LedgerEntry(costs, JOINT, noise, (*items, by.id) if by else items, credits)

    def _groups(self, costs: Costs) -> list[ReleaseGroup]:
        """List each level with its part of the loss, as a release by subgroup does."""
        groups = []
        for number, cost in costs.items():
            budget, size = self.survey.budgets[number], self.layout.contents.sizes[number]
            stated = {"epsilon": float(cost * budget.epsilon)}
            if budget.delta:
                rho = cost * budget.rho
                stated = {"epsilon": budget.epsilon_of(rho), "rho": float(rho)}
            level = self.survey.levels[number].id
            groups.append(ReleaseGroup(levels=[level], responses=size, **stated))
        return groups

    def _part(self, question: Question, by: Question | None, entry: LedgerEntry) -> JointPart:
        layout, warnings = self.layout, []
        people = size_margin(layout, by) if by else None
        least = self.survey.fewest_shown + (people or 0)
        if by and self.survey.sealed and layout.contents.average_size(by) < least:
            warnings.append(
                f"The survey is sealed, so a subgroup whose noisy size is under "
                f"{self.survey.fewest_shown} is withheld. That may happen to many of these, and "
                "the charge is the same."
            )
        charged, groups = in_epsilon(self.survey, entry.costs), self._groups(entry.costs)
        margin = layout.margin(question, by=by)
        return JointPart(question, by, entry, charged, groups, margin, people, warnings)

    @cached_property
    def releases(self) -> list[JointPart]:
        pairs = zip(self.layout.contents.releases, self.entries, strict=True)
        return [self._part(question, by, entry) for (question, by), entry in pairs]

    def _pairs(self, placed: PlacedBlock) -> list[tuple[int, int]]:
        return [(self.survey.item_numbers[by][0], n) for n in placed.items if (by := placed.by)]

    @property
    def item_pairs(self) -> set[tuple[int, int]]:
        return {pair for placed in self.layout.blocks for pair in self._pairs(placed)}

    def measure(self, snapshot: Snapshot, cells: PairCounts) -> NoisySums:
        """Add the noise. This is the only part of a joint release that sees the reports."""
        levels = self.layout.contents.levels

        def rows(placed: PlacedBlock) -> list[Any]:
            if not placed.by:
                return [[snapshot.counts(n)[levels].tolist() for n in placed.items]]
            tables = (cells[pair][levels].swapaxes(0, 1).tolist() for pair in self._pairs(placed))
            return list(zip(*tables, strict=True))

        return [list(map(placed.block.release, rows(placed))) for placed in self.layout.blocks]

    def draw(self, snapshot: Snapshot, cells: PairCounts) -> list[DrawnRelease]:
        contents = self.layout.contents
        description = Description(self.layout, self.measure(snapshot, cells))
        return [
            DrawnRelease(
                question.id,
                float(contents.share / len(self.entries)),
                description.fields(question, by) | {"groups": self._groups(entry.costs)},
                entry,
            )
            for (question, by), entry in zip(contents.releases, self.entries, strict=True)
        ]
