"""The SQLite file in the data folder: its connections, its transactions and its rewrite."""

import time
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dpsurvey.errors import Unavailable
from dpsurvey.store import interface
from dpsurvey.store.interface import Arrival, Receipt, Restored
from dpsurvey.store.sql import merging
from dpsurvey.store.sql.group_commit import GroupCommit
from dpsurvey.store.sql.patience import WAIT_SECONDS, Patience
from dpsurvey.store.sql.transaction import Settings, Transaction
from dpsurvey.store.sqlite import backups, connections, folder, migrations
from dpsurvey.store.sqlite.connections import Connection
from dpsurvey.store.sqlite.responses import FILE_AND_WAL, REWRITE_OWED, WAL, transaction_on
from dpsurvey.store.sqlite.turns import Turns

# The setting that keeps a folder from being used once `dpsurvey move` has begun.
MOVE = "move"
_MOVED = (
    "this data folder has been moved to PostgreSQL, so name that database instead; "
    "if `dpsurvey move` did not finish, run it again"
)
_IDLE_READERS = 32


class Store(interface.Store):
    keeps_history = False

    def __init__(self, path: Path) -> None:
        self._folder = path
        self.path = path.absolute() / folder.FILE_NAME
        self._readers: deque[Connection] = deque()
        self._writer: Connection | None = None
        self._inode: int | None = None
        self._turns = Turns(self.path.parent)
        self._patience = Patience()
        self._group_commit = GroupCommit(self.write)

    def prepare(self) -> None:
        """Create or migrate the data folder. Several processes may do so at once."""
        self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(self):
            with self._turns.take(time.monotonic() + WAIT_SECONDS):
                with suppress(FileExistsError):
                    folder.create_private(self.path)
                    folder.flush(self._folder)
                version = migrations.check_format(self.path, may_be_backup=False)
                folder.make_private(self._folder)
                folder.remove_partial_copies(self._folder)
            with self.writer() as db:
                db.run_when_free("PRAGMA journal_mode = WAL")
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
            try:
                db.run("BEGIN")
                yield transaction_on(db, reads_only=True)
            finally:
                if db.copied or len(self._readers) >= _IDLE_READERS:
                    db.close()
                else:
                    db.conn.rollback()
                    self._readers.append(db)

    @contextmanager
    def writer(self) -> Iterator[Connection]:
        """Wait for a turn to write, and yield the one connection that writes."""
        with self._patience.waiting() as seconds, connections.refusing_if_unavailable():
            # One deadline covers both locks, so that queued writers do not each wait it out.
            deadline = time.monotonic() + seconds
            with self._turns.take(deadline):
                self._check_same_file()
                self._writer = self._writer or connections.connect_writer(self.path)
                self._writer.deadline = deadline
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
        with self.writer() as db, db.begin_write():
            transaction = transaction_on(db)
            if transaction.settings.get(MOVE):
                raise Unavailable(_MOVED)
            yield transaction

    def refuse_if_moved(self) -> None:
        with self.read() as transaction:
            if transaction.settings.get(MOVE):
                raise Unavailable(_MOVED)

    def submit(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        return self._group_commit.submit(arrivals)

    def erase_traces(self, patience: float = 10.0) -> bool:
        # The position of bytes in the file and in its WAL shows the order of arrival. VACUUM
        # rewrites the file in key order, but old bytes stay until the WAL has been emptied.
        with self.read() as transaction:
            if not transaction.settings.get(REWRITE_OWED):
                return True
        with self.writer() as db:
            folder.remove_partial_copies(self._folder)
            if Settings(db).get(REWRITE_OWED) == FILE_AND_WAL:
                db.run("VACUUM")
                with db.begin_write():
                    Settings(db).set(REWRITE_OWED, WAL)
        deadline = time.monotonic() + patience
        while not (is_done := self._empty_wal()) and time.monotonic() < deadline:
            time.sleep(2 * connections.WRITER_STEP_SECONDS)  # others may write meanwhile
        return is_done

    def _empty_wal(self) -> bool:
        with self.writer() as db:
            if (owed := Settings(db).get(REWRITE_OWED)) != WAL:
                return owed is None
            ((still_read, _, _),) = db.run("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            if not still_read:
                Settings(db).remove(REWRITE_OWED)
            return not still_read

    def back_up(self, file: Path) -> None:
        backups.back_up(self._folder / folder.FILE_NAME, file)

    @contextmanager
    def restore(self, file: Path, trust_ledger: bool) -> Iterator[tuple[Transaction, Restored]]:
        # Unless the live file is damaged it is not swapped, so a running server can carry on.
        live = self._folder / folder.FILE_NAME
        with backups.opened(file, live) as backup:
            damaged = backups.set_aside_if_damaged(live)
            self.prepare()
            with self.write() as transaction:
                replaced = damaged
                if not damaged and transaction.surveys.all():
                    backups.back_up(live, replaced := backups.free_name(live, "before-restore"))
                outcomes = merging.merge(transaction, backup, trust_ledger)
                yield transaction, Restored(outcomes, replaced, transaction.accounts.any())
