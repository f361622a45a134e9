"""The question types. Each is a class, and has its words in templates/questions/TYPE.html."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from dpsurvey.model.base import Line, at_most, fault, first_repeat
from dpsurvey.model.combined import AnyOf, Score
from dpsurvey.model.conditions import MAX_OPTIONS
from dpsurvey.model.items import NOT_ASKED, Item, Row, Value
from dpsurvey.model.number import Number
from dpsurvey.model.questions import UNREADABLE, YES_NO, Option, Question, Unacceptable

MAX_RANDOMIZED_OPTIONS = 30


class YesNo(Question):
    type: Literal["yes_no"]

    @property
    def main_answer(self) -> str:
        return "yes"

    @property
    def choices(self) -> tuple[Option, ...]:
        return YES_NO


def _spell_out(option: Any) -> Any:
    return {"id": option, "label": option} if isinstance(option, str) else option


_Option = Annotated[Option, BeforeValidator(_spell_out, json_schema_input_type=Option | Line)]


class _WithOptions(Question):
    options: Annotated[
        tuple[_Option, ...], Field(min_length=2, max_length=MAX_OPTIONS), at_most(MAX_OPTIONS)
    ]

    @property
    def choices(self) -> tuple[Option, ...]:
        return self.options

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if self.randomized and self.stored and len(self.options) > MAX_RANDOMIZED_OPTIONS:
            limit = f"the limit for a randomized question is {MAX_RANDOMIZED_OPTIONS}"
            raise fault(limit, "options")
        ids, labels = zip(*((option.id, option.label) for option in self.options), strict=True)
        for names in (ids, labels):
            if (repeat := first_repeat(names)) is not None:
                raise fault("repeats an earlier option", "options", repeat)
        if NOT_ASKED in ids:
            raise fault(f"the id {NOT_ASKED} is reserved", "options", ids.index(NOT_ASKED))
        for language in self.translations or ():
            if first_repeat(self.labels(language).values()) is not None:
                raise fault("two options have the same label", "translations", language, "options")
        return self


class Choice(_WithOptions):
    type: Literal["choice"]


class Scale(_WithOptions):
    """A choice whose options are in order."""

    ordered = True

    type: Literal["scale"]


class MultiChoice(_WithOptions):
    """One yes/no item for each option. The answer is the list of options that apply."""

    multiple = True

    type: Literal["multi_choice"]

    def _stored_items(self) -> tuple[Item, ...]:
        ids = (f"{self.id}.{option.id}" for option in self.options)
        return tuple(Item(item_id, 2, self.silences, self.randomized) for item_id in ids)

    @property
    def item_values(self) -> tuple[Value, ...]:
        return ("yes", "no", *self.silences)

    def _stored_rows(self) -> tuple[Row, ...]:
        return tuple(Row(option.id, option.label, n, 0) for n, option in enumerate(self.options))

    def answer_from_form(self, typed: list[str], instead: list[str]) -> Any:
        alone = [own for own in typed if own in self.choices_for_none + self.choices_for_declining]
        if len(instead) + len(alone) + (len(typed) > len(alone)) > 1:
            return UNREADABLE
        return typed or ([] if instead == ["none"] else None)

    def outcomes_of_answer(self, answer: object) -> list[int]:
        if not isinstance(answer, list):
            raise Unacceptable("must be a list of this question's options")
        ticked = {self._position(value) for value in answer}
        return [0 if position in ticked else 1 for position in range(len(self.options))]

    def outcomes_of_report(self, report: object) -> list[int]:
        if not isinstance(report, dict) or report.keys() != self._positions.keys():
            raise Unacceptable("must be an object with one report for each option")
        if any(value not in self.item_values for value in report.values()):
            raise Unacceptable("holds a report that this question cannot give")
        return [self.item_values.index(report[option.id]) for option in self.options]

    def value(self, outcomes: Sequence[int]) -> dict[str, Value]:
        pairs = zip(self.options, outcomes, strict=True)
        return {option.id: self.item_values[outcome] for option, outcome in pairs}


class Assigned(_WithOptions):
    """Not asked. Each respondent is given one of the options, an arm, at random. It is plain."""

    assigned = True

    type: Literal["assigned"]
    randomized: StrictBool = False

    @model_validator(mode="after")
    def _check_assigned(self) -> Self:
        if self.randomized:
            raise fault("an arm is stored as it is given, so it cannot be randomized", "randomized")
        if self.optional:
            raise fault("everybody is given an arm, so it cannot be skipped", "optional")
        if not self.stored:
            raise fault("an arm must be stored, or the arms could not be compared", "stored")
        return self

    def linked(self, earlier: Mapping[str, Question]) -> Self:
        if self.show_if:
            raise fault("everybody is given an arm, so it cannot have skip logic", "show_if")
        if self.clauses:
            raise fault("everybody is given an arm, so move it out of a section with skip logic")
        return self

    @property
    def happened(self) -> list[str]:
        return []


# This is the one list of the types. The builder offers them in this order.
AnyQuestion = YesNo | Choice | Scale | MultiChoice | Number | AnyOf | Score | Assigned
QUESTION_TYPES: dict[str, type[Question]] = {
    get_args(kind.model_fields["type"].annotation)[0]: kind for kind in get_args(AnyQuestion)
}
# The fields that each type has beyond those of every question.
SETTINGS = {
    name: [setting for setting in kind.model_fields if setting not in Question.model_fields]
    for name, kind in QUESTION_TYPES.items()
}
