"""Opening SQLite files, and turning their failures into refusals."""

import sqlite3
import time
from pathlib import Path

from sqlite_utils import Database

from dpsurvey.errors import Unavailable

LOCK_WAIT_SECONDS = 5.0
# A checkpoint keeps writers out for as long as it waits, so a writer waits in short steps.
WRITER_STEP_SECONDS = 0.1
_LOG_KEPT_BYTES = 16 << 20


def connect(path: Path, how: str = "mode=rw", wait: float = LOCK_WAIT_SECONDS) -> Database:
    """Never creates the file: a mistyped or vanished one must not come back empty."""
    connection = sqlite3.connect(
        f"{path.absolute().as_uri()}?{how}",
        uri=True,
        timeout=wait,
        isolation_level=None,
        check_same_thread=False,
    )
    return Database(connection, execute_plugins=False)


def connect_unchanging(path: Path) -> Database:
    """For a file that may not be ours. It is left as it is, with no new file beside it."""
    has_log = any(path.with_name(path.name + end).exists() for end in ("-wal", "-journal"))
    return connect(path, "mode=ro" if has_log else "immutable=1")


def connect_writer(path: Path) -> Database:
    db = connect(path)
    try:
        for pragma in (
            "synchronous = FULL",
            "fullfsync = ON",  # on macOS, a plain fsync stops at the drive's cache
            "foreign_keys = ON",
            "secure_delete = ON",
            f"journal_size_limit = {_LOG_KEPT_BYTES}",
            f"busy_timeout = {WRITER_STEP_SECONDS * 1000:.0f}",
        ):
            db.execute(f"PRAGMA {pragma}")
    except sqlite3.Error:
        db.close()
        raise
    return db


def execute_when_free(db: Database, sql: str, deadline: float) -> None:
    """Wait until `deadline` for a lock that another program holds."""
    while True:
        try:
            db.execute(sql)
            return
        except sqlite3.OperationalError as error:
            is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
            if not is_busy or time.monotonic() > deadline:
                raise
        time.sleep(0.005)


def refuse_if_unavailable(error: BaseException | None) -> None:
    """A full disk, a lock or a damaged file. The subclasses left out are mistakes in our SQL."""
    if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
        raise Unavailable(f"the database cannot be used just now ({error})") from error
