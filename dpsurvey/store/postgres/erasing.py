"""Erasing what PostgreSQL's tables show of how their rows arrived.

A row's `xmin` names the transaction that wrote it, which joins an invitation to its report. Its
`ctid`, and the dead versions beside it, show the order. VACUUM FULL and CLUSTER would keep the
first of these in the row's header. So the rows are written anew, sorted, into new files.
"""

import shutil
from contextlib import closing

from psycopg import errors

from dpsurvey.store.postgres import locks
from dpsurvey.store.postgres.connections import Connection, Pool
from dpsurvey.store.postgres.responses import sorted_copy
from dpsurvey.store.sql.responses import COLUMNS

# Others queue behind a transaction that waits for a table, so it gives up soon and tries again.
STEP_SECONDS = 0.1


def _rewrite(db: Connection, name: str, survey: int) -> None:
    table = db.table_of(name, survey)
    with sorted_copy(db, name, survey) as rows:
        db.run(f"TRUNCATE {table}")
        # Without FREEZE, a reader whose snapshot is older than this would find the table empty.
        sql = f"COPY {table} ({COLUMNS[name]}) FROM STDIN (FREEZE)"
        with db.conn.cursor().copy(sql.encode()) as copy:
            rows.seek(0)
            shutil.copyfileobj(rows, copy)


def _erase(db: Connection, survey: int) -> None:
    db.run(f"SET LOCAL lock_timeout = '{STEP_SECONDS * 1000:.0f}ms'")
    # The row's lock keeps a second node from doing the same work.
    sql = "SELECT 1 FROM response_tables WHERE survey = ? AND needs_erasing FOR UPDATE"
    if not db.run(sql, survey).fetchone():
        return
    tables = ", ".join(db.table_of(name, survey) for name in COLUMNS)
    if db.run("SELECT 1 FROM surveys WHERE id = ?", survey).fetchone():
        db.run(f"LOCK TABLE {tables}")
        for name in COLUMNS:
            _rewrite(db, name, survey)
        db.run("UPDATE response_tables SET needs_erasing = false WHERE survey = ?", survey)
    else:
        db.run(f"DROP TABLE {tables}")
        db.run("DELETE FROM response_tables WHERE survey = ?", survey)


def erase(pool: Pool, survey: int) -> bool:
    """Rewrite a closed survey's tables, or drop a deleted one's. Return False if one is in use."""
    with closing(Connection(pool, locks.BEGIN_UNLOCKED)) as db:
        try:
            _erase(db, survey)
        except errors.LockNotAvailable:
            return False
        db.commit()
    return True
