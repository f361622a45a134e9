"""What the groups of tables share: running statements, and hashing secrets."""

import hashlib
import sqlite3
from typing import Any

from sqlite_utils import Database


class Tables:
    def __init__(self, db: Database) -> None:
        self._db = db

    def _run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self._db.execute(sql, values)

    def _value(self, sql: str, *values: object) -> Any:
        """Return the first column of the query's first row, or None if it has no row."""
        return next(self._run(sql, *values), [None])[0]


def fingerprint(secret: str) -> bytes:
    """Return the hash that is stored for a secret. It hides only what is hard to guess."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()[:16]
