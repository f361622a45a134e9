"""The schema. A change to it is a new migration at the end; released ones are never edited."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sqlite_utils import Database, Migrations

from dpsurvey.errors import Conflict
from dpsurvey.store.sqlite import connections
from dpsurvey.store.sqlite.connections import Connection

# SQLite's `user_version`. Each migration ends by setting it to its own number.
FORMAT = 3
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


_THIRD_FORMAT = (
    # Only a new table can allow more roles. Dropping the old one would end all sessions.
    "CREATE TEMP TABLE kept_sessions AS SELECT * FROM sessions",
    """CREATE TABLE new_accounts (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        password_hash TEXT NOT NULL,
        role TEXT NOT NULL,
        totp_secret TEXT,
        totp_step INTEGER NOT NULL DEFAULT 0
    )""",
    "INSERT INTO new_accounts (id, name, password_hash, role) SELECT * FROM accounts",
    "DROP TABLE accounts",
    "ALTER TABLE new_accounts RENAME TO accounts",
    "INSERT OR IGNORE INTO sessions SELECT * FROM kept_sessions",
    "DROP TABLE kept_sessions",
    """CREATE TABLE password_links (
        account INTEGER PRIMARY KEY REFERENCES accounts ON DELETE CASCADE,
        hash BLOB NOT NULL UNIQUE,
        made TEXT NOT NULL
    )""",
    """CREATE TABLE recovery_codes (
        account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
        hash BLOB NOT NULL,
        PRIMARY KEY (account, hash)
    ) WITHOUT ROWID""",
    "ALTER TABLE tokens ADD COLUMN account INTEGER REFERENCES accounts ON DELETE CASCADE",
    "ALTER TABLE surveys ADD COLUMN revision INTEGER NOT NULL DEFAULT 0",
    "CREATE TABLE offices (series BLOB PRIMARY KEY, is_shared INTEGER NOT NULL) WITHOUT ROWID",
    "INSERT INTO offices SELECT DISTINCT coalesce(series, created_as), 1 FROM surveys",
    """CREATE TABLE members (
        series BLOB NOT NULL,
        account INTEGER NOT NULL REFERENCES accounts ON DELETE CASCADE,
        role TEXT NOT NULL CHECK (role IN ('owner', 'viewer')),
        is_paused INTEGER NOT NULL,
        PRIMARY KEY (series, account)
    ) WITHOUT ROWID""",
    "ALTER TABLE actions ADD COLUMN series BLOB",
    """UPDATE actions SET series = coalesce(
        (SELECT coalesce(surveys.series, created_as) FROM surveys
            WHERE slug = substr(subject, 1, instr(subject || ' ', ' ') - 1)
            AND action NOT IN ('create token', 'revoke token')),
        CAST('shared' AS BLOB))
    WHERE subject != '' AND action NOT IN
        ('add owner', 'add viewer', 'make owner', 'make viewer', 'remove account', 'reset password')
    """,
)


@migrations()
def offices_and_second_factors(db: Database) -> None:
    """Give surveys members, tokens an account, and accounts a second factor and a password link.

    All surveys so far are shared, and all tokens have no account, so nobody loses a right. A log
    entry that names a survey or a token is from now on only for those who own that.
    """
    for statement in _THIRD_FORMAT:
        db.execute(statement)
    db.execute("PRAGMA user_version = 3")


def apply(db: Connection, up_to: int | None = None) -> None:
    """Apply the pending migrations in one transaction, or only those up to a format."""
    with db.begin_write():
        tools = Database(db.conn, execute_plugins=False)
        later = [own.name for own in migrations.pending(tools)][up_to:] if up_to else []
        migrations.apply(tools, stop_before=later)


def check_format(path: Path, may_be_backup: bool = True) -> int:
    """Return a file's format, or 0 if it is empty. Refuse a foreign or newer one, untouched."""
    path.stat()  # for a missing file, its error says more than SQLite's
    try:
        with closing(connections.connect_unchanging(path)) as db:
            ((owner, version, tables),) = db.run(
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
