"""Organisers, their tokens, and the log of what they did."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from dpsurvey.model.base import Frozen, explained, fault, text

MIN_PASSWORD = 12
COMMAND_LINE = "command line"

# Log entries with this in place of a survey's `series` are for the owners of all shared surveys.
SHARED = b"shared"

# Organisers and administrators see only surveys of which they are members. The other two roles also
# have their namesake's rights in every shared survey.
Role = Literal["organiser", "administrator", "owner", "viewer"]
SurveyRole = Literal["owner", "viewer"]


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


class NewMember(Named):
    role: Literal["owner", "viewer", "none"]


class Credentials(NewPassword, Named):
    pass


@dataclass(frozen=True)
class Account:
    key: int
    name: str
    role: Role
    has_password: bool = True
    has_second_factor: bool = False

    def __str__(self) -> str:
        """Name it for the log. The first word keeps an account from posing as a token."""
        return f"account {self.name}"

    @property
    def manages_accounts(self) -> bool:
        return self.role in ("administrator", "owner")

    @property
    def makes_surveys(self) -> bool:
        """Return whether it may make and own surveys. A viewer only views, wherever it is added."""
        return self.role != "viewer"

    @property
    def role_in_shared(self) -> SurveyRole | None:
        return self.role if self.role == "owner" or self.role == "viewer" else None


@dataclass(frozen=True)
class Member:
    """An account that was added to a survey. While it is paused, it has no rights from that."""

    account: Account
    added_as: SurveyRole
    is_paused: bool

    @property
    def role(self) -> SurveyRole | None:
        if self.is_paused:
            return None
        return self.added_as if self.account.makes_surveys else "viewer"


@dataclass(frozen=True)
class PasswordLink:
    account: Account
    made: datetime


@dataclass(frozen=True)
class Token:
    """An API token, without its secret, which is never kept. `key` is never used twice."""

    key: int
    name: str
    created: datetime
    account: Account | None  # whose rights it has; with none, it owns the shared surveys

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
