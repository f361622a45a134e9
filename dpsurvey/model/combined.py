"""Combined questions, which are not asked but worked out from the true answers to earlier ones.

Both types give points for some answers, and add them up. A source that was skipped or not asked
gives none. static/device.js and static/form.js apply the same `points` and `threshold`.
"""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from dpsurvey.model.base import Identifier, at_most, fault, first_repeat
from dpsurvey.model.conditions import Condition
from dpsurvey.model.items import Bounds, Item, Row
from dpsurvey.model.number import Number
from dpsurvey.model.questions import MAX_QUESTIONS, YES_NO, Option, Question


def _quoted(text: str) -> str:
    """Quote a question or its answers, cut so short that a hundred fit in a spreadsheet's cell."""
    text = " ".join(text.split())
    return f"“{text[:139]}…”" if len(text) > 140 else f"“{text}”"


class _Combined(Question):
    """A yes/no if it has a `threshold`, and otherwise a number from 0 to the greatest sum."""

    combined = True
    counts_as: ClassVar[str]  # what a source without an answer counts as

    # These depend on the sources, so they are empty until a survey calls `linked`.
    _points: dict[str, dict[str, int]] = PrivateAttr(default_factory=dict)
    _rule: str = PrivateAttr(default="")
    _may_lack_answers: bool = PrivateAttr(default=False)

    @model_validator(mode="after")
    def _check_combined(self) -> Self:
        if self.optional:
            raise fault("a combined question is not asked, so it cannot be skipped", "optional")
        if (repeat := first_repeat(self.sources)) is not None:
            raise fault("names the same question twice", "of", repeat)
        return self

    def _points_from(self, source: Question, position: int) -> dict[str, int]:
        """Return the points for each answer to a source, or refuse the source."""
        raise NotImplementedError

    def _rule_for(self, sources: Sequence[Question]) -> str:
        """Say in a sentence how the answer follows from those to the sources."""
        raise NotImplementedError

    def linked(self, earlier: Mapping[str, Question]) -> Self:
        own = self._afresh(self._of_section)
        for position, name in enumerate(self.sources):
            if (source := earlier.get(name)) is None:
                raise fault("must be a question that comes before this one", "of", position)
            if source.assigned:
                raise fault("cannot be an arm, which is nobody's answer", "of", position)
            own._points[name] = self._points_from(source, position)
            own._may_lack_answers |= bool(source.silences) or source.may_lack_answers
        if (self.threshold or 0) > own._greatest:
            raise fault(f"must be at most {own._greatest}, which is the greatest sum", "at_least")
        own._rule = self._rule_for([earlier[name] for name in self.sources])
        return own

    @cached_property
    def points(self) -> dict[str, dict[str, int]]:
        return self._points

    @property
    def may_lack_answers(self) -> bool:
        return self._may_lack_answers

    @property
    def explanation(self) -> str:
        said = f"Not asked, but worked out from the true answers. {self._rule}"
        if not self.may_lack_answers:
            return said
        result = "the mean" if self._number else "the share of yes"
        return (
            f"{said} A question that somebody skipped or was not asked counts as "
            f"{self.counts_as}, so {result} is a lower bound."
        )

    @property
    def _greatest(self) -> int:
        return sum(max(own.values()) for own in self._points.values())

    def worked_out(self, answers: Mapping[str, Any]) -> str | int:
        total = 0
        for name, points in self.points.items():
            given = answer if isinstance(answer := answers.get(name), list) else [answer]
            total += max((points.get(own, 0) for own in given if isinstance(own, str)), default=0)
        if self.threshold is None:
            return total
        return "yes" if total >= self.threshold else "no"

    @cached_property
    def _number(self) -> Number | None:
        """Return the number question that this one is stored as, or None if it is a yes/no."""
        if self.threshold is not None:
            return None
        fields = {name: getattr(self, name) for name in Question.model_fields}
        fields |= {"type": "number", "min": 0.0, "max": float(self._greatest)}
        number = Number.model_construct(**fields)
        number._of_section = self._of_section
        return number

    @property
    def main_answer(self) -> str:
        return "" if self._number else "yes"

    @property
    def choices(self) -> tuple[Option, ...]:
        return self._number.choices if self._number else YES_NO

    @property
    def bounds(self) -> Bounds | None:
        return self._number.bounds if self._number else None

    def _stored_items(self) -> tuple[Item, ...]:
        return self._number.items if self._number else super()._stored_items()

    def _stored_rows(self) -> tuple[Row, ...]:
        return self._number.rows if self._number else super()._stored_rows()

    def outcomes_of_answer(self, answer: object) -> list[int]:
        number = self._number
        return number.outcomes_of_answer(answer) if number else super().outcomes_of_answer(answer)

    def value(self, outcomes: Sequence[int]) -> Any:
        return self._number.value(outcomes) if self._number else super().value(outcomes)


class AnyOf(_Combined):
    """Not asked. It is yes if any of these earlier questions has one of these answers, else no."""

    counts_as = "no"

    type: Literal["any_of"]
    of: Annotated[
        tuple[Condition, ...], Field(min_length=1, max_length=MAX_QUESTIONS), at_most(MAX_QUESTIONS)
    ]

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return tuple(condition.question for condition in self.of)

    @property
    def threshold(self) -> int:
        return 1

    def _points_from(self, source: Question, position: int) -> dict[str, int]:
        answers = self.of[position].answers
        if not source.categorical:
            raise fault("cannot be a number", "of", position)
        if not set(answers) <= {choice.id for choice in source.choices}:
            raise fault("names an answer that the earlier question does not have", "of", position)
        if source.combined and source.baseline in answers:
            reason = "only the yes of a combined question can count, as its no includes skipping"
            raise fault(reason, "of", position)
        return dict.fromkeys(answers, 1)

    def _rule_for(self, sources: Sequence[Question]) -> str:
        parts = []
        for source, condition in zip(sources, self.of, strict=True):
            labels = (own.label for own in source.choices if own.id in condition.answers)
            parts.append(f"{_quoted(' / '.join(labels))} to {_quoted(source.text)}")
        return f"It is yes for anybody who answered {', or '.join(parts)}, and otherwise no."


class Score(_Combined):
    """Not asked. It is the sum of the positions, from 0, of the answers to these earlier scales."""

    counts_as = "0"

    type: Literal["score"]
    of: Annotated[
        tuple[Identifier, ...],
        Field(min_length=1, max_length=MAX_QUESTIONS),
        at_most(MAX_QUESTIONS),
    ]
    at_least: Annotated[int, Field(strict=True, ge=1)] | None = Field(
        default=None, description="If given, the result is yes for this sum or more, and else no."
    )

    @cached_property
    def sources(self) -> tuple[str, ...]:
        return self.of

    @property
    def threshold(self) -> int | None:
        return self.at_least

    def _points_from(self, source: Question, position: int) -> dict[str, int]:
        if not source.ordered:
            raise fault("must be a scale", "of", position)
        return {choice.id: points for points, choice in enumerate(source.choices)}

    def _rule_for(self, sources: Sequence[Question]) -> str:
        names = " and ".join(_quoted(source.text) for source in sources)
        rule = f"It adds up {names}, where the first option counts 0, the next 1, and so on."
        return f"{rule} It is yes if the sum is {self.at_least} or more." if self.at_least else rule
