"""The ways in which a request is refused. No message may repeat an answer."""

from dataclasses import dataclass


class Refusal(Exception):
    """The request was understood and turned down, and nothing has changed."""


@dataclass(frozen=True)
class Problem:
    """One thing wrong with one field. `code` lets a page say it in the reader's language."""

    field: str
    message: str
    code: str = "invalid"

    def __str__(self) -> str:
        return f"{self.field}: {self.message}"


class InvalidInput(Refusal, ValueError):
    """The input is wrong; `problems` says where and why."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "; ".join(map(str, self.problems))

    @classmethod
    def at(cls, field: str, message: str, code: str = "invalid") -> "InvalidInput":
        return cls(Problem(field, message, code))


class Forbidden(Refusal):
    """The caller may not do this."""


class NotFound(Refusal):
    """There is no such thing, or none that the caller may know of."""


class Conflict(Refusal):
    """The survey is in the wrong state for this, or has no budget left."""


class Unavailable(Refusal):
    """The database cannot be used just now. Trying again later may work."""
