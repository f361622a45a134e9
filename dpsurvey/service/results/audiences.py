"""Whom a question's results are about, where plain answers show that it is not everybody."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.rows import Mask
from dpsurvey.model import links
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.service.results.scan import ReportBlock


@dataclass(frozen=True)
class Audience:
    """The people whom a question can be about, as far as their plain answers show."""

    marks: frozenset[tuple[int, int]]  # they have any one of these (item, outcome) pairs
    inverted: bool = False  # they have none of them instead

    @property
    def items(self) -> list[int]:
        return sorted({item for item, _ in self.marks})

    def includes(self, block: ReportBlock) -> Mask:
        marked = np.any([block.outcomes[item] == outcome for item, outcome in self.marks], axis=0)
        return np.asarray(marked != self.inverted)

    def size(self, snapshot: Snapshot, levels: Collection[int]) -> int:
        """Count the people at these levels who are in the audience.

        Tallies do not show how items overlap, so the largest count stands in as a lower bound.
        """
        return max(
            sum(
                count
                for (level, outcome), count in snapshot.cells.get(item, {}).items()
                if level in levels and ((item, outcome) in self.marks) != self.inverted
            )
            for item in self.items
        )


def _giving(survey: Survey, question: Question, answers: Collection[str]) -> Audience:
    """Return the people who gave one of these answers to a plain question."""
    items = survey.item_numbers[question.id]
    rows = (row for row in question.rows if row.value in answers)
    return Audience(frozenset((items[row.item], row.outcome) for row in rows))


def _answering(survey: Survey, question: Question) -> Audience:
    """Return the people who gave any answer to a plain question that not all have to answer."""
    number, item = survey.item_numbers[question.id][0], question.items[0]
    return Audience(frozenset((number, item.silence(v)) for v in item.silences), inverted=True)


def audience_of(survey: Survey, question: Question) -> Audience | None:
    """Return who can have answered this, judging by plain answers, or None for everybody."""
    if question.plain and question.bounds and question.silences:
        return _answering(survey, question)
    while condition := question.show_if:
        question = survey.by_id[condition.question]
        if question.plain:
            return _giving(survey, question, condition.answers)
    return None


def _audience_of_sources(
    survey: Survey, question: Question, of_its_yes: bool = False
) -> Audience | None:
    """Return who can have answered any source of a combined question, or None for everybody.

    With `of_its_yes`, a plain source counts only for those whose answer to it earns points.
    """
    marks: set[tuple[int, int]] = set()
    earning = defaultdict[str, set[str]](set)

    def add_sources(combined: Question) -> None:
        for name, points in combined.points.items():
            earning[name].update(answer for answer in points if points[answer])

    add_sources(question)
    for source in (own for own in reversed(survey.questions) if own.id in earning):
        if of_its_yes and source.plain:
            marks |= _giving(survey, source, earning[source.id]).marks
        elif audience := audience_of(survey, source):
            marks |= audience.marks
        elif source.combined:
            add_sources(source)
        else:
            return None
    return Audience(frozenset(marks)) if marks else None


def audiences_of(survey: Survey, question: Question) -> set[Audience]:
    """Return each set of people, short of everybody, that the question's results can single out.

    A combined question is no or 0 for all who were asked none of its sources, so its results are
    about the rest, as are those of a follow-up to its yes. A plain one is exact: taking its other
    sources away from it can leave the answers to one, so the audience of each source counts.
    """
    found = {audience_of(survey, question)}
    if question.plain:
        sources = links.all_sources(survey.questions, question)
        found |= {audience_of(survey, source) for source in sources}
        if survey.smallest_group:
            # The shares among those who answered follow from the shares of everybody.
            found |= {_answering(survey, own) for own in (question, *sources) if own.silences}
    else:
        found.add(_audience_of_sources(survey, question))
    while (rule := question.show_if) and not (question := survey.by_id[rule.question]).plain:
        if question.baseline not in rule.answers:
            found.add(_audience_of_sources(survey, question, of_its_yes=True))
    return set(filter(None, found))
