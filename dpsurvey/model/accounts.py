"""Organisers, their tokens, and the log of what they did."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from dpsurvey.model.base import Frozen, explained, fault, text

MIN_PASSWORD = 12
COMMAND_LINE = "command line"

Role = Literal["owner", "viewer"]


def _visible(name: str) -> str:
    """Refuse invisible characters, which could make one name pass for another in the log."""
    if not name.isprintable():
        raise fault("must be one line of printable characters")
    return name


Name = Annotated[str, text(100), AfterValidator(_visible)]
Password = Annotated[
    str,
    StringConstraints(strict=True, min_length=MIN_PASSWORD, max_length=1024),
    explained(f"must have {MIN_PASSWORD} to 1,024 characters"),
]


class Named(Frozen):
    name: Name


class NewPassword(Frozen):
    password: Password = Field(repr=False)


class NewRole(Frozen):
    role: Role


class Credentials(NewPassword, Named):
    pass


@dataclass(frozen=True)
class Account:
    key: int
    name: str
    role: Role

    def __str__(self) -> str:
        """Name it for the log. The first word keeps an account from posing as a token."""
        return f"account {self.name}"


@dataclass(frozen=True)
class Token:
    """An API token, without its secret, which is never kept. `key` is never used twice."""

    key: int
    name: str
    created: datetime

    def __str__(self) -> str:
        return f"token {self.key} ({self.name})"


# Who does something: an account, a token, COMMAND_LINE, or None for the app, which is not logged.
Actor = Account | Token | str | None


@dataclass(frozen=True)
class LogEntry:
    key: int
    at: datetime
    actor: str
    action: str
    subject: str
