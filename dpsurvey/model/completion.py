"""The code or link by which a panel pays its members, which may depend on a plain answer."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from dpsurvey.model.base import Frozen, Line, at_most, explained, fault
from dpsurvey.model.conditions import Condition
from dpsurvey.model.links import rule_fault
from dpsurvey.model.questions import Question

MAX_OTHER_CODES = 10

WebAddress = Annotated[
    str,
    StringConstraints(strict=True, max_length=2000, pattern=r"^https?://[!-~]+$"),
    explained("must be a web address that starts with https://"),
]


class OtherCompletion(Condition):
    """Those who gave one of these answers get this code and link, and neither of the usual ones."""

    code: Line | None = None
    url: WebAddress | None = None

    @model_validator(mode="after")
    def _check_something_is_given(self) -> Self:
        if not self.code and not self.url:
            raise fault("needs a code or a link", "code")
        return self


class Completion(Frozen):
    """The code or link by which a panel pays its members. It never marks one person."""

    code: Line | None = None
    url: WebAddress | None = None
    by_answer: Annotated[
        Annotated[tuple[OtherCompletion, ...], Field(max_length=MAX_OTHER_CODES)] | None,
        at_most(MAX_OTHER_CODES),
        AfterValidator(lambda others: others or None),
    ] = Field(default=None, description="For plain questions only. The first that holds is used.")

    @property
    def endings(self) -> Sequence["Completion | OtherCompletion"]:
        """List what a respondent can be given. An ending is a place in this list; 0 is usual."""
        return (self, *(self.by_answer or ()))

    def ending_for(self, answers: Mapping[str, Any]) -> int:
        return next((n for n, own in enumerate(self.by_answer or (), 1) if own.holds(answers)), 0)

    def check(self, questions: Mapping[str, Question]) -> None:
        for position, own in enumerate(self.by_answer or ()):
            place = ("completion", "by_answer", position)
            if own.question not in questions:
                raise fault("is not one of this survey's questions", *place, "question")
            if not questions[own.question].plain:
                message = (
                    "a completion code may depend only on a plain answer: it would give the true "
                    "answer away to the panel"
                )
                raise fault(message, *place, "question")
            if problem := rule_fault(own.clauses, questions):
                raise fault(problem, *place, "answers")

    def shown_answers(self, questions: Sequence[Question]) -> list[Question]:
        """List the questions that the code tells about: those named, and those that lead there."""
        found = {own.question for own in self.by_answer or ()}
        for question in reversed(questions):
            if question.id in found:
                found.update(question.inputs)
        return [own for own in questions if own.id in found and not own.combined]
