"""The SQLite file in the data folder: its connections, its transactions and its rewrite."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from sqlite_utils import Database

from dpsurvey.errors import Unavailable
from dpsurvey.store import interface
from dpsurvey.store.interface import Arrival, Receipt, Restored
from dpsurvey.store.sqlite import backups, connections, merging, migrations
from dpsurvey.store.sqlite.folder import FILE_NAME, create_private, flush, make_private
from dpsurvey.store.sqlite.group_commit import GroupCommit
from dpsurvey.store.sqlite.transaction import FILE_AND_WAL, REWRITE_OWED, WAL, Settings, Transaction
from dpsurvey.store.sqlite.turns import Turns

_IDLE_READERS = 32


class Store(interface.Store):
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.path = folder.absolute() / FILE_NAME
        self._readers: deque[Database] = deque()
        self._writer: Database | None = None
        self._inode: int | None = None
        self._turns = Turns(self.path.parent)
        self._group_commit = GroupCommit()

    def prepare(self) -> None:
        """Create or migrate the data folder. Several processes may do so at once."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(self):
            with self._turns.take():
                with suppress(FileExistsError):
                    create_private(self.path)
                    flush(self._folder)
                version = migrations.check_format(self.path, may_be_backup=False)
                make_private(self._folder)
            with self.writer() as db:
                connections.execute_when_free(db, "PRAGMA journal_mode = WAL")
                if version < migrations.FORMAT:
                    migrations.apply(db)

    def close(self) -> None:
        while self._readers:
            self._readers.pop().close()
        if self._writer:
            self._writer.close()
            self._writer = None
        self._turns.close()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with connections.refusing_if_unavailable():
            try:
                db = self._readers.pop()
            except IndexError:
                db = connections.connect(self.path)
            transaction = Transaction(db, reads_only=True)
            try:
                db.conn.execute("BEGIN")
                yield transaction
            finally:
                if transaction.responses.copied or len(self._readers) >= _IDLE_READERS:
                    db.close()
                else:
                    db.conn.rollback()
                    self._readers.append(db)

    @contextmanager
    def writer(self) -> Iterator[Database]:
        """Wait for a turn to write, and yield the one connection that writes."""
        with connections.refusing_if_unavailable(), self._turns.take():
            self._check_same_file()
            self._writer = self._writer or connections.connect_writer(self.path)
            yield self._writer

    def _check_same_file(self) -> None:
        """Refuse to write to a deleted or replaced file, which SQLite would do with no error."""
        with suppress(FileNotFoundError):
            inode = self.path.stat().st_ino
            self._inode = self._inode or inode
            if inode == self._inode:
                return
        raise Unavailable("the database file was moved or replaced; the server needs a restart")

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        # Start the timeout before queueing, so that queued writers do not each wait it out.
        waiting_since = time.monotonic()
        with self.writer() as db, connections.begin_write(db, waiting_since):
            yield Transaction(db)

    def submit(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        return self._group_commit.submit(arrivals, self.write)

    def erase_traces(self, patience: float = 10.0) -> bool:
        # The position of bytes in the file and in its WAL shows the order of arrival. VACUUM
        # rewrites the file in key order, but old bytes stay until the WAL has been emptied.
        with self.read() as transaction:
            if not transaction.settings.get(REWRITE_OWED):
                return True
        with self.writer() as db:
            if Settings(db).get(REWRITE_OWED) == FILE_AND_WAL:
                db.execute("VACUUM")
                Settings(db).set(REWRITE_OWED, WAL)
        deadline = time.monotonic() + patience
        while not (is_done := self._empty_wal()) and time.monotonic() < deadline:
            time.sleep(2 * connections.WRITER_STEP_SECONDS)  # others may write meanwhile
        return is_done

    def _empty_wal(self) -> bool:
        with self.writer() as db:
            if (owed := Settings(db).get(REWRITE_OWED)) != WAL:
                return owed is None
            ((still_read, _, _),) = db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            if not still_read:
                Settings(db).remove(REWRITE_OWED)
            return not still_read

    def back_up(self, file: Path) -> None:
        backups.back_up(self._folder / FILE_NAME, file)

    @contextmanager
    def restore(self, file: Path, trust_ledger: bool) -> Iterator[tuple[Transaction, Restored]]:
        # Unless the live file is damaged it is not swapped, so a running server can carry on.
        live = self._folder / FILE_NAME
        with backups.staged(file, live) as (copy, surveys):
            damaged = backups.set_aside_if_damaged(live)
            self.prepare()
            with closing(self), self.writer() as db:  # closing detaches the copy
                db.execute("ATTACH ? AS backup", [str(copy)])
                replaced = damaged or backups.save_before_restore(db, live)
                with connections.begin_write(db):
                    transaction = Transaction(db)
                    transaction.mark_for_erasing()
                    outcomes = merging.merge(db, surveys, trust_ledger)
                    yield transaction, Restored(outcomes, replaced, transaction.accounts.any())
