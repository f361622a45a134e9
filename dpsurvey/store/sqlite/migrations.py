"""The schema. A change to it is a new migration at the end; released ones are never edited."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database, Migrations

from dpsurvey.errors import Conflict
from dpsurvey.store.sqlite import connections

# SQLite's `user_version`. Each migration ends by setting it to its own number.
FORMAT = 2
# SQLite's `application_id`, for a live file and for a backup.
LIVE_ID = int.from_bytes(b"DPSv")
BACKUP_ID = int.from_bytes(b"DPSb")

migrations = Migrations("dpsurvey")

# Tables that grow with each response are WITHOUT ROWID: a row id would number people in order
# of arrival. sqlite-utils' transform() breaks such tables, so alter them in plain SQL.
_FIRST_FORMAT = (
    "CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE accounts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        password_hash TEXT NOT NULL,
        role TEXT NOT NULL DEFAULT 'owner' CHECK (role IN ('owner', 'viewer'))
    )""",
    """CREATE TABLE sessions (
        hash BLOB PRIMARY KEY,
        account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
        started TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    ) WITHOUT ROWID""",
    """CREATE TABLE tokens (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL,
        hash BLOB NOT NULL UNIQUE,
        created TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
    )""",
    """CREATE TABLE sign_in_failures (
        name_hash BLOB PRIMARY KEY,
        count INTEGER NOT NULL,
        latest REAL NOT NULL
    ) WITHOUT ROWID""",
    """CREATE TABLE actions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at TEXT NOT NULL,
        actor TEXT NOT NULL,
        action TEXT NOT NULL,
        subject TEXT NOT NULL
    )""",
    # The two random marks let a restore know a survey, whatever its id and slug are elsewhere.
    """CREATE TABLE surveys (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        slug TEXT NOT NULL UNIQUE,
        state TEXT NOT NULL CHECK (state IN ('draft', 'open', 'closed')),
        simulated INTEGER NOT NULL,
        definition TEXT NOT NULL,
        created_as BLOB NOT NULL DEFAULT (randomblob(16)),
        opened_as BLOB
    )""",
    """CREATE TABLE reports (
        survey INTEGER NOT NULL REFERENCES surveys ON DELETE CASCADE,
        level INTEGER NOT NULL,
        outcomes TEXT NOT NULL,
        count INTEGER NOT NULL,
        PRIMARY KEY (survey, level, outcomes)
    ) WITHOUT ROWID""",
    """CREATE TABLE tallies (
        survey INTEGER NOT NULL REFERENCES surveys ON DELETE CASCADE,
        item INTEGER NOT NULL,
        level INTEGER NOT NULL,
        outcome INTEGER NOT NULL,
        count INTEGER NOT NULL,
        PRIMARY KEY (survey, item, level, outcome)
    ) WITHOUT ROWID""",
    """CREATE TABLE submissions (
        survey INTEGER NOT NULL REFERENCES surveys ON DELETE CASCADE,
        hash BLOB NOT NULL,
        PRIMARY KEY (survey, hash)
    ) WITHOUT ROWID""",
    """CREATE TABLE invitations (
        survey INTEGER NOT NULL REFERENCES surveys ON DELETE CASCADE,
        hash BLOB NOT NULL,
        spent INTEGER NOT NULL DEFAULT 0,
        PRIMARY KEY (survey, hash)
    ) WITHOUT ROWID""",
    """CREATE TABLE releases (
        survey INTEGER NOT NULL REFERENCES surveys ON DELETE CASCADE,
        number INTEGER NOT NULL,
        body TEXT NOT NULL,
        request TEXT NOT NULL,
        idempotency_key TEXT,
        PRIMARY KEY (survey, number)
    )""",
    """CREATE TABLE ledger (
        survey INTEGER NOT NULL REFERENCES surveys ON DELETE CASCADE,
        release INTEGER NOT NULL,
        costs TEXT NOT NULL,
        mechanism TEXT NOT NULL,
        noise TEXT NOT NULL,
        items TEXT NOT NULL,
        PRIMARY KEY (survey, release)
    )""",
    """CREATE TRIGGER ledger_is_never_edited BEFORE UPDATE ON ledger
        BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END""",
    """CREATE TRIGGER ledger_lasts_as_long_as_its_survey BEFORE DELETE ON ledger
        WHEN EXISTS (SELECT 1 FROM surveys WHERE id = old.survey)
        BEGIN SELECT RAISE(ABORT, 'the ledger is append-only'); END""",
)


@migrations()
def first_format(db: Database) -> None:
    for statement in _FIRST_FORMAT:
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {LIVE_ID}")
    db.execute("PRAGMA user_version = 1")


@migrations()
def credits_and_marks_in_the_ledger(db: Database) -> None:
    """Record whose credit each charge used, and a random mark by which a restore knows it.

    No release of format 1 used any credit, and its charges stay without a mark. A survey also
    gains the outline of its reports, its logo and the builder's unfinished work, each of which is
    null until one is saved. It gains its weights and cuts, its number as a wave, that of the
    last wave that was deleted after opening, and as `series` the first wave's `created_as`. The
    forms that organisers have sent lately get a table.
    """
    db.execute("ALTER TABLE ledger ADD COLUMN credits TEXT NOT NULL DEFAULT '[]'")
    db.execute("ALTER TABLE ledger ADD COLUMN mark BLOB")
    db.execute("ALTER TABLE surveys ADD COLUMN outline TEXT")
    db.execute("ALTER TABLE surveys ADD COLUMN unfinished TEXT")
    db.execute("ALTER TABLE surveys ADD COLUMN logo BLOB")
    db.execute("ALTER TABLE surveys ADD COLUMN study TEXT NOT NULL DEFAULT '{}'")
    db.execute("ALTER TABLE surveys ADD COLUMN series BLOB")
    db.execute("ALTER TABLE surveys ADD COLUMN wave INTEGER NOT NULL DEFAULT 1")
    db.execute("ALTER TABLE surveys ADD COLUMN last_deleted INTEGER NOT NULL DEFAULT 0")
    db.execute(
        """CREATE TABLE sent_forms (
        hash BLOB PRIMARY KEY,
        arrived REAL NOT NULL,
        is_done INTEGER NOT NULL,
        location TEXT,
        message TEXT NOT NULL
    ) WITHOUT ROWID"""
    )
    db.execute("PRAGMA user_version = 2")


def apply(db: Database) -> None:
    """Apply all pending migrations in one transaction."""
    with connections.begin_write(db):
        migrations.apply(db)


def check_format(path: Path, may_be_backup: bool = True) -> int:
    """Return a file's format, or 0 if it is empty. Refuse a foreign or newer one, untouched."""
    path.stat()  # for a missing file, its error says more than SQLite's
    try:
        with closing(connections.connect_unchanging(path)) as db:
            ((owner, version, tables),) = db.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master)"
                " FROM pragma_application_id, pragma_user_version"
            ).fetchall()
    except sqlite3.DatabaseError as error:
        raise Conflict(f"{path} cannot be read as a database ({error})") from error
    if owner not in (LIVE_ID, BACKUP_ID) and (owner or version or tables):
        raise Conflict(f"{path} is not a dpsurvey database")
    if version > FORMAT:
        raise Conflict(
            f"{path} is from a newer release of dpsurvey (format {version}, and this release "
            f"reads up to {FORMAT}); upgrade dpsurvey. The file has not been changed"
        )
    if owner == BACKUP_ID and not may_be_backup:
        raise Conflict(
            f"{path} is a backup, and using it as it is could give budget back; "
            "move it out of the folder and run `dpsurvey restore` on it"
        )
    return int(version)
