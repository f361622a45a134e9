import sqlite3

import pytest

from dpsurvey import sqlite_version
from dpsurvey.cli import COMMANDS
from dpsurvey.errors import Unavailable
from tests.support.places import app_at
from tests.support.stored import assert_fails, run

TOO_OLD = (
    "needs SQLite 3.35.0 or later, with its JSON functions, and this Python has SQLite 3.34.1."
)


@pytest.fixture
def old_sqlite(monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_refuses_an_old_sqlite_and_names_both_versions(old_sqlite, command):
    assert_fails(run(command), TOO_OLD)


def test_the_app_refuses_an_old_sqlite_before_it_makes_any_file(old_sqlite, data):
    with pytest.raises(Unavailable, match=TOO_OLD):
        app_at(data)
    assert not data.exists()


def test_the_oldest_version_that_is_named_is_accepted(monkeypatch, data):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 35, 0))
    assert run("token", "create", "script", "--data", data).exit_code == 0


def test_a_build_without_json_functions_is_refused(monkeypatch):
    def without_json(path, connect=sqlite3.connect):
        db = connect(path)
        db.create_function("json", 1, lambda _: 1 / 0)
        return db

    monkeypatch.setattr(sqlite3, "connect", without_json)
    with pytest.raises(Unavailable, match="without them"):
        sqlite_version.refuse_if_unsuitable()
