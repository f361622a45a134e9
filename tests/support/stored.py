"""Looking into a data folder, and running commands on it."""

import sqlite3
import time
from collections import Counter
from contextlib import closing

from click.testing import CliRunner

from dpsurvey.cli import main


def query(data, sql, *values):
    with closing(sqlite3.connect(data / "dpsurvey.db")) as db, db:
        return db.execute(sql, values).fetchall()


def folder_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.iterdir())


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def assert_fails(result, cause):
    assert (result.exit_code, result.stdout) == (1, "")
    assert cause in result.stderr
    assert len(result.stderr.splitlines()) == 1


def assert_consistent(data):
    """Check that the file is sound, and that its tallies, reports and submission ids agree."""
    assert query(data, "PRAGMA integrity_check") == [("ok",)]
    cells, people = Counter(), Counter()
    for survey, level, outcomes, count in query(data, "SELECT * FROM reports"):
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
