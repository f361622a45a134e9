"""Opening SQLite files, and turning their failures into refusals."""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlite_utils import Database

from dpsurvey.errors import Unavailable

_LOCK_WAIT_SECONDS = 5.0
# A checkpoint keeps writers out for as long as it waits, so a writer waits in short steps.
WRITER_STEP_SECONDS = 0.1
_WRITER_PRAGMAS = f"""
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;  -- on macOS, a plain fsync stops at the drive's cache
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = {16 << 20};
    PRAGMA busy_timeout = {WRITER_STEP_SECONDS * 1000:.0f};"""


def connect(path: Path, how: str = "mode=rw") -> Database:
    """Open a file without creating it, so that a mistyped or vanished one is not served empty."""
    uri = f"{path.absolute().as_uri()}?{how}"
    connection = sqlite3.connect(
        uri, uri=True, timeout=_LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
    )
    return Database(connection, execute_plugins=False)


def connect_unchanging(path: Path) -> Database:
    """Open a file that may not be ours, without changing it or making a WAL beside it."""
    has_journal = any(path.with_name(path.name + end).exists() for end in ("-wal", "-journal"))
    return connect(path, "mode=ro" if has_journal else "immutable=1")


def connect_writer(path: Path) -> Database:
    db = connect(path)
    try:
        db.executescript(_WRITER_PRAGMAS)
    except sqlite3.Error:
        db.close()
        raise
    return db


def execute_when_free(db: Database, sql: str, waiting_since: float | None = None) -> None:
    """Run a statement, trying for up to `_LOCK_WAIT_SECONDS` while another program has the lock."""
    deadline = (waiting_since or time.monotonic()) + _LOCK_WAIT_SECONDS
    while True:
        try:
            db.execute(sql)
            return
        except sqlite3.OperationalError as error:
            is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
            if not is_busy or time.monotonic() > deadline:
                raise
        time.sleep(0.005)


def begin_write(db: Database, waiting_since: float | None = None) -> sqlite3.Connection:
    """Begin a transaction, and return the context manager that commits it or rolls it back."""
    # Under a plain BEGIN, reading and then writing fails if another writer came between.
    execute_when_free(db, "BEGIN IMMEDIATE", waiting_since)
    return db.conn


@contextmanager
def refusing_if_unavailable() -> Iterator[None]:
    """Turn a full disk, a lock or a damaged file into a refusal. Other errors are our own bugs."""
    try:
        yield
    except sqlite3.Error as error:
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise Unavailable(f"the database cannot be used just now ({error})") from error
        raise
