"""Opening SQLite files, and turning their failures into refusals."""

import sqlite3
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from dpsurvey.errors import Unavailable
from dpsurvey.store.sql.patience import WAIT_SECONDS

# A checkpoint keeps writers out for as long as it waits, so a writer waits in short steps.
WRITER_STEP_SECONDS = 0.1
_READ_ONLY = (
    "the database cannot be written to, because the data folder, a file in it or its disk is "
    "read-only for this user"
)
_WRITER_PRAGMAS = f"""
    PRAGMA synchronous = FULL;
    PRAGMA fullfsync = ON;  -- on macOS, a plain fsync stops at the drive's cache
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
    PRAGMA journal_size_limit = {16 << 20};
    PRAGMA busy_timeout = {WRITER_STEP_SECONDS * 1000:.0f};"""


class Connection:
    """A connection to the file at this URI. With none, SQLite makes a scratch file with no name."""

    def __init__(self, uri: str = "") -> None:
        self.conn = sqlite3.connect(
            uri, uri=True, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        self.copied: set[int] = set()  # the surveys that are read from temporary tables
        self.deadline = 0.0  # until when to wait while another program has the lock

    def close(self) -> None:
        self.conn.close()

    def run(self, sql: str, *values: object) -> sqlite3.Cursor:
        return self.conn.execute(sql, values)

    stream = run

    def insert(self, table: str, columns: str, rows: Iterable[Sequence[object]]) -> None:
        places = ", ".join("?" for _ in columns.split(","))
        self.conn.executemany(f"INSERT INTO {table} ({columns}) VALUES ({places})", rows)

    def table_of(self, name: str, survey: int) -> str:
        is_copied = survey in self.copied and name in ("reports", "tallies")
        return f"temp.{name}_{survey}" if is_copied else name

    def run_when_free(self, sql: str) -> None:
        while True:
            try:
                self.run(sql)
                return
            except sqlite3.OperationalError as error:
                is_busy = error.sqlite_errorcode & 0xFF == sqlite3.SQLITE_BUSY
                if not is_busy or time.monotonic() > self.deadline:
                    raise
            time.sleep(0.005)

    def begin_write(self) -> sqlite3.Connection:
        """Begin a transaction, and return the context manager that commits it or rolls it back."""
        # Under a plain BEGIN, reading and then writing fails if another writer came between.
        self.run_when_free("BEGIN IMMEDIATE")
        return self.conn


def uri_of(path: Path, how: str = "mode=rw") -> str:
    return f"{path.absolute().as_uri()}?{how}"


def connect(path: Path) -> Connection:
    """Open a file without creating it, so that a mistyped or vanished one is not served empty."""
    return Connection(uri_of(path))


def connect_unchanging(path: Path) -> Connection:
    """Open a file that may not be ours, without changing it or making a WAL beside it."""
    has_journal = any(path.with_name(path.name + end).exists() for end in ("-wal", "-journal"))
    return Connection(uri_of(path, "mode=ro" if has_journal else "immutable=1"))


def connect_writer(path: Path) -> Connection:
    db = connect(path)
    try:
        db.conn.executescript(_WRITER_PRAGMAS)
    except sqlite3.Error:
        db.close()
        raise
    return db


@contextmanager
def refusing_if_unavailable() -> Iterator[None]:
    """Turn a full disk, a lock or a damaged file into a refusal. Other errors are our own bugs."""
    try:
        yield
    except sqlite3.Error as error:
        if getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_READONLY:
            raise Unavailable(_READ_ONLY) from error
        if type(error) in (sqlite3.OperationalError, sqlite3.DatabaseError):
            raise Unavailable(f"the database cannot be used just now ({error})") from error
        raise
