"""Looking into a store, and running commands on it."""

import time
from collections import Counter
from importlib import import_module

from click.testing import CliRunner

from dpsurvey.cli import main
from tests.support import places


def query(data, sql, *values):
    with places.connect(data) as db:
        if places.is_postgres():
            rows = db.execute(sql.replace("%", "%%").replace("?", "%s"), values)
        else:
            rows = db.execute(sql, values)
        return rows.fetchall() if rows.description else []


def folder_bytes(folder):
    return b"".join(path.read_bytes() for path in places.files_of(folder))


def database_error(kind, message=""):
    """Return an error of the back end in use. `kind` is a name that both drivers have."""
    return getattr(import_module("psycopg" if places.is_postgres() else "sqlite3"), kind)(message)


def allow_editing_the_ledger(data):
    if places.is_postgres():
        query(data, "DROP TRIGGER ledger_is_append_only ON ledger")
    else:
        query(data, "DROP TRIGGER ledger_is_never_edited")


def run(*arguments, typed=None):
    """Run a command. Its `--data` becomes `--database` where a folder stands for a schema."""
    given = list(arguments)
    if "--data" in given and "--database" not in given:
        at = given.index("--data")
        given[at : at + 2] = places.flags(given[at + 1])
    return CliRunner().invoke(main, list(map(str, given)), input=typed, catch_exceptions=False)


def assert_fails(result, cause):
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1


def assert_consistent(data):
    """Check that the file is sound, and that its tallies, reports and submission ids agree."""
    assert places.is_postgres() or query(data, "PRAGMA integrity_check") == [("ok",)]
    cells, people = Counter(), Counter()
    for survey, level, outcomes, count, *_ in query(data, "SELECT * FROM reports"):
        people[survey] += count
        for item, outcome in enumerate(outcomes.split(",")):
            cells[survey, item, level, int(outcome)] += count
    assert {row[:4]: row[4] for row in query(data, "SELECT * FROM tallies")} == cells
    assert dict(query(data, "SELECT survey, count(*) FROM submissions GROUP BY 1")) == people


def eventually(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
