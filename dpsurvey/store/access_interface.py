"""The part of a store's interface that says who may act as an organiser, and on which surveys.

A `series` is a `StoredSurvey.series`. Every session's or token's `secret`, and every `code` and
`counter`, must be stored only as a hash.
"""

from collections.abc import Iterable
from datetime import timedelta
from typing import Protocol

from dpsurvey.model.accounts import Account, LogEntry, Member, PasswordLink, Role, SurveyRole, Token


class Accounts(Protocol):
    """Accounts, listed by name, and their sessions. Names ignore the case of ASCII letters.

    Removing an account or setting its password hash ends its sessions and its password link.
    """

    def add(self, name: str, password_hash: str | None, role: Role) -> Account: ...
    def find(self, name: str) -> Account | None: ...
    def with_key(self, key: int) -> Account | None: ...
    def any(self) -> bool: ...
    def all(self) -> list[Account]: ...
    def remove(self, account: Account) -> None: ...
    def set_role(self, account: Account, role: Role) -> None: ...
    def password_hash(self, account: Account) -> str | None: ...
    def set_password_hash(self, account: Account, password_hash: str) -> None: ...
    def set_password_link(self, account: Account, code: str) -> None: ...
    def remove_password_link(self, account: Account) -> None: ...
    def password_link(self, code: str) -> PasswordLink | None: ...
    def add_session(self, account: Account, secret: str) -> None: ...
    def remove_session(self, secret: str) -> None: ...
    def remove_sessions(self, account: Account, except_for: str = "") -> None: ...
    def remove_sessions_older_than(self, age: timedelta) -> None: ...
    def of_session(self, secret: str, oldest: timedelta) -> Account | None:
        """Return the account that has this session, if the session is younger than `oldest`."""


class Tokens(Protocol):
    """API tokens, listed oldest first. Removing an account removes its tokens."""

    def add(self, name: str, secret: str, account: Account | None) -> Token: ...
    def find(self, secret: str) -> Token | None: ...
    def all(self) -> list[Token]: ...
    def remove(self, token: Token) -> None: ...


class SignInFailures(Protocol):
    """Named counters of wrong passwords, each dated by its latest failure, in Unix time."""

    def add(self, counter: str, now: float) -> None: ...
    def clear(self, counter: str) -> None: ...
    def clear_before(self, moment: float) -> None: ...
    def get(self, counter: str) -> tuple[int, float]:
        """Return the number of failures and the time of the latest, or zeros if there is none."""


class SecondFactors(Protocol):
    """Each account's key for an authenticator app, which is kept as it is, and recovery codes."""

    def secret(self, account: Account) -> str | None: ...
    def set(self, account: Account, secret: str | None, recovery_codes: Iterable[str] = ()) -> None:
        """Replace the key and all of the recovery codes."""

    def spend_step(self, account: Account, step: int) -> bool:
        """Use the code of this period, unless it or that of a later period has been used."""

    def spend_recovery_code(self, account: Account, code: str) -> bool: ...
    def recovery_codes_left(self, account: Account) -> int: ...


class Offices(Protocol):
    """Who may see the waves of a series. It outlasts them, for the log and for a restore."""

    def is_shared(self, series: bytes) -> bool: ...
    def set_shared(self, series: bytes, is_shared: bool) -> None: ...
    def members(self, series: bytes) -> list[Member]: ...
    def set_member(self, series: bytes, account: Account, role: SurveyRole | None) -> None:
        """Give an account this role, which ends any pause, or with None take it off."""

    def pause(self, account: Account) -> None:
        """Pause the account in every series of which it is a member."""


class Log(Protocol):
    """What organisers did, and when. No entry is ever changed or removed."""

    def add(self, actor: str, action: str, subject: str = "", series: bytes | None = None) -> None:
        """Add an entry for the owners of a series or, with none, for those who manage accounts."""

    def newest(
        self, count: int, before: int | None = None, reader: Account | None = None
    ) -> list[LogEntry]:
        """Return up to `count` entries, last added first, whose keys are below `before`.

        With a `reader`, return only entries that are for that account.
        """
