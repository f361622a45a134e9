"""Whether a question is the same in two waves of a survey, so that its results can be compared."""

from collections.abc import Iterator

from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey


def _aspects(
    survey: Survey, question: Question, languages: set[str]
) -> Iterator[tuple[str, object]]:
    """Yield what a respondent meets in a question, each with the words for a change to it."""
    grid = next((own.text for own in survey.grids or () if own.id == question.grid), None)
    yield "its wording differs", (question.text, question.help, grid)
    yield "its answers differ", (question.type, question.choices, question.bounds)
    yield "it is randomized in only one of them", (question.randomized, question.stored)
    yield "it can be skipped in only one of them", question.optional
    conditions = {
        frozenset((c.question, frozenset(c.answers)) for c in own) for own in question.clauses
    }
    yield "its skip logic differs", conditions
    yield "it is worked out in another way", (question.points, question.threshold)
    yield (
        "its translation differs",
        {tag: (question.translations or {}).get(tag) for tag in languages},
    )


def what_differs(one: Survey, other: Survey, question_id: str) -> str | None:
    """Say why a question of one wave cannot be compared with the other's, or None if it can.

    The privacy levels may differ, because every estimate is corrected for its own.
    """
    if question_id not in other.by_id:
        return "it was not asked"
    languages = set(one.translations or ()) & set(other.translations or ())
    needed = {question_id}
    for question in reversed(one.questions):
        if question.id not in needed:
            continue
        needed.update(question.inputs)
        twin = other.by_id.get(question.id)
        theirs = dict(_aspects(other, twin, languages)) if twin else {}
        ours = _aspects(one, question, languages)
        if words := next((words for words, own in ours if theirs.get(words) != own), None):
            return words if question.id == question_id else "a question that it depends on differs"
    return None
