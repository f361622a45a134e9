"""What all the table classes share."""

import hashlib

from sqlite_utils import Database


class Tables:
    def __init__(self, db: Database) -> None:
        self._db = db


def fingerprint(secret: str) -> bytes:
    """How a random secret is stored: enough to recognise it, and no way to get it back."""
    return hashlib.sha256(secret.encode(errors="replace")).digest()[:16]
