"""The question types. Each is a class here, and its words in templates/questions/TYPE.html."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BeforeValidator, Field, model_validator

from dpsurvey.model.base import Line, at_most, fault, first_repeat
from dpsurvey.model.items import NOT_ASKED, Bounds, Item, Row, Value
from dpsurvey.model.questions import MAX_OPTIONS, Option, Question, Unacceptable
from dpsurvey.privacy.randomized_response import round_at_random

MAX_RANDOMIZED_OPTIONS = 30
_YES_NO = (Option(id="yes", label="Yes"), Option(id="no", label="No"))
_ENDS = (Option(id="high", label="Upper bound"), Option(id="low", label="Lower bound"))
# Either decimal sign is taken, but never with three digits after it: "1,000" means different
# things to different people. static/device.js reads numbers in the same way.
_TYPED_NUMBER = re.compile(r"-?[0-9]{1,12}([.,][0-9]{1,2})?")
_UNREADABLE = object()  # No question takes this as an answer.


class YesNo(Question):
    main_answer, baseline = "yes", "no"

    type: Literal["yes_no"]

    @property
    def choices(self) -> tuple[Option, ...]:
        return _YES_NO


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
        if self.randomized and len(self.options) > MAX_RANDOMIZED_OPTIONS:
            limit = f"the limit for a randomized question is {MAX_RANDOMIZED_OPTIONS}"
            raise fault(limit, "options")
        ids, labels = zip(*((option.id, option.label) for option in self.options), strict=True)
        for names in (ids, labels):
            if (repeat := first_repeat(names)) is not None:
                raise fault("repeats an earlier option", "options", repeat)
        if NOT_ASKED in ids:
            raise fault(f"the id {NOT_ASKED} is reserved", "options", ids.index(NOT_ASKED))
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

    @cached_property
    def items(self) -> tuple[Item, ...]:
        ids = (f"{self.id}.{option.id}" for option in self.options)
        return tuple(Item(item_id, 2, self.silences, self.randomized) for item_id in ids)

    @property
    def item_values(self) -> tuple[Value, ...]:
        return ("yes", "no", *self.silences)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        return tuple(Row(option.id, option.label, n, 0) for n, option in enumerate(self.options))

    def answer_from_form(self, typed: list[str], instead: list[str]) -> Any:
        if len(instead) + bool(typed) > 1:
            return _UNREADABLE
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

    def includes(self, answer: Any, options: Sequence[str]) -> bool:
        return isinstance(answer, list) and any(value in options for value in answer)


class Number(Question):
    """A number between bounds, to two decimals.

    A plain one is stored as its position, in hundredths above `min`. A randomized one is rounded
    at random to one of its bounds, which keeps the mean, and is then a yes/no item.
    """

    categorical = False

    type: Literal["number"]
    min: Annotated[float, Field(strict=True, ge=-1e9, le=1e9)]
    max: Annotated[float, Field(strict=True, ge=-1e9, le=1e9)]

    @model_validator(mode="after")
    def _check_bounds(self) -> Self:
        for name in ("min", "max"):
            if round(getattr(self, name), 2) != getattr(self, name):
                raise fault("must have at most two decimals", name)
        if self.max <= self.min:
            raise fault("must be above the lower bound", "max")
        return self

    @property
    def choices(self) -> tuple[Option, ...]:
        return _ENDS if self.randomized else ()

    @cached_property
    def bounds(self) -> Bounds:
        return Bounds(self.min, self.max)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        answers = 2 if self.randomized else self.bounds.span + 1
        return (Item(self.id, answers, self.silences, self.randomized),)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        return super().rows if self.randomized else ()

    def answer_from_form(self, typed: list[str], instead: list[str]) -> Any:
        if not (text := unicodedata.normalize("NFKC", next(iter(typed), "")).strip()):
            return None
        return float(text.replace(",", ".")) if _TYPED_NUMBER.fullmatch(text) else _UNREADABLE

    def outcomes_of_answer(self, answer: Any) -> list[int]:
        is_number = isinstance(answer, int | float) and not isinstance(answer, bool)
        if not is_number or not self.min <= answer <= self.max:
            raise Unacceptable(f"must be a number from {self.min:.12g} to {self.max:.12g}")
        position = self.bounds.position(answer)
        if self.randomized:
            return [0 if round_at_random(position, self.bounds.span) else 1]
        return [position]

    def value(self, outcomes: Sequence[int]) -> Any:
        if self.randomized:
            return super().value(outcomes)
        if outcomes[0] > self.bounds.span:
            return self.silences[outcomes[0] - self.bounds.span - 1]
        return round(self.min + outcomes[0] / Bounds.STEPS_PER_UNIT, 2)


# This is the one list of the types. The builder offers them in this order.
AnyQuestion = YesNo | Choice | Scale | MultiChoice | Number
QUESTION_TYPES: dict[str, type[Question]] = {
    get_args(kind.model_fields["type"].annotation)[0]: kind for kind in get_args(AnyQuestion)
}
# The fields that each type has beyond those of every question.
SETTINGS = {
    name: [setting for setting in kind.model_fields if setting not in Question.model_fields]
    for name, kind in QUESTION_TYPES.items()
}
