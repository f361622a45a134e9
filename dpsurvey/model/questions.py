"""What every question can do. The rest of the app goes by this, and never by a question's type."""

from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar

from pydantic import Field, StrictBool

from dpsurvey.model.base import Frozen, Identifier, Line, Printable, at_most, text
from dpsurvey.model.items import NOT_ASKED, Bounds, Item, Row, Value

MAX_OPTIONS = 300
SILENCE_LABELS: dict[Value, str] = {NOT_ASKED: "Not asked", None: "Prefer not to say"}


class Unacceptable(Exception):
    """The question does not take this value. The message never repeats the value."""


class Option(Frozen):
    id: Line
    label: Line


class Condition(Frozen):
    """Ask only those who gave one of these answers to an earlier question."""

    question: Identifier
    answers: Annotated[
        tuple[Line, ...], Field(min_length=1, max_length=MAX_OPTIONS), at_most(MAX_OPTIONS)
    ]


class Question(Frozen):
    """Unless its type says otherwise, a question is one item, answered by one of its `choices`."""

    categorical: ClassVar[bool] = True  # False if the answer is a number, which has `bounds`
    ordered: ClassVar[bool] = False  # The choices have an order, and so a median.
    multiple: ClassVar[bool] = False  # Each choice is a box to tick, and an item of its own.
    # A yes/no question names the answer that results report, and the one it is compared with.
    main_answer: ClassVar[str] = ""
    baseline: ClassVar[str] = ""

    id: Identifier
    type: str
    text: Annotated[str, text(2000), Printable]
    randomized: StrictBool = True
    optional: StrictBool = False
    show_if: Condition | None = None

    @property
    def choices(self) -> tuple[Option, ...]:
        raise NotImplementedError

    @property
    def bounds(self) -> Bounds | None:
        return None

    @property
    def is_yes_or_no(self) -> bool:
        """Return whether each of the question's items is answered with a yes or a no."""
        return self.multiple or bool(self.main_answer)

    @cached_property
    def silences(self) -> tuple[Value, ...]:
        """List the ways to give no answer. They are randomized too, as skipping can reveal one."""
        possible = ((NOT_ASKED, self.show_if is not None), (None, self.optional))
        return tuple(value for value, applies in possible if applies)

    @cached_property
    def items(self) -> tuple[Item, ...]:
        return (Item(self.id, len(self.choices), self.silences, self.randomized),)

    @property
    def item_values(self) -> tuple[Value, ...]:
        """List the values that one item can report, in the order of its outcomes."""
        return (*(choice.id for choice in self.choices), *self.silences)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """List the shares that results show, choices first. A plain number has none."""
        labels = SILENCE_LABELS | {choice.id: choice.label for choice in self.choices}
        return tuple(Row(value, labels[value], 0, n) for n, value in enumerate(self.item_values))

    @property
    def choice_rows(self) -> tuple[Row, ...]:
        return self.rows[: len(self.choices)]

    def answer_row(self, value: str | None) -> Row | None:
        """Find the row of this choice or, if none is named, of the main answer."""
        wanted = self.main_answer if value is None else value
        return next((row for row in self.choice_rows if row.value == wanted), None)

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {choice.id: position for position, choice in enumerate(self.choices)}

    def _position(self, value: object) -> int:
        if not isinstance(value, str) or value not in self._positions:
            raise Unacceptable("is not one of this question's options")
        return self._positions[value]

    def answer_from_form(self, typed: list[str], instead: list[str]) -> Any:
        """Turn the form's values into an answer, or None. `instead` holds "none" or "skip"."""
        return next(iter(typed), "") or None

    def outcomes_of_answer(self, answer: object) -> list[int]:
        """Return the true outcome of each item, for an answer that is not a silence."""
        return [self._position(answer)]

    def outcomes_of_report(self, report: object) -> list[int]:
        """Return the outcomes of a report that a device has randomized. This undoes `value`."""
        if report in self.silences:
            return [self.items[0].silence(report)]
        return [self._position(report)]

    def value(self, outcomes: Sequence[int]) -> Any:
        """Return a stored report as JSON shows it."""
        return self.rows[outcomes[0]].value

    def includes(self, answer: Any, options: Sequence[str]) -> bool:
        return answer in options
