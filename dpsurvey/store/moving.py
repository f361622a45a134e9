"""Moving a data folder into PostgreSQL.

Two live copies would each spend the same budget and invitations. So the folder is marked first,
which stops all writing to it, and the mark is copied with the rest. A move that was killed can
therefore be run again: the mark shows whether the database has the copy.
"""

import secrets
from contextlib import suppress

from dpsurvey.errors import Conflict, Unavailable
from dpsurvey.store.postgres import database as postgres
from dpsurvey.store.sql.copying import NUMBERED
from dpsurvey.store.sql.transaction import Settings
from dpsurvey.store.sqlite import database as sqlite
from dpsurvey.store.sqlite.database import MOVE
from dpsurvey.store.sqlite.responses import FILE_AND_WAL, REWRITE_OWED, transaction_on

_DONE = "done"


def move(folder: sqlite.Store, database: postgres.Store) -> None:
    with folder.writer() as db:  # Holding the turn also keeps a second move out.
        settings = Settings(db)
        if (mark := settings.get(MOVE)) == _DONE:
            raise Conflict.at("data", "this data folder has been moved already")
        if mark is None or not _has_copy(database, mark):
            was_marked, mark = bool(mark), mark or secrets.token_hex(16)
            with db.begin_write():
                settings.set(MOVE, mark)
            used = dict(db.run("SELECT name, seq FROM sqlite_sequence").fetchall())
            try:
                with db.begin_write():
                    database.fill(transaction_on(db), {own: used.get(own, 0) for own in NUMBERED})
            except Exception:
                # If the reply to the commit was lost, the database may have the copy after all.
                with suppress(Unavailable):
                    if not was_marked and not _has_copy(database, mark):
                        settings.remove(MOVE)
                raise
        with db.begin_write():
            settings.set(MOVE, _DONE)
            settings.set(REWRITE_OWED, FILE_AND_WAL)  # Its open surveys will never close here.
    folder.erase_traces()


def _has_copy(database: postgres.Store, mark: str) -> bool:
    # A write waits for any copy that is still being committed.
    with database.write() as transaction:
        return transaction.settings.get(MOVE) == mark
