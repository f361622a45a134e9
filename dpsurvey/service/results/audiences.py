"""Whom a question's results are about, where plain answers show that it is not everybody."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from functools import cache, cached_property

import numpy as np

from dpsurvey.analysis.rows import Mask
from dpsurvey.model import links
from dpsurvey.model.conditions import Condition, conditions_in
from dpsurvey.model.questions import Question
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.results.scan import ReportBlock, blocks, snapshot_of
from dpsurvey.store import Transaction


@dataclass(frozen=True)
class Audience:
    """The people whom a question can be about, as far as their plain answers show."""

    marks: frozenset[tuple[int, int]] = frozenset()  # they have any of these (item, outcome) pairs
    inverted: bool = False  # they have none of them instead
    parts: frozenset["Audience"] = frozenset()  # or, without marks, they are in any of these
    needs_all: bool = False  # they are in all of those instead

    @cached_property
    def items(self) -> list[int]:
        return sorted({item for item, _ in self.marks}.union(*(own.items for own in self.parts)))

    def includes(self, block: ReportBlock) -> Mask:
        @cache  # Parts can share their own parts, however deep.
        def mask(own: Audience) -> Mask:
            if own.parts:
                join = np.all if own.needs_all else np.any
                return np.asarray(join(list(map(mask, own.parts)), axis=0))
            marked = np.any(
                [block.outcomes[item] == outcome for item, outcome in own.marks], axis=0
            )
            return np.asarray(marked != own.inverted)

        return mask(self)

    def size(self, snapshot: Snapshot, levels: Collection[int]) -> int:
        """Count the people at these levels who are in the audience.

        Tallies do not show how items overlap, so the largest count stands in as a lower bound.
        That will not do for an audience with parts, which `snapshot_with_audiences` counts.
        """
        if self.parts:
            return sum(snapshot.audiences[self][level] for level in levels)
        return max(
            sum(
                count
                for (level, outcome), count in snapshot.cells.get(item, {}).items()
                if level in levels and ((item, outcome) in self.marks) != self.inverted
            )
            for item in self.items
        )


def _in_any(audiences: Iterable[Audience | None]) -> Audience | None:
    """Join audiences, of which None stands for everybody."""
    listed = list(audiences)
    parts = frozenset(filter(None, listed))
    if None in listed or len(parts) < 2:
        return None if None in listed else next(iter(parts), None)
    if any(own.parts or own.inverted for own in parts):
        return Audience(parts=parts)
    return Audience(frozenset[tuple[int, int]]().union(*(own.marks for own in parts)))


def _in_all(audiences: Iterable[Audience | None]) -> Audience | None:
    parts = frozenset(filter(None, audiences))
    return Audience(parts=parts, needs_all=True) if len(parts) > 1 else next(iter(parts), None)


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

    def meeting(condition: Condition) -> Audience | None:
        control = survey.by_id[condition.question]
        return _giving(survey, control, condition.answers) if control.plain else asked(control.id)

    @cache
    def asked(name: str) -> Audience | None:
        return _in_all(_in_any(map(meeting, clause)) for clause in survey.by_id[name].clauses)

    return asked(question.id)


def _audience_of_sources(
    survey: Survey, question: Question, of_its_yes: bool = False
) -> Audience | None:
    """Return who can have answered any source of a combined question, or None for everybody.

    With `of_its_yes`, a plain source counts only for those whose answer to it earns points.
    """
    found = []
    earning = defaultdict[str, set[str]](set)

    def add_sources(combined: Question) -> None:
        for name, points in combined.points.items():
            earning[name].update(answer for answer in points if points[answer])

    add_sources(question)
    for source in (own for own in reversed(survey.questions) if own.id in earning):
        if of_its_yes and source.plain:
            found.append(_giving(survey, source, earning[source.id]))
        elif audience := audience_of(survey, source):
            found.append(audience)
        elif source.combined:
            add_sources(source)
        else:
            return None
    return _in_any(found)


def _audiences_through_combined(survey: Survey, question: Question) -> frozenset[Audience | None]:
    """Return the audiences that a question has as a follow-up to the yes of combined ones."""

    def meeting(condition: Condition) -> frozenset[Audience | None]:
        control = survey.by_id[condition.question]
        if control.plain:
            return frozenset()
        if control.baseline in condition.answers:
            return asked(control.id)
        return asked(control.id) | {_audience_of_sources(survey, control, of_its_yes=True)}

    def narrowest(condition: Condition) -> Audience | None:
        control = survey.by_id[condition.question]
        if control.plain:
            return _giving(survey, control, condition.answers)
        return _in_all([audience_of(survey, control), *meeting(condition)])

    @cache
    def asked(name: str) -> frozenset[Audience | None]:
        clauses = survey.by_id[name].clauses
        if len(conditions := conditions_in(clauses)) == 1:
            return meeting(conditions[0])
        return frozenset({_in_all(_in_any(map(narrowest, clause)) for clause in clauses)})

    return asked(question.id)


def audiences_of(survey: Survey, question: Question) -> set[Audience]:
    """Return each set of people, short of everybody, that the question's results can single out.

    A combined question is no or 0 for all who were asked none of its sources, so its results are
    about the rest, as are those of a follow-up to its yes. A plain one is exact: taking its other
    sources away from it can leave the answers to one, so the audience of each source counts.
    """
    found = {audience_of(survey, question), *_audiences_through_combined(survey, question)}
    if question.plain:
        sources = links.all_sources(survey.questions, question)
        found |= {audience_of(survey, source) for source in sources}
        if survey.smallest_group:
            # The shares among those who answered follow from the shares of everybody.
            found |= {_answering(survey, own) for own in (question, *sources) if own.silences}
    else:
        found.add(_audience_of_sources(survey, question))
    return set(filter(None, found))


def snapshot_with_audiences(transaction: Transaction, stored: StoredSurvey) -> Snapshot:
    """Read the tallies of those who are counted. Go through the reports only if need be."""
    survey = stored.survey
    if stored.cuts.only:
        snapshot = snapshot_of(survey, blocks(transaction, stored, range(len(survey.items))))
    else:
        snapshot = transaction.responses.snapshot(stored)
    questions = survey.stored_questions if survey.sealed else ()
    found = {own for question in questions for own in audiences_of(survey, question) if own.parts}
    if not found:
        return snapshot
    sizes = {own: np.zeros(len(survey.levels), dtype=int) for own in found}
    for block in blocks(transaction, stored, [item for own in found for item in own.items]):
        for own, counted in sizes.items():
            np.add.at(counted, block.level, (block.count * own.includes(block)).astype(int))
    return replace(snapshot, audiences={own: counted.tolist() for own, counted in sizes.items()})
