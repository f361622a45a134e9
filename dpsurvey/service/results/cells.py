"""The cells of a sealed survey: sets of people, picked by plain answers, that stay together."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.cuts import withheld
from dpsurvey.analysis.rows import Integers
from dpsurvey.analysis.tally import Floats
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Part
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.results.scan import ReportBlock


@dataclass(frozen=True)
class Cells:
    """`table` has an axis for each question. A cell's places all hold the index of its first."""

    questions: tuple[Question, ...]
    table: Integers

    def are_kept_whole(self, part: Part, lumps: Mapping[str, Integers]) -> bool:
        """Return whether each cell is wholly in or out of the part, and in one weighting category.

        Empty combinations count too, so that the verdict does not show which of them are empty.
        """
        inside, category = np.ones(self.table.shape, bool), np.zeros(self.table.shape, np.intp)
        for question, outcomes in zip(self.questions, np.indices(self.table.shape), strict=True):
            inside &= np.isin(outcomes, part.outcomes(question))
            if question.id in lumps:
                category = category * question.items[0].outcomes + lumps[question.id][outcomes]
        treatment = np.where(inside, category, -1).ravel()
        return bool((treatment == treatment[self.table.ravel()]).all())

    def broken_by(self, question: Question) -> frozenset[int]:
        """Return the question's outcomes that share a cell with another of its outcomes."""
        if question not in self.questions:
            return frozenset()
        outcomes = np.indices(self.table.shape)[self.questions.index(question)].ravel()
        of_first = outcomes[self.table.ravel()]
        differ = outcomes != of_first
        return frozenset([*outcomes[differ].tolist(), *of_first[differ].tolist()])

    def of_rows(self, survey: Survey, block: ReportBlock) -> Integers:
        columns = (block.outcomes[survey.item_numbers[own.id][0]] for own in self.questions)
        return np.asarray(self.table[tuple(columns)])


def crossed_cells(stored: StoredSurvey, block: ReportBlock, count: Floats) -> Cells:
    """Sort people by the questions that the survey crosses, those with fewest answers first.

    At each step the subgroups that are too small are put together, with as many others as it takes
    to make enough. Those others are the ones that are smallest in the whole survey, so that the
    same answers tend to go together everywhere.
    """
    survey, least = stored.survey, stored.survey.fewest_shown
    crossed = (own for own in survey.splitting_questions if own.id in stored.cuts.cross)
    questions = tuple(sorted(crossed, key=lambda own: len(own.rows)))
    people = np.zeros([len(own.rows) for own in questions])
    places = np.arange(people.size).reshape(people.shape)
    np.add.at(people.reshape(-1), Cells(questions, places).of_rows(survey, block), count)
    table = places.copy()

    def sizes_along(axis: int, chosen: list[list[int]]) -> list[int]:
        own = np.moveaxis(people[np.ix_(*chosen)], axis, 0)
        return list(map(round, own.reshape(len(own), -1).sum(axis=1).tolist()))

    def sort(chosen: list[list[int]], axis: int) -> None:
        if axis == len(questions):
            table[np.ix_(*chosen)] = places[np.ix_(*chosen)].min()
            return
        sizes = sizes_along(axis, chosen)
        lump = withheld(sizes, least, rank=sizes_along(axis, everything))
        # If the empty subgroups were shown, they would tell which answers the few did not give.
        lump |= {n for n, size in enumerate(sizes) if lump and not size}
        for own in [sorted(lump), *([n] for n in chosen[axis] if n not in lump)]:
            if own:
                sort([*chosen[:axis], own, *chosen[axis + 1 :]], axis + 1)

    everything = [list(range(size)) for size in people.shape]
    sort(everything, 0)
    return Cells(questions, table)
