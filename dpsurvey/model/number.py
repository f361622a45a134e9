"""The number question. A score without a threshold is stored in the same way."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from dpsurvey.model.base import fault
from dpsurvey.model.items import Bounds, Item, Row
from dpsurvey.model.questions import UNREADABLE, Option, Question, Unacceptable
from dpsurvey.privacy.randomized_response import round_at_random

_ENDS = (Option(id="high", label="Upper bound"), Option(id="low", label="Lower bound"))
# Either decimal sign is taken, but never with three digits after it. The form has already taken
# out the signs between thousands, which depend on the language.
_TYPED_NUMBER = re.compile(r"-?[0-9]{1,12}([.,][0-9]{1,2})?")


class Number(Question):
    """A number between bounds, to two decimals.

    A plain one is stored as its position, in hundredths above `min`. A randomized one is rounded
    at random to one of its bounds, which keeps the mean, and is then a yes/no item.
    """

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

    def _stored_items(self) -> tuple[Item, ...]:
        answers = 2 if self.randomized else self.bounds.span + 1
        return (Item(self.id, answers, self.silences, self.randomized),)

    def _stored_rows(self) -> tuple[Row, ...]:
        return super()._stored_rows() if self.randomized else ()

    def answer_from_form(self, typed: list[str], instead: list[str]) -> Any:
        if not (text := next(iter(typed), "")):
            return None
        return float(text.replace(",", ".")) if _TYPED_NUMBER.fullmatch(text) else UNREADABLE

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
