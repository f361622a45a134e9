"""The question types. Each says how it compiles to items, and how its values map to outcomes."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BeforeValidator, Field, StrictBool, model_validator

from dpsurvey.model.base import (
    Frozen,
    Identifier,
    Line,
    Printable,
    at_most,
    fault,
    first_repeat,
    text,
)
from dpsurvey.model.items import NOT_ASKED, Item, Row, Value
from dpsurvey.privacy.randomized_response import round_at_random

MAX_RANDOMIZED_OPTIONS = 30
MAX_PLAIN_OPTIONS = 300
SILENCE_LABELS: dict[Value, str] = {NOT_ASKED: "Not asked", None: "Prefer not to say"}


class Unacceptable(Exception):
    """A value that the question does not take. The message never repeats it."""


class Option(Frozen):
    id: Line
    label: Line


def _spell_out(option: Any) -> Any:
    return {"id": option, "label": option} if isinstance(option, str) else option


class Condition(Frozen):
    """Ask only those who gave one of these answers to an earlier question."""

    question: Identifier
    answers: Annotated[
        tuple[Line, ...],
        Field(min_length=1, max_length=MAX_PLAIN_OPTIONS),
        at_most(MAX_PLAIN_OPTIONS),
    ]


class BaseQuestion(Frozen):
    """A question with one item, whose answer is one of its `choices`."""

    # Whether skip logic may depend on it, and whether its choices can be ranked by frequency.
    categorical: ClassVar[bool] = True

    id: Identifier
    type: str
    text: Annotated[str, text(2000), Printable]
    randomized: StrictBool = True
    optional: StrictBool = False
    show_if: Condition | None = None

    @property
    def choices(self) -> tuple[Option, ...]:
        raise NotImplementedError

    @cached_property
    def silences(self) -> tuple[Value, ...]:
        """Silence must not speak: these are outcomes too, randomized with the rest."""
        possible = ((NOT_ASKED, self.show_if is not None), (None, self.optional))
        return tuple(value for value, applies in possible if applies)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return (Item(self.id, len(self.choices), self.silences, self.randomized),)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        labels = {choice.id: choice.label for choice in self.choices} | {
            value: SILENCE_LABELS[value] for value in self.silences
        }
        return tuple(Row(value, label, 0, n) for n, (value, label) in enumerate(labels.items()))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {choice.id: position for position, choice in enumerate(self.choices)}

    def _position(self, value: object) -> int:
        if not isinstance(value, str) or value not in self._positions:
            raise Unacceptable("is not one of this question's options")
        return self._positions[value]

    def outcomes_of_answer(self, answer: object) -> list[int]:
        """The true outcome of each item, for an answer that is not a silence."""
        return [self._position(answer)]

    def outcomes_of_report(self, report: object) -> list[int]:
        """The outcomes for a report that was randomized on a device: `value`, backwards."""
        if report in self.silences:
            return [self.items[0].silence(report)]
        return [self._position(report)]

    def value(self, outcomes: Sequence[int]) -> Any:
        """A stored report, as JSON shows it."""
        return self.rows[outcomes[0]].value

    def includes(self, answer: Any, options: Sequence[str]) -> bool:
        return answer in options


YES_NO = (Option(id="yes", label="Yes"), Option(id="no", label="No"))


class YesNo(BaseQuestion):
    type: Literal["yes_no"]

    @property
    def choices(self) -> tuple[Option, ...]:
        return YES_NO


class _WithOptions(BaseQuestion):
    options: Annotated[
        tuple[
            Annotated[Option, BeforeValidator(_spell_out, json_schema_input_type=Option | Line)],
            ...,
        ],
        Field(min_length=2, max_length=MAX_PLAIN_OPTIONS),
        at_most(MAX_PLAIN_OPTIONS),
    ]

    @property
    def choices(self) -> tuple[Option, ...]:
        return self.options

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        if self.randomized and len(self.options) > MAX_RANDOMIZED_OPTIONS:
            raise fault(
                f"the limit for a randomized question is {MAX_RANDOMIZED_OPTIONS}", "options"
            )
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

    type: Literal["scale"]


class MultiChoice(_WithOptions):
    """One yes/no item for each option. The answer is the list of options that apply."""

    type: Literal["multi_choice"]

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return tuple(
            Item(f"{self.id}.{option.id}", 2, self.silences, self.randomized)
            for option in self.options
        )

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        return tuple(Row(option.id, option.label, n, 0) for n, option in enumerate(self.options))

    @property
    def _item_values(self) -> tuple[Value, ...]:
        return ("yes", "no", *self.silences)

    def outcomes_of_answer(self, answer: object) -> list[int]:
        if not isinstance(answer, list):
            raise Unacceptable("must be a list of this question's options")
        ticked = {self._position(value) for value in answer}
        return [0 if position in ticked else 1 for position in range(len(self.options))]

    def outcomes_of_report(self, report: object) -> list[int]:
        if not isinstance(report, dict) or report.keys() != self._positions.keys():
            raise Unacceptable("must be an object with one report for each option")
        if any(value not in self._item_values for value in report.values()):
            raise Unacceptable("holds a report that this question cannot give")
        return [self._item_values.index(report[option.id]) for option in self.options]

    def value(self, outcomes: Sequence[int]) -> dict[str, Value]:
        pairs = zip(self.options, outcomes, strict=True)
        return {option.id: self._item_values[outcome] for option, outcome in pairs}

    def includes(self, answer: Any, options: Sequence[str]) -> bool:
        return isinstance(answer, list) and any(value in options for value in answer)


Bound = Annotated[float, Field(strict=True, ge=-1e9, le=1e9)]
BOUNDS = (Option(id="high", label="Upper bound"), Option(id="low", label="Lower bound"))


class Number(BaseQuestion):
    """A number between bounds, to two decimals.

    A plain one is stored as its position: hundredths above `min`. A randomized one is rounded
    at random to one of its bounds, which keeps the mean, and is then a yes/no item.
    """

    categorical: ClassVar[bool] = False
    STEPS_PER_UNIT: ClassVar[int] = 100

    type: Literal["number"]
    min: Bound
    max: Bound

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
        return BOUNDS if self.randomized else ()

    @cached_property
    def span(self) -> int:
        return self._steps(self.max)

    def _steps(self, number: float) -> int:
        return round((number - self.min) * self.STEPS_PER_UNIT)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        answers = 2 if self.randomized else self.span + 1
        return (Item(self.id, answers, self.silences, self.randomized),)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        return super().rows if self.randomized else ()

    def outcomes_of_answer(self, answer: object) -> list[int]:
        is_number = isinstance(answer, int | float) and not isinstance(answer, bool)
        if not is_number or not self.min <= answer <= self.max:  # type: ignore[operator]
            raise Unacceptable(f"must be a number from {self.min:.12g} to {self.max:.12g}")
        position = self._steps(answer)  # type: ignore[arg-type]
        if self.randomized:
            return [0 if round_at_random(position, self.span) else 1]
        return [position]

    def value(self, outcomes: Sequence[int]) -> Any:
        if self.randomized:
            return super().value(outcomes)
        if outcomes[0] > self.span:
            return self.silences[outcomes[0] - self.span - 1]
        return round(self.min + outcomes[0] / self.STEPS_PER_UNIT, 2)


Question = YesNo | Choice | Scale | MultiChoice | Number
