"""The form's fields. Encryption does not hide a request's length, so they vary as little as can be.

An option is sent as a code, and all of a question's codes have one width. An option's id is read
too, as is a field named after the question's id, so that a program can fill in the form.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from werkzeug.datastructures import MultiDict

from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.web.respondent import typed_numbers

# Each byte that answers can add to a request costs the page padding. Past this many, fields are
# named by their questions' numbers, which are shorter than their ids.
_MOST_BYTES_WITH_IDS = 400
_BYTES_PER_TYPED_CHARACTER = len("%EF%BC%97")  # a full-width digit, as a Chinese keyboard types it


@dataclass(frozen=True)
class Field:
    """The inputs of one question. `instead` names those for "None of these" and for skipping."""

    question: Question
    name: str
    instead: str
    coded: bool
    language: str

    @cached_property
    def codes(self) -> dict[str, str]:
        """Map each option's id, and "" for skipping, to the value of its input."""
        ids = [*(option.id for option in self.question.choices), ""]
        width = len(str(len(ids) - 1))
        # No id starts with a space, so a code is never taken for one.
        return {own: f" {n:0{width}}" if self.coded else own for n, own in enumerate(ids)}

    @property
    def is_asked(self) -> bool:
        return not self.question.combined and not self.question.assigned

    @property
    def most_characters(self) -> int:
        """Return how much may be typed: more than is needed, so that cutting it is noticed."""
        bounds = self.question.bounds
        return max(len(f"{end:,.2f}") for end in (bounds.low, bounds.high)) + 2 if bounds else 0

    def written(self, number: float) -> str:
        """Write a number in a way in which it can also be typed."""
        return typed_numbers.written(number, self.language)

    @property
    def most_bytes(self) -> int:
        """Return the most that these inputs can add to a request."""
        if self.question.bounds:
            return len(f"&{self.name}=") + self.most_characters * _BYTES_PER_TYPED_CHARACTER
        one = len(f"&{self.name}={self.codes['']}")
        if self.question.multiple:
            return one * len(self.question.choices) + 2 * len(f"&{self.instead}=none")
        return one

    def sent(self, form: MultiDict[str, str]) -> tuple[list[str], list[str]]:
        """Return what was typed or the ids of what was ticked, and what was ticked instead."""

        def values(*names: str) -> list[str]:
            return [value for name in dict.fromkeys(names) for value in form.getlist(name)]

        typed = values(self.name, f"q.{self.question.id}")
        if self.question.categorical:
            ids = {code: own for own, code in self.codes.items()}
            typed = [ids.get(value, value) for value in typed]
        return typed, values(self.instead, f"instead.{self.question.id}")

    def answer(self, form: MultiDict[str, str]) -> Any:
        typed, instead = self.sent(form)
        if self.question.bounds:
            # A text that is far too long is no number, so it is not worth reading to its end.
            typed = [typed_numbers.simplified(own[:100], self.language) for own in typed[:1]]
        return self.question.answer_from_form(typed, instead)


def fields_of(survey: Survey, language: str = "en") -> dict[str, Field]:
    """Map each question's id to its field. Only a form that is sent as it is needs codes."""
    coded, questions = survey.randomize_on == "server", survey.questions
    fields = {q.id: Field(q, f"q.{q.id}", f"instead.{q.id}", coded, language) for q in questions}
    if coded and most_bytes(fields) > _MOST_BYTES_WITH_IDS:
        return {q.id: Field(q, f"{n}", f"i{n}", coded, language) for n, q in enumerate(questions)}
    return fields


def most_bytes(fields: dict[str, Field]) -> int:
    return sum(field.most_bytes for field in fields.values() if field.is_asked)
