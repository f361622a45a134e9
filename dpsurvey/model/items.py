"""Items, which are all that storage, privacy and analysis know of a question."""

from dataclasses import dataclass
from typing import ClassVar

# The outcome of a question that skip logic hid. Skipping an optional question is None.
NOT_ASKED = "not_asked"

Value = str | None


@dataclass(frozen=True)
class Item:
    """One stored value. Outcomes 0 to `answers` - 1 are real answers, and the `silences` follow."""

    id: str
    answers: int
    silences: tuple[Value, ...]
    randomized: bool

    @property
    def outcomes(self) -> int:
        return self.answers + len(self.silences)

    def silence(self, value: Value) -> int:
        return self.answers + self.silences.index(value)


@dataclass(frozen=True)
class Row:
    """One line of a question's results: the share of one outcome of one of its items."""

    value: Value
    label: str
    item: int
    outcome: int


@dataclass(frozen=True)
class Bounds:
    """The range of a number. A position counts the steps above `low`, from 0 to `span`."""

    STEPS_PER_UNIT: ClassVar[int] = 100

    low: float
    high: float

    @property
    def width(self) -> float:
        return self.high - self.low

    @property
    def span(self) -> int:
        return self.position(self.high)

    def place(self, number: float | None) -> float | None:
        """Return where a number lies between the bounds, from 0 to 1."""
        return None if number is None else (number - self.low) / self.width

    def position(self, number: float) -> int:
        return round((number - self.low) * self.STEPS_PER_UNIT)
