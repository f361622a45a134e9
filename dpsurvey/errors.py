"""The ways in which a request is refused. No message may repeat a respondent's answer."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

FieldPath = tuple[str | int, ...]


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong. Pages, commands and the API each name its field in their own way.

    `where` is a field's name, a path such as `("questions", 0, "text")`, or `()` for no field.
    `remedy` is a sentence with no user's text in it. It names fields in braces: "Set {sheet}."
    """

    where: str | FieldPath
    message: str
    code: str = "invalid"
    remedy: str = ""

    @property
    def path(self) -> FieldPath:
        return (self.where,) if isinstance(self.where, str) else self.where

    @property
    def field(self) -> str:
        """The path as the API writes it, such as `questions[0].text`."""
        parts = (f"[{part}]" if isinstance(part, int) else f".{part[:64]}" for part in self.path)
        return "".join(parts).removeprefix(".")

    def worded(self, name: Callable[[str], str]) -> str:
        """Return the problem as text, with `name` giving the reader's word for each field."""
        parts = self.remedy.replace("}", "{").split("{")
        remedy = "".join(name(part) if n % 2 else part for n, part in enumerate(parts))
        sentences = ". ".join(filter(None, [self.message, remedy]))
        return ": ".join(filter(None, [self.field and name(self.field), sentences]))

    def __str__(self) -> str:
        return self.worded(str)


class Refusal(Exception):
    """The request was understood and turned down, and nothing has changed.

    `problems` says why. A string stands for a problem that concerns no field.
    """

    def __init__(self, *problems: Problem | str) -> None:
        super().__init__(*problems)
        self.problems = tuple(p if isinstance(p, Problem) else Problem((), p) for p in problems)

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))

    @classmethod
    def at(cls, field: str, message: str, code: str = "invalid", remedy: str = "") -> Self:
        return cls(Problem(field, message, code, remedy))


class InvalidInput(Refusal, ValueError):
    """The input is wrong. Each of `problems` has a `field`, a `message` and a `code`."""


class Forbidden(Refusal):
    """The caller may not do this."""


class NotFound(Refusal):
    """There is no such thing, or none that the caller may know of."""


class Conflict(Refusal):
    """The survey is in the wrong state for this, or has no budget left."""


class Unavailable(Refusal):
    """The database cannot be used just now. Trying again later may work."""
