"""A PostgreSQL database that any number of nodes share: its transactions, backup and restore."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from dpsurvey.errors import Conflict, NotFound, Unavailable
from dpsurvey.store import interface
from dpsurvey.store.interface import Arrival, Receipt, Restored
from dpsurvey.store.postgres import erasing, locks, migrations
from dpsurvey.store.postgres.address import settings_in
from dpsurvey.store.postgres.connections import (
    Connection,
    Pool,
    SurveyGone,
    refusing_if_unavailable,
)
from dpsurvey.store.postgres.responses import Responses
from dpsurvey.store.sql import copying, merging
from dpsurvey.store.sql.group_commit import GroupCommit
from dpsurvey.store.sql.patience import Patience
from dpsurvey.store.sql.transaction import Transaction
from dpsurvey.store.sqlite import backups
from dpsurvey.store.sqlite import migrations as sqlite_migrations
from dpsurvey.store.sqlite.responses import transaction_on

_BACKUP_TRIES = 3


class Store(interface.Store):
    keeps_history = True

    def __init__(self, url: str) -> None:
        self._pool = Pool(settings_in(url))
        self._turn = threading.Lock()
        self._patience = Patience()
        self._group_commit = GroupCommit(self._submitting)

    def format(self) -> int:
        """Return the database's format, or 0 if it is empty."""
        with refusing_if_unavailable(), self._pool.connect() as connection:
            return migrations.check_format(connection)

    def prepare(self) -> None:
        """Create or migrate the tables. Several nodes may do so at once."""
        with refusing_if_unavailable(), self._pool.connect() as connection:
            if migrations.check_format(connection) < migrations.FORMAT:
                migrations.apply(connection)

    def close(self) -> None:
        self._pool.close()

    @contextmanager
    def read(self) -> Iterator[Transaction]:
        with (
            refusing_if_unavailable(),
            closing(Connection(self._pool, locks.BEGIN_READ)) as db,
            closing(Responses(db, reads_only=True)) as responses,
        ):
            yield Transaction(db, responses)
            db.commit()  # psycopg would forget its prepared statements on a rollback

    @contextmanager
    def _locked(self, opening: str) -> Iterator[Transaction]:
        with (
            refusing_if_unavailable(),
            closing(
                Connection(self._pool, f"{opening}; SELECT version FROM dpsurvey_format")
            ) as db,
            closing(Responses(db, reads_only=False)) as responses,
        ):
            # A node that is still running must not write once another has migrated the tables.
            if db.begin().set_result(-1).fetchone() != (migrations.FORMAT,):
                raise Unavailable("the database has been upgraded, and this server must be too")
            yield Transaction(db, responses)
            db.commit()

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        with self._patience.waiting() as seconds:
            # Writers queue here, so that those who wait do not take all of the pool's connections.
            deadline = time.monotonic() + seconds
            if not self._turn.acquire(timeout=seconds):
                raise Unavailable("the database cannot be used just now (a write is taking long)")
            try:
                left = max(deadline - time.monotonic(), 0.1)
                with self._locked(locks.begin_write(left)) as transaction:
                    yield transaction
            finally:
                self._turn.release()

    @contextmanager
    def _submitting(self) -> Iterator[Transaction]:
        with self._patience.waiting() as seconds, self._locked(locks.begin_submit(seconds)) as own:
            yield own

    def submit(self, arrivals: Sequence[Arrival]) -> list[Receipt]:
        return self._group_commit.submit(arrivals)

    def erase_traces(self, patience: float = 10.0) -> bool:
        with self.read() as transaction:
            sql = "SELECT survey FROM response_tables WHERE needs_erasing"
            left = [survey for (survey,) in transaction.db.run(sql)]
        deadline = time.monotonic() + patience
        with refusing_if_unavailable():
            while left := [survey for survey in left if not erasing.erase(self._pool, survey)]:
                if time.monotonic() > deadline:
                    return False
                time.sleep(2 * erasing.STEP_SECONDS)
        return True

    def back_up(self, file: Path) -> None:
        if not (version := self.format()):
            raise NotFound.at("database", "it is empty")
        for _ in range(_BACKUP_TRIES):
            with suppress(SurveyGone):
                return self._back_up(file, version)
        raise Unavailable("no backup was made, as surveys were deleted meanwhile; try again")

    def _back_up(self, file: Path, version: int) -> None:
        with backups.new_backup(file) as copy, self.read() as transaction:
            sqlite_migrations.apply(copy, up_to=version)
            with copy.begin_write():
                copying.copy_all(transaction, transaction_on(copy))

    @contextmanager
    def restore(self, file: Path, trust_ledger: bool) -> Iterator[tuple[Transaction, Restored]]:
        with backups.opened(file) as backup:
            self.prepare()
            with self.write() as transaction:
                transaction.db.run(locks.MAY_PAUSE)
                replaced = None
                if transaction.surveys.all():
                    replaced = backups.free_name(file, "before-restore")
                    self.back_up(replaced)
                outcomes = merging.merge(transaction, backup, trust_ledger)
                yield transaction, Restored(outcomes, replaced, transaction.accounts.any())

    def fill(self, source: Transaction, last_keys: dict[str, int]) -> None:
        """Copy in all that another store holds. No key up to a table's last is used again."""
        with self.write() as target:
            target.db.run(locks.MAY_PAUSE)
            used = (target.db.run(f"SELECT 1 FROM {table} LIMIT 1") for table in last_keys)
            if any(rows.fetchone() for rows in used):
                raise Conflict.at("database", "it is in use already; a move needs an empty one")
            target.db.run("DELETE FROM settings")
            target.db.run("DELETE FROM sign_in_failures")
            copying.copy_all(source, target)
            for table, last in last_keys.items():
                sql = "SELECT setval(pg_get_serial_sequence(?, 'id'), ?, false)"
                target.db.run(sql, table, last + 1)
