"""Comparing two versions of a question, each of which was put to other people."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace
from itertools import combinations, product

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

Pair = tuple[Question, Question]
_MOST_IN_A_REPORT = 50


def _answers(question: Question) -> object:
    return question.multiple, question.bounds, tuple(choice.id for choice in question.choices)


def _needs(survey: Survey, question: Question) -> dict[str, set[str]]:
    """Map each question that must have certain answers, for this one to be asked, to those."""
    found: dict[str, set[str]] = {}
    for own in reversed(survey.questions):
        if own.id == question.id or own.id in found:
            for (condition,) in (clause for clause in own.clauses if len(clause) == 1):
                answers = found.setdefault(condition.question, set(condition.answers))
                answers &= set(condition.answers)
    return {name: answers for name, answers in found.items() if survey.by_id[name].makes_subgroups}


def _are_apart(one: Mapping[str, set[str]], other: Mapping[str, set[str]]) -> bool:
    """Return whether the answer to one plain question rules out meeting both of these needs."""
    return any(name in other and answers.isdisjoint(other[name]) for name, answers in one.items())


def pairs(survey: Survey) -> list[Pair]:
    """List the pairs of questions that can be compared as versions, the likeliest first."""
    needs = {own.id: _needs(survey, own) for own in survey.stored_questions if own.is_follow_up}
    found = (
        (one, other)
        for one, other in combinations(map(survey.question, needs), 2)
        if _are_apart(needs[one.id], needs[other.id]) and _answers(one) == _answers(other)
    )
    likely = {(one.id, other.id) for one, other in experiments(survey)}
    return sorted(found, key=lambda pair: (pair[0].id, pair[1].id) not in likely)


def experiments(survey: Survey) -> list[Pair]:
    """Guess which questions of different arms are versions of each other.

    Where two arms have as many questions with the same answers, those are paired in order.
    Otherwise only questions with the same words are.
    """
    alike = defaultdict[object, dict[str, list[Question]]](dict)
    for question in (own for own in survey.stored_questions if own.is_follow_up):
        for name, arms in _needs(survey, question).items():
            if survey.by_id[name].assigned and len(arms) == 1:
                alike[name, _answers(question)].setdefault(min(arms), []).append(question)
    found: list[Pair] = []
    for ours, theirs in (
        two for by_arm in alike.values() for two in combinations(by_arm.values(), 2)
    ):
        same_words = ((a, b) for a, b in product(ours, theirs) if a.text == b.text)
        found += zip(ours, theirs, strict=True) if len(ours) == len(theirs) else same_words
    return found[:_MOST_IN_A_REPORT]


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
    if not _are_apart(_needs(survey, one), _needs(survey, other)):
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
