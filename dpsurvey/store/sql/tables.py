"""What the groups of tables share: running statements, writing times, and hashing secrets."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from typing import Any, Protocol

Row = tuple[Any, ...]


class Cursor(Protocol):
    @property
    def rowcount(self) -> int: ...
    def fetchone(self) -> Any: ...
    def __iter__(self) -> Iterator[Any]: ...


class Connection(Protocol):
    """A connection inside a transaction. A statement has a `?` for each of its values."""

    def run(self, sql: str, *values: object) -> Cursor: ...
    def stream(self, sql: str, *values: object) -> Iterator[Row]:
        """Go through the rows of a query without holding all of them in memory."""

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None: ...
    def table_of(self, name: str, survey: int) -> str:
        """Name the table that has a survey's reports, tallies, submissions or invitations."""


class Tables:
    def __init__(self, db: Connection) -> None:
        self._db, self._run = db, db.run

    def _value(self, sql: str, *values: object) -> Any:
        """Return the first column of the query's first row, or None if it has no row."""
        return (self._run(sql, *values).fetchone() or [None])[0]


def timestamp(ago: timedelta = timedelta()) -> str:
    """Write a time in UTC as it is stored. Such texts sort as their times do."""
    return f"{datetime.now(UTC) - ago:%Y-%m-%d %H:%M:%S}"


def moment_of(stored: str) -> datetime:
    return datetime.fromisoformat(stored).replace(tzinfo=UTC)


def fingerprint(secret: str) -> bytes:
    """Return the hash that is stored for a secret. It hides only what is hard to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()[:16]
