"""A command that is killed while it copies the reports leaves no copy of them behind."""

import signal
import subprocess
import sys

import pytest

from dpsurvey.store.sql.tables import fingerprint
from tests.support import places
from tests.support.stored import assert_consistent, run

# This runs a command, and kills its process as soon as the function that is named has returned.
KILLED_AFTER = """
import os, pkgutil, sys
from dpsurvey.cli import main
owner, _, name = sys.argv.pop(1).rpartition(".")
real = getattr(owner := pkgutil.resolve_name(owner), name)
setattr(owner, name, lambda *given: [real(*given), os.kill(os.getpid(), 9)])
main()
"""
POURING = "dpsurvey.store.sqlite.folder._pour"
NAME = "a" * 16


@pytest.mark.back_ends("sqlite", "postgres")
@pytest.mark.parametrize(
    ("command", "after"),
    [
        ("backup", POURING),
        ("restore", "dpsurvey.store.sqlite.migrations.apply"),
        ("restore", POURING),
    ],
)
def test_nothing_is_left_of_a_survey_that_is_then_deleted(api, data, tmp_path, command, after):
    api.open()
    api.respond({"copied": "no"}, submission_id=NAME)
    if command == "restore":
        run("backup", tmp_path / "copy.db", "--data", data)
    arguments = [after, command, tmp_path / "copy.db", *places.flags(data)]
    with pytest.MonkeyPatch.context() as patch:
        for variable in ("TMPDIR", "SQLITE_TMPDIR"):
            patch.setenv(variable, str(tmp_path))
        ended = subprocess.run([sys.executable, "-c", KILLED_AFTER, *arguments])
    assert ended.returncode == -signal.SIGKILL
    assert api.respond({"copied": "no"}).status_code == 201
    assert_consistent(data)

    api.http.delete(api.path()).raise_for_status()
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    holding = [path.name for path in files if fingerprint(NAME) in path.read_bytes()]
    assert holding == (["copy.db"] if command == "restore" else [])


def test_a_copy_that_the_first_release_left_behind_is_removed_on_starting(store, data):
    left = data / "dpsurvey.before-restore-2026-01-01-1.db.0a1b2c3d.partial"
    for path in (left, kept := data / "notes.partial"):
        path.write_bytes(b"reports")
    run("log", "--data", data)
    assert (left.exists(), kept.exists()) == (False, True)
