"""Merges: sets of one question's options that results also show as one, such as "A or B".

One merge of a question may be its headline: the answers that matter. That one may have a single
answer. A merge changes nothing that is asked, stored or promised, so it can always change.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated

from pydantic import AfterValidator, Field, StrictBool

from dpsurvey.errors import Problem
from dpsurvey.model.base import Frozen, Identifier, Line, at_most, first_repeat
from dpsurvey.model.conditions import MAX_OPTIONS
from dpsurvey.model.questions import MAX_QUESTIONS, Question

MAX_MERGES_OF_QUESTION = 10
MAX_MERGES = MAX_MERGES_OF_QUESTION * MAX_QUESTIONS
_LONGEST_LABEL = 300


def shortened(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else f"{name[: _LONGEST_LABEL - 1]}…"


class Merge(Frozen):
    question: Identifier
    answers: Annotated[tuple[Line, ...], Field(max_length=MAX_OPTIONS), at_most(MAX_OPTIONS)] = (
        Field(description="The ids of two or more of its options, but not of all.")
    )
    label: Line | None = Field(default=None, description="By default, “A or B”.")
    headline: Annotated[StrictBool | None, AfterValidator(lambda given: given or None)] = Field(
        default=None,
        description="True for the answers that matter, which lead the question's results. These "
        "may be one answer of any question but a number.",
    )

    def is_of_same_options(self, other: "Merge") -> bool:
        return self.question == other.question and set(self.answers) == set(other.answers)

    def outcomes(self, question: Question) -> tuple[int, ...]:
        merged = set(self.answers)
        return tuple(n for n, choice in enumerate(question.choices) if choice.id in merged)

    def members(self, question: Question) -> str:
        """Name the options in their order, as in "A, B or C"."""
        *first, last = (question.choices[n].label for n in self.outcomes(question))
        return f"{', '.join(first)} or {last}" if first else last

    def name(self, question: Question) -> str:
        # A single answer keeps its own words, which are the ones that respondents chose.
        return shortened((self.answers[1:] and self.label) or self.members(question))

    def problem(
        self, questions: Mapping[str, Question], others: Sequence["Merge"] = ()
    ) -> Problem | None:
        """Say why this does not fit a survey that has these questions and other merges."""
        fewest = 1 if self.headline else 2
        is_one = len(self.answers) <= 1 and bool(self.headline)
        if objection := _objection(question := questions.get(self.question), is_one):
            return Problem("question", objection)
        options = {choice.id for choice in question.choices} if question else set()
        others = [other for other in others if other.question == self.question]
        if not set(self.answers) <= options:
            return Problem("answers", "names an option that the question does not have")
        if first_repeat(self.answers) is not None:
            return Problem("answers", "names the same option twice")
        if not fewest <= len(self.answers) < max(len(options), 2):
            least = "one option" if self.headline else "two options"
            return Problem("answers", f"choose at least {least}, but not all of them")
        if self.headline and any(other.headline for other in others):
            return Problem("headline", "this question already has a headline")
        if any(map(self.is_of_same_options, others)):
            return Problem("answers", "these options are already merged")
        if self.label and self.label in (other.label for other in others):
            return Problem("label", "another merge of this question has this label")
        if len(others) >= MAX_MERGES_OF_QUESTION:
            return Problem("question", f"the limit is {MAX_MERGES_OF_QUESTION} merges for each")
        return None


Merges = Annotated[tuple[Merge, ...], Field(max_length=MAX_MERGES), at_most(MAX_MERGES)]


def _objection(question: Question | None, is_one: bool) -> str | None:
    if question is None:
        return "is not one of this survey's questions"
    if not question.stored:
        return "its answers are not stored, so it has no results"
    if is_one and question.categorical:
        return None
    if question.multiple:
        return (
            "tick boxes cannot be merged, because one person may tick several. To count those who "
            "ticked any of them, add an “any of these” question before the survey opens"
        )
    if not question.mergeable:
        return "must be a choice or a scale with three or more options"
    return None
