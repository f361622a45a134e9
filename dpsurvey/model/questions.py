"""What every question can do. The rest of the app goes by this, and never by a question's type."""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Self

from pydantic import Field, StrictBool

from dpsurvey.model.base import Frozen, Identifier, Line, Printable, at_most, text
from dpsurvey.model.items import NOT_ASKED, Bounds, Item, Row, Value

MAX_QUESTIONS = 100
MAX_OPTIONS = 300
UNREADABLE = object()  # No question takes this as an answer.
SILENCE_LABELS: dict[Value, str] = {NOT_ASKED: "Not asked", None: "Prefer not to say"}
# A scale counts how often something happened if one of its ends says that it did not.
_NEVER = re.compile(
    r"(never|none|not at all|nunca|ningun[oa]|jamás)\b|(no|0|0 times)$|从[不未来]|没有", re.I
)


class Unacceptable(Exception):
    """The question does not take this value. The message never repeats the value."""


class Option(Frozen):
    id: Line
    label: Line


YES_NO = (Option(id="yes", label="Yes"), Option(id="no", label="No"))


class Condition(Frozen):
    """This holds for those who gave one of these answers to an earlier question."""

    question: Identifier
    answers: Annotated[
        tuple[Line, ...], Field(min_length=1, max_length=MAX_OPTIONS), at_most(MAX_OPTIONS)
    ]


class Question(Frozen):
    """Unless its type says otherwise, a question is one item, answered by one of its `choices`."""

    ordered: ClassVar[bool] = False  # The choices have an order, and so a median.
    multiple: ClassVar[bool] = False  # Each choice is a box to tick, and an item of its own.
    combined: ClassVar[bool] = False  # It is not asked, but worked out from its `sources`.

    id: Identifier
    type: str
    text: Annotated[str, text(2000), Printable]
    randomized: StrictBool = True
    optional: StrictBool = False
    show_if: Condition | None = None
    stored: StrictBool = Field(
        default=True,
        description="If false, the answer is in no report, whatever `randomized` says. It only "
        "feeds combined questions and skip logic.",
    )

    @property
    def plain(self) -> bool:
        """Return whether the answer is stored just as it is. Any other answer is protected."""
        return self.stored and not self.randomized

    @property
    def choices(self) -> tuple[Option, ...]:
        raise NotImplementedError

    @property
    def bounds(self) -> Bounds | None:
        return None

    @property
    def categorical(self) -> bool:
        return self.bounds is None

    @property
    def mergeable(self) -> bool:
        """Return whether results can show some of the choices as one, and leave others over."""
        return self.stored and self.categorical and not self.multiple and len(self.choices) > 2

    @property
    def main_answer(self) -> str:
        """Return the answer that the results of a yes/no question report, or "" for any other."""
        return ""

    @property
    def happened(self) -> list[str]:
        """List the answers which say that something happened, if the question is of that kind."""
        if self.main_answer:
            return [self.main_answer]
        never = next(
            (end for end in (self.choices[0], self.choices[-1]) if _NEVER.match(end.label)), None
        )
        return [choice.id for choice in self.choices if choice != never] if never else []

    @property
    def baseline(self) -> str:
        """Return the answer that the main answer is compared with."""
        return "no" if self.main_answer else ""

    @cached_property
    def sources(self) -> tuple[str, ...]:
        """List the ids of the questions that a combined question is worked out from."""
        return ()

    @cached_property
    def inputs(self) -> tuple[str, ...]:
        """List the ids of the sources, and of the question that decides who is asked this one."""
        return (*self.sources, self.show_if.question) if self.show_if else self.sources

    @cached_property
    def points(self) -> dict[str, dict[str, int]]:
        """Map each source to the points that its answers add to a combined question's sum."""
        return {}

    @property
    def threshold(self) -> int | None:
        """Return the least sum that makes a combined question yes, if it is a yes/no."""
        return None

    @property
    def may_lack_answers(self) -> bool:
        """Return whether a source can be skipped or not asked, and so give no points."""
        return False

    @property
    def explanation(self) -> str:
        """Say how a combined question is worked out, for those who read its results."""
        return ""

    def linked(self, earlier: Mapping[str, "Question"]) -> Self:
        """Check the sources against the earlier questions, and return a question that has them."""
        return self

    def worked_out(self, answers: Mapping[str, Any]) -> str | int:
        """Return a combined question's true answer, given those to the earlier questions."""
        raise NotImplementedError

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
        return self._stored_items() if self.stored else ()

    def _stored_items(self) -> tuple[Item, ...]:
        return (Item(self.id, len(self.choices), self.silences, self.randomized),)

    @property
    def item_values(self) -> tuple[Value, ...]:
        """List the values that one item can report, in the order of its outcomes."""
        return (*(choice.id for choice in self.choices), *self.silences)

    @cached_property
    def rows(self) -> tuple[Row, ...]:
        """List the shares that results show, choices first. A plain number has none."""
        return self._stored_rows() if self.stored else ()

    def _stored_rows(self) -> tuple[Row, ...]:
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
