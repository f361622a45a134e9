"""A survey's tallies at one moment."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from dpsurvey.analysis.tally import Tally
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey

Cells = Mapping[tuple[int, int], int]  # (level, outcome) -> reports


@dataclass(frozen=True)
class Snapshot:
    survey: Survey
    cells: Mapping[int, Cells]  # by item number; what nobody reported is absent
    # How many at each level are in those sets of people that tallies cannot count.
    audiences: Mapping[Hashable, Sequence[int]] = field(default_factory=dict)

    @property
    def sizes(self) -> list[int]:
        """Count the people who chose each level."""
        sizes = [0] * len(self.survey.levels)
        for (level, _), count in next(iter(self.cells.values()), {}).items():
            sizes[level] += count
        return sizes

    def counts(self, item: int) -> NDArray[np.int64]:
        """Return a table of level x outcome. A plain number's would be too large: use `cells`."""
        table = np.zeros((len(self.survey.levels), self.survey.items[item].outcomes), np.int64)
        for cell, count in self.cells.get(item, {}).items():
            table[cell] = count
        return table

    def tallies(self, question: Question) -> list[Tally]:
        """Return a tally for each of the question's items."""
        return [
            Tally.of_epsilons(self.counts(number), self.survey.epsilons(self.survey.items[number]))
            for number in self.survey.item_numbers[question.id]
        ]
