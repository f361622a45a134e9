"""The SQLite file in the data folder: connections, transactions and the rewrite."""

import sqlite3
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlite_utils import Database

from dpsurvey.errors import Unavailable
from dpsurvey.store.migrations import migrations
from dpsurvey.store.responses import Arrival, Receipt
from dpsurvey.store.transaction import Transaction

FILE_NAME = "dpsurvey.db"
LOCK_WAIT_SECONDS = 10
_REWRITE_OWED = "rewrite_owed"


class Store:
    """Safe to share between threads; each process makes its own."""

    def __init__(self, folder: Path) -> None:
        self.path = folder / FILE_NAME
        self._idle: deque[Database] = deque()

    @classmethod
    def prepare(cls, folder: Path) -> "Store":
        """Create or migrate the data folder. Call it before any worker starts."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        store = cls(folder)
        if not store.path.exists():
            store.path.touch(mode=0o600)
        with store._connection() as db:
            db.enable_wal()
            migrations.apply(db)
        return store

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def _connect(self) -> Database:
        connection = sqlite3.connect(
            self.path, timeout=LOCK_WAIT_SECONDS, isolation_level=None, check_same_thread=False
        )
        db = Database(connection, execute_plugins=False)
        for pragma in ("synchronous = FULL", "foreign_keys = ON", "secure_delete = ON"):
            db.execute(f"PRAGMA {pragma}")
        return db

    @contextmanager
    def _connection(self) -> Iterator[Database]:
        """One that no other thread is using."""
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = self._connect()
            try:
                yield db
            finally:
                db.conn.rollback()
                self._idle.append(db)
        except sqlite3.OperationalError as error:
            raise Unavailable(f"the database cannot be used just now ({error})") from error

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        with self._connection() as db:
            db.execute(begin)
            yield Transaction(db)
            db.execute("COMMIT")

    def read(self) -> AbstractContextManager[Transaction]:
        """One snapshot, which holds up no writer."""
        return self._transaction("BEGIN")

    def write(self) -> AbstractContextManager[Transaction]:
        """All or nothing, and on disk when the block ends."""
        # Under a plain BEGIN, reading and then writing fails at once if another writer is active.
        return self._transaction("BEGIN IMMEDIATE")

    def submit(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        """Count responses. Returns once they are on disk."""
        with self.write() as transaction:
            return [transaction.responses.add(arrival) for arrival in arrivals]

    @staticmethod
    def owe_rewrite(transaction: Transaction) -> None:
        """Note that the file must be rewritten, so that a crash cannot make us forget."""
        owed = int(transaction.settings.get(_REWRITE_OWED) or 0)
        transaction.settings.set(_REWRITE_OWED, str(owed + 1))

    def rewrite_if_owed(self) -> None:
        """Rewrite the file in key order and empty its log.

        Until then, the position of bytes in both shows the order in which reports, submission
        ids and invitations arrived, which is enough to pair them.
        """
        with self.read() as transaction:
            owed = transaction.settings.get(_REWRITE_OWED)
        if not owed:
            return
        with self._connection() as db:
            db.execute("VACUUM")
            still_in_use, _, _ = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if not still_in_use:
            with self.write() as transaction:
                if transaction.settings.get(_REWRITE_OWED) == owed:
                    transaction.settings.remove(_REWRITE_OWED)
