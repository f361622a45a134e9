"""Checking the SQLite that Python is linked to. It is outside `store`, which is slow to import."""

import sqlite3
from contextlib import closing

from dpsurvey.errors import Unavailable

# This brought RETURNING, and ON CONFLICT DO UPDATE with no target.
OLDEST = (3, 35, 0)


def _has_json() -> bool:
    """Before 3.38, the JSON functions were left out unless the build asked for them."""
    with closing(sqlite3.connect(":memory:")) as db:
        try:
            db.execute("SELECT json('0')")
        except sqlite3.OperationalError:
            return False
    return True


def refuse_if_unsuitable() -> None:
    is_new_enough = sqlite3.sqlite_version_info >= OLDEST
    if not (is_new_enough and _has_json()):
        needed, found = (".".join(map(str, v)) for v in (OLDEST, sqlite3.sqlite_version_info))
        raise Unavailable(
            f"dpsurvey needs SQLite {needed} or later, with its JSON functions, and this Python "
            f"has SQLite {found}{' without them' * is_new_enough}. Use a Python with a newer SQLite"
        )
