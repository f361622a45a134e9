"""Comparing two versions of a question, each of which was put to other people."""

from dataclasses import replace

from dpsurvey.errors import InvalidInput
from dpsurvey.model import trends
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Part, Selection
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.model.trends import Gap, Version, Versions
from dpsurvey.service.results import estimate, notices
from dpsurvey.service.results.audiences import audience_of
from dpsurvey.service.results.cohort import Cohort, refuse_under_seal
from dpsurvey.store import Store


def _answers(question: Question) -> object:
    return question.multiple, question.bounds, [choice.id for choice in question.choices]


def _are_apart(survey: Survey, one: Question, other: Question) -> bool:
    """Return whether the answer to one plain question rules out being asked both."""

    def needs(question: Question) -> list[tuple[str, set[str]]]:
        alone = [own[0] for own in question.clauses if len(own) == 1]
        found = [(own.question, set(own.answers)) for own in alone]
        return found + [need for own in alone for need in needs(survey.by_id[own.question])]

    return any(
        name == twin and survey.by_id[name].makes_subgroups and answers.isdisjoint(others)
        for name, answers in needs(one)
        for twin, others in needs(other)
    )


def pairs(survey: Survey) -> list[tuple[Question, Question]]:
    """List the pairs of questions that can be compared as versions."""
    asked = [own for own in survey.stored_questions if own.is_follow_up]
    return [
        (one, other)
        for place, one in enumerate(asked)
        for other in asked[place + 1 :]
        if _answers(one) == _answers(other) and _are_apart(survey, one, other)
    ]


def _version(cohort: Cohort, question: Question) -> Version:
    """Estimate a question from those who were asked it. The others' reports would be only noise."""
    everybody, audience = cohort.whole, audience_of(cohort.stored.survey, question)
    if everybody.is_withheld(question) or audience is None:
        return Version(
            question=question.id, responses=None, **estimate.of_people(everybody, question, False)
        )
    asked = replace(everybody, rows=everybody.rows[audience.includes(cohort.block)[everybody.rows]])
    return Version(
        question=question.id,
        responses=round(cohort.block.count[asked.rows].sum()),
        **estimate.of_people(asked, question, False),
    )


def versions(store: Store, stored: StoredSurvey, first: str, second: str, where: Part) -> Versions:
    refuse_under_seal(stored)
    survey = stored.survey
    one, other = survey.question(first, "first"), survey.question(second, "second")
    if _answers(one) != _answers(other):
        raise InvalidInput.at("second", "must have the same answers as the first")
    if not _are_apart(survey, one, other):
        raise InvalidInput.at(
            "second",
            "must be put to other people than the first, by skip logic on an assigned or a plain "
            "question",
        )
    audiences = filter(None, (audience_of(survey, own) for own in (one, other)))
    items = [item for own in audiences for item in own.items]
    cohort = Cohort(store, stored, Selection(where), [one, other], items)
    ours, theirs = _version(cohort, one), _version(cohort, other)
    (gaps,) = trends.gaps(
        [((one, ours, ours.responses or 0), (other, theirs, theirs.responses or 0))]
    )
    return Versions(
        first=ours,
        second=theirs,
        differences=[Gap(**fields) for fields in gaps],
        warnings=notices.of_cohort(cohort, []) + notices.of_unweighted_analysis(stored),
    )
