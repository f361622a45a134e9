"""One question's reports with their weights, and the figures that they give."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import Any, Self

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Design, Estimate
from dpsurvey.analysis.weighted import WeightedFigure, WeightedSample, WeightedTally
from dpsurvey.model.estimates import ByItem, mean_of, merged_fields, summarise
from dpsurvey.model.merges import Merge
from dpsurvey.model.questions import Question


@dataclass(frozen=True)
class WeightedReports:
    """These are of at least one person. `divisor` makes them count as so many times fewer."""

    question: Question
    sample: WeightedSample
    epsilons: Sequence[float | None]  # by level
    level: Integers
    outcomes: Sequence[Integers]  # by item
    divisor: float = 1

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """Put several surveys' reports together. Each keeps its own levels and its weights."""
        starts = accumulate((len(own.epsilons) for own in parts), initial=0)
        return replace(
            parts[-1],
            sample=WeightedSample.joined([own.sample for own in parts]),
            epsilons=[epsilon for own in parts for epsilon in own.epsilons],
            level=np.concatenate([own.level + n for own, n in zip(parts, starts, strict=False)]),
            outcomes=list(map(np.concatenate, zip(*(own.outcomes for own in parts), strict=True))),
        )

    @cached_property
    def tallies(self) -> list[WeightedTally]:
        design = Design.of_epsilons(self.epsilons, self.question.items[0].outcomes)
        return [
            WeightedTally(self.sample, design, self.level, own, self.divisor)
            for own in self.outcomes
        ]

    @cached_property
    def plain_mean(self) -> WeightedFigure | None:
        return self.sample.mean(self.outcomes[0], self.question.items[0].answers - 1, self.divisor)

    def fields(self, merges: Sequence[Merge]) -> dict[str, Any]:
        """Return the figures of a `Summary`."""
        question = self.question
        if question.bounds and not question.randomized:
            mean = self.plain_mean
            return {"shares": [], "mean": mean_of(question.bounds, mean.found if mean else None)}

        def shares(among: int | None) -> ByItem:
            by_item = (tally.shares(among) for tally in self.tallies)
            return [[own.found for own in found] if found else None for found in by_item]

        def share(outcomes: tuple[int, ...], among: int | None) -> Estimate | None:
            figure = self.tallies[0].merged(outcomes, among)
            return figure.found if figure else None

        fields = summarise(question, shares)
        return fields | merged_fields(question, merges, fields, share)
