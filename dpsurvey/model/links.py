"""How questions depend on each other, through skip logic and as the sources of combined ones.

A question depends only on earlier ones, and a plain question only on plain ones. So nothing plain
comes from a randomized or unstored answer, however long the chain between them.
"""

from collections.abc import Iterable, Mapping, Sequence

from pydantic_core import PydanticCustomError

from dpsurvey.model.base import fault, first_repeat
from dpsurvey.model.conditions import Clauses, Condition, clauses_of, conditions_in
from dpsurvey.model.layout import Section, section_ids
from dpsurvey.model.questions import Question


def _protection(question: Question) -> str:
    return "a randomized one" if question.stored else "one that is not stored"


def _condition_fault(
    condition: Condition, earlier: Mapping[str, Question], is_plain: bool
) -> str | None:
    control = earlier.get(condition.question)
    if control is None:
        return "must depend on a question that comes before it"
    if not control.categorical:
        return "cannot depend on a number"
    if is_plain and not control.plain:
        return (
            f"a plain question may not depend on {_protection(control)}: "
            "answering it would give the true answer away"
        )
    if not set(condition.answers) <= {choice.id for choice in control.choices}:
        return "names an answer that the earlier question does not have"
    return None


def rule_fault(
    clauses: Clauses, earlier: Mapping[str, Question], is_plain: bool = False
) -> str | None:
    """Say what is wrong with skip logic that comes after these questions, if anything is."""
    faults = (_condition_fault(own, earlier, is_plain) for own in conditions_in(clauses))
    return next(filter(None, faults), None)


def _linked(question: Question, earlier: Mapping[str, Question]) -> Question:
    if message := rule_fault(question.clauses, earlier, question.plain):
        raise fault(message, "show_if")
    question = question.linked(earlier)
    for position, name in enumerate(question.sources):
        if question.plain and not earlier[name].plain:
            message = (
                f"a plain question may not be worked out from {_protection(earlier[name])}: "
                "it would give the true answer away"
            )
            raise fault(message, "of", position)
    return question


def link(questions: Sequence[Question], sections: Sequence[Section]) -> tuple[Question, ...]:
    """Check what each question depends on. Return them with their sources and sections' rules."""
    if (repeat := first_repeat(question.id for question in questions)) is not None:
        raise fault("repeats an earlier id", repeat, "id")
    earlier: dict[str, Question] = {}
    rules: dict[str | None, Clauses] = {own.id: clauses_of(own.show_if) for own in sections}
    for position, name in enumerate(section_ids(questions)):
        question, of_section = questions[position], rules.get(name, ())
        if message := rule_fault(of_section, earlier, question.plain):
            raise fault(f"in the section's skip logic: {message}", position, "section")
        try:
            earlier[question.id] = _linked(question.within(of_section), earlier)
        except PydanticCustomError as error:
            raise fault(error.message(), position, *(error.context or {})["where"]) from None
    # Nothing can use the last question, so this also makes sure that a survey stores something.
    used = {name for question in questions for name in question.inputs}
    for position, question in enumerate(questions):
        if not question.stored and question.id not in used:
            message = (
                "this answer would be neither stored nor used. Store it, count it in a combined "
                "question, or let it decide who is asked a later one"
            )
            raise fault(message, position, "stored")
    if all(question.assigned for question in questions):
        raise fault("needs a question that respondents answer")
    return tuple(earlier.values())


def affected_by(questions: Sequence[Question], ids: Iterable[str]) -> list[Question]:
    """List the questions with these ids, and all that depend on them, directly or not."""
    found = set(ids)
    for question in questions:
        if not found.isdisjoint(question.inputs):
            found.add(question.id)
    return [question for question in questions if question.id in found]


def all_sources(questions: Sequence[Question], question: Question) -> list[Question]:
    """List a combined question's sources, with the sources of those that are combined too."""
    found = set(question.sources)
    for earlier in reversed(questions):
        if earlier.id in found:
            found.update(earlier.sources)
    return [earlier for earlier in questions if earlier.id in found]


def share_an_answer(questions: Sequence[Question], one: Question, other: Question) -> bool:
    """Return whether one of two questions counts towards the other, or a third towards both."""
    first, second = ({own.id for own in (q, *all_sources(questions, q))} for q in (one, other))
    return not first.isdisjoint(second)


def counted_in(questions: Sequence[Question], question: Question) -> list[Question]:
    """List the combined questions that an answer counts towards, directly or not."""
    found = {question.id}
    for later in questions:
        if not found.isdisjoint(later.sources):
            found.add(later.id)
    return [later for later in questions if later.id in found and later.id != question.id]


def changing_with(questions: Sequence[Question], question: Question) -> list[Question]:
    """List the questions whose answers can change when this one's does, and plain ones do not.

    To be asked or not, a follow-up needs another answer to the question that leads to it, and a
    combined answer changes only with its sources. Whatever depends on those changes as well.
    """
    needed, changed = {question.id}, []
    for earlier in reversed(questions):
        if earlier.id in needed and not earlier.plain:
            changed.append(earlier.id)
            needed.update(earlier.inputs)
    return affected_by(questions, changed)
