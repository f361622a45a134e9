"""The schema. A change to it is a new migration at the end; released ones are never edited."""

from sqlite_utils import Database, Migrations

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
    """CREATE TABLE surveys (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        slug TEXT NOT NULL UNIQUE,
        state TEXT NOT NULL CHECK (state IN ('draft', 'open', 'closed')),
        simulated INTEGER NOT NULL,
        definition TEXT NOT NULL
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
