"""The versions of a survey's form. A version is what is left of it for somebody in given arms."""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from dpsurvey.model.conditions import Clauses, clauses_of
from dpsurvey.model.layout import FilledGrid, Note, Page
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey

# With more versions than this, what is said about them is worked out from the whole survey.
_MOST_LISTED = 32


class Version:
    """`arms` maps each assigned question to an option. With no arms, nothing is left out."""

    def __init__(self, survey: Survey, arms: Mapping[str, str]) -> None:
        self.survey, self.arms = survey, arms
        self.by_id: dict[str, Question] = {}  # the questions that the form may show
        for question in survey.questions:
            if not question.assigned and self.undecided(question.clauses) is not None:
                self.by_id[question.id] = question

    def undecided(self, clauses: Clauses) -> Clauses | None:
        """Return the part of a rule that the answers decide, or None if it cannot hold here."""
        if not self.arms:
            return clauses
        left = tuple(
            tuple(own for own in clause if own.question in self.by_id)
            for clause in clauses
            if not any(own.holds(self.arms) for own in clause)
        )
        return left if all(left) else None

    def number(self, question_id: str) -> int:
        """Number the questions without gaps, which would show where the other arms' ones are."""
        if not self.arms:
            return self.survey.number(question_id)
        return list(self.by_id).index(question_id) + 1

    @property
    def asked_questions(self) -> list[Question]:
        return [own for own in self.by_id.values() if not own.combined]

    @property
    def randomizes(self) -> bool:
        """Return whether anything that somebody in these arms answers can be randomized."""
        return any(not own.plain for own in self.by_id.values())

    def _parts(self, page: Page) -> Iterator[Question | FilledGrid | Note]:
        for part in page.parts:
            if isinstance(part, FilledGrid):
                if rows := tuple(row for row in part.rows if row.id in self.by_id):
                    yield FilledGrid(part.grid, rows)
            elif isinstance(part, Note):
                if self.undecided(clauses_of(part.show_if)) is not None:
                    yield part
            elif part.id in self.by_id:
                yield part

    @cached_property
    def pages(self) -> tuple[Page, ...]:
        """List the pages that have something for these arms. There is always one to send from."""
        kept = []
        for page in self.survey.pages:
            if self.undecided(_of_section(page)) is None:
                continue
            parts = tuple(self._parts(page))
            # A note with no condition is no reason to show a page whose questions are all gone.
            had_none = all(isinstance(own, Note) or _is_assigned(own) for own in page.parts)
            if any(had_none or not isinstance(own, Note) or own.show_if for own in parts):
                kept.append(Page(page.section, parts))
        return tuple(kept) or (Page(None, ()),)


def _of_section(page: Page) -> Clauses:
    return clauses_of(page.section.show_if if page.section else None)


def _is_assigned(part: Question | FilledGrid | Note) -> bool:
    return isinstance(part, Question) and part.assigned


def all_versions(survey: Survey) -> list[Version] | None:
    """List a version for each combination of arms, or return None if there are too many."""
    options = {q.id: [own.id for own in q.choices] for q in survey.assigned_questions}
    if math.prod(map(len, options.values())) > _MOST_LISTED:
        return None
    combinations = itertools.product(*options.values())
    return [Version(survey, dict(zip(options, own, strict=True))) for own in combinations]


def most_asked(survey: Survey) -> int:
    """Return a number of questions that no version has more than."""
    return max(len(own.asked_questions) for own in all_versions(survey) or [Version(survey, {})])


def all_randomize(survey: Survey) -> bool:
    """Return whether every version is known to have something that is randomized."""
    versions = all_versions(survey)
    return versions is not None and all(own.randomizes for own in versions)


def _shown_in(survey: Survey, assigned: Question, arm: str) -> list[Question | Note]:
    """List what may be shown in one arm, whatever the arms of other assigned questions are."""
    questions: dict[str, Question] = {}

    def may_hold(clauses: Clauses) -> bool:
        return all(
            any(
                arm in own.answers if own.question == assigned.id else own.question in questions
                for own in clause
            )
            for clause in clauses
        )

    for question in survey.questions:
        if may_hold(question.clauses):
            questions[question.id] = question
    notes = (
        part
        for page in survey.pages
        if may_hold(_of_section(page))
        for part in page.parts
        if isinstance(part, Note) and may_hold(clauses_of(part.show_if))
    )
    return [*questions.values(), *notes]


class OwnToArm(NamedTuple):
    questions: list[Question]
    notes: list[Note]


def own_to_arms(survey: Survey, assigned: Question) -> dict[str, OwnToArm]:
    """Map each arm's label to what it may be shown and some other arm is not."""
    shown = {arm.label: _shown_in(survey, assigned, arm.id) for arm in assigned.choices}
    common = set.intersection(*({id(part) for part in parts} for parts in shown.values()))
    return {
        label: OwnToArm(
            [own for own in parts if isinstance(own, Question) and id(own) not in common],
            [own for own in parts if isinstance(own, Note) and id(own) not in common],
        )
        for label, parts in shown.items()
    }
