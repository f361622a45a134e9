"""The SQLite file in the data folder: its transactions, and the rewrite that closing owes."""

import sqlite3
import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from dpsurvey.errors import Conflict, Unavailable
from dpsurvey.store.sqlite import connections, migrations
from dpsurvey.store.sqlite.folder import FILE_NAME, create_private, flush, make_private
from dpsurvey.store.sqlite.group_commit import GroupCommit
from dpsurvey.store.sqlite.responses import Arrival, Receipt
from dpsurvey.store.sqlite.settings import Settings
from dpsurvey.store.sqlite.transaction import FILE_AND_LOG, REWRITE_OWED, Transaction
from dpsurvey.store.sqlite.turns import Turns

READER_WAIT_SECONDS = 10.0
_IDLE_READERS = 32
_LOG = "log"


class Store:
    """Safe to share between threads. Close it before a fork; it opens again when next used."""

    def __init__(self, folder: Path) -> None:
        self.path = folder.absolute() / FILE_NAME
        self._readers: deque[Database] = deque()
        self._writer: Database | None = None
        self._inode: int | None = None
        self._turns = Turns(self.path.parent)
        self._group_commit = GroupCommit()

    @classmethod
    def prepare(cls, folder: Path) -> "Store":
        """Create or migrate the data folder. Several processes may do so at once."""
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(cls(folder)) as store:
            with store._turns.take():
                with suppress(FileExistsError):
                    create_private(store.path)
                    flush(folder)
                found = migrations.inspect(store.path)
                if found.is_backup:
                    raise Conflict(
                        f"{store.path} is a backup, and using it as it is could give budget back; "
                        "move it out of the folder and run `dpsurvey restore` on it"
                    )
                make_private(folder)
            with store.writer() as db:
                deadline = time.monotonic() + connections.LOCK_WAIT_SECONDS
                connections.execute_when_free(db, "PRAGMA journal_mode = WAL", deadline)
                if found.version < migrations.FORMAT:
                    migrations.apply(db)
        return store

    def close(self) -> None:
        while self._readers:
            self._readers.pop().close()
        if self._writer:
            self._writer.close()
            self._writer = None
        self._turns.close()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        """One snapshot, which holds up no writer."""
        try:
            try:
                db = self._readers.pop()
            except IndexError:
                db = connections.connect(self.path)
            transaction = Transaction(db, reads_only=True)
            try:
                db.conn.execute("BEGIN")
                yield transaction
            finally:
                if transaction.responses.has_copies or len(self._readers) >= _IDLE_READERS:
                    db.close()
                else:
                    db.conn.rollback()
                    self._readers.append(db)
        except sqlite3.Error as error:
            connections.refuse_if_unavailable(error)
            raise

    @contextmanager
    def writer(self) -> Iterator[Database]:
        """For this package: the one connection that writes, while no other writer has a turn."""
        try:
            with self._turns.take():
                self._check_same_file()
                db = self._writer = self._writer or connections.connect_writer(self.path)
                try:
                    yield db
                finally:
                    db.conn.rollback()
        except sqlite3.Error as error:
            connections.refuse_if_unavailable(error)
            raise

    def _check_same_file(self) -> None:
        """SQLite would go on writing to a deleted file, and we would say that all was saved."""
        with suppress(FileNotFoundError):
            inode = self.path.stat().st_ino
            if self._inode is None:
                self._inode = inode
            if inode == self._inode:
                return
        raise Unavailable("the database file was moved or replaced; the server needs a restart")

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Transaction]:
        deadline = time.monotonic() + connections.LOCK_WAIT_SECONDS
        with self.writer() as db:
            connections.execute_when_free(db, begin, deadline)
            yield Transaction(db)
            db.conn.commit()

    def write(self) -> AbstractContextManager[Transaction]:
        """All or nothing, and on disk when the block ends."""
        # Under a plain BEGIN, reading and then writing fails if another writer came between.
        return self._transaction("BEGIN IMMEDIATE")

    def submit(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        """Count responses. Returns once they are on disk."""
        return self._group_commit.submit(arrivals, self.write)

    def erase_traces(self, patience: float = READER_WAIT_SECONDS) -> bool:
        """Rewrite the file in key order and empty its log. False if that is still owed.

        Until then, the position of bytes in both shows the order in which reports, submission
        ids and invitations arrived, which is enough to pair them. The old bytes must stay while
        a reader may need them; we wait `patience` seconds for that, and let others write.
        """
        with self.read() as transaction:
            if not transaction.settings.get(REWRITE_OWED):
                return True
        with self.writer() as db:
            if Settings(db).get(REWRITE_OWED) == FILE_AND_LOG:
                db.execute("VACUUM")
                Settings(db).set(REWRITE_OWED, _LOG)
        deadline = time.monotonic() + patience
        while not (is_done := self._empty_log()) and time.monotonic() < deadline:
            time.sleep(2 * connections.WRITER_STEP_SECONDS)
        return is_done

    def _empty_log(self) -> bool:
        with self.writer() as db:
            if (owed := Settings(db).get(REWRITE_OWED)) != _LOG:
                return owed is None
            ((still_read, _, _),) = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            if not still_read:
                Settings(db).remove(REWRITE_OWED)
            return not still_read
