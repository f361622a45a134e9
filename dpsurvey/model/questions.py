"""What every question can do. The rest of the app goes by this, and never by a question's type."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Self

from pydantic import Field, PrivateAttr, StrictBool

from dpsurvey.model import refusing_options
from dpsurvey.model.base import Frozen, Identifier, Line, Prompt
from dpsurvey.model.conditions import Clauses, Rule, clauses_of, conditions_in
from dpsurvey.model.items import NOT_ASKED, Bounds, Item, Row, Value
from dpsurvey.model.translations import QuestionWords, Translations

MAX_QUESTIONS = 100
UNREADABLE = object()  # No question takes this as an answer.
_SKIPPED = ("Prefer not to say", "Left blank")
# A scale counts how often something happened if one of its ends says that it did not.
_NEVER = re.compile(
    r"(never|none|not at all|nunca|ningun[oa]|jamás|jamais)\b|(no|0|0 times)$|从[不未来]|没有|أبد",
    re.I,
)


class Unacceptable(Exception):
    """The question does not take this value. The message never repeats the value."""


class Option(Frozen):
    id: Line
    label: Line


YES_NO = (Option(id="yes", label="Yes"), Option(id="no", label="No"))


class Question(Frozen):
    """Unless its type says otherwise, a question is one item, answered by one of its `choices`."""

    ordered: ClassVar[bool] = False  # The choices have an order, and so a median.
    multiple: ClassVar[bool] = False  # Each choice is a box to tick, and an item of its own.
    combined: ClassVar[bool] = False  # It is not asked, but worked out from its `sources`.
    assigned: ClassVar[bool] = False  # It is not asked. Its choices are arms, given at random.

    id: Identifier
    type: str
    text: Prompt
    randomized: StrictBool = True
    optional: StrictBool = False
    show_if: Rule | None = None
    stored: StrictBool = Field(
        default=True,
        description="If false, the answer is in no report, whatever `randomized` says. It only "
        "feeds combined questions and skip logic.",
    )
    help: Prompt | None = Field(default=None, description="Markdown, shown under the text.")
    section: Identifier | None = Field(
        default=None, description="By default, the section of the question before this one."
    )
    grid: Identifier | None = None
    translations: Translations[QuestionWords] = None

    _of_section: Clauses = PrivateAttr(default=())  # The survey sets this, through `within`.

    @cached_property
    def clauses(self) -> Clauses:
        """Return all that decides who is asked: the section's `show_if`, and the question's own."""
        return tuple(dict.fromkeys((*self._of_section, *clauses_of(self.show_if))))

    @property
    def is_follow_up(self) -> bool:
        return bool(self.clauses)

    @cached_property
    def deciders(self) -> tuple[str, ...]:
        """List the ids of the questions that decide who is asked this one."""
        return tuple(dict.fromkeys(own.question for own in conditions_in(self.clauses)))

    def within(self, of_section: Clauses) -> Self:
        """Return this question as it is in a section that has these conditions."""
        return self if of_section == self._of_section else self._afresh(of_section)

    def _afresh(self, of_section: Clauses) -> Self:
        """Make a copy that has cached nothing yet."""
        own = self.model_validate(self.model_dump(exclude_unset=True))
        own._of_section = of_section
        return own

    def labels(self, language: str | None = None) -> dict[str, str]:
        """Map each choice's id to its label, in the first language unless another is named."""
        words = (self.translations or {}).get(language or "")
        translated = (words and words.options) or {}
        return {choice.id: translated.get(choice.id, choice.label) for choice in self.choices}

    def _choices_meaning(self, test: Callable[[list[str]], bool]) -> tuple[str, ...]:
        labels = [self.labels(language) for language in (None, *(self.translations or ()))]
        return tuple(name for name in labels[0] if test([own[name] for own in labels]))

    @cached_property
    def choices_for_none(self) -> tuple[str, ...]:
        """List the ids of the organiser's own options that say "None of these"."""
        return self._choices_meaning(refusing_options.means_none)

    @cached_property
    def choices_for_declining(self) -> tuple[str, ...]:
        """List the ids of the organiser's own options that say "Prefer not to say"."""
        return self._choices_meaning(refusing_options.means_declining)

    @property
    def silence_labels(self) -> dict[Value, str]:
        """Name the ways to give no answer, without repeating one of the organiser's options."""
        return {NOT_ASKED: "Not asked", None: _SKIPPED[bool(self.choices_for_declining)]}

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
    def makes_subgroups(self) -> bool:
        """Return whether the stored answer puts each person in exactly one subgroup."""
        return self.plain and self.categorical and len(self.items) == 1

    @property
    def can_weight(self) -> bool:
        """Return whether a population could have counts of this question's answers."""
        return self.makes_subgroups and not (self.is_follow_up or self.assigned)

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
        """List the ids of the sources, and of the questions that decide who is asked this one."""
        return (*self.sources, *self.deciders)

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
        possible = ((NOT_ASKED, self.is_follow_up), (None, self.optional))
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
        labels = self.silence_labels | self.labels()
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
