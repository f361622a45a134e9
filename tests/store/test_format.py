import json
import multiprocessing
import shutil
import stat

import pytest

from dpsurvey.service.access import tokens
from dpsurvey.store import open_store
from dpsurvey.store.sqlite import migrations
from tests.fixtures import make_database
from tests.support import places
from tests.support.api import Api, assert_refused
from tests.support.organiser import NAME, PASSWORD, Organiser
from tests.support.places import app_at
from tests.support.ports import free_port
from tests.support.stored import assert_consistent, assert_fails, query, run

FORMATS = range(1, migrations.FORMAT + 1)


def assert_holds(now, then):
    """Check that a reply still has all that it had then. A later release may add fields."""
    if isinstance(then, dict):
        for name, value in then.items():
            assert_holds(now[name], value)
    elif isinstance(then, list):
        for pair in zip(now, then, strict=True):
            assert_holds(*pair)
    else:
        assert now == then


@pytest.mark.parametrize("number", FORMATS)
@pytest.mark.slow
def test_a_database_of_every_format_opens_and_goes_on_working(data, number):
    database, notes = make_database.paths(number)
    known = json.loads(notes.read_text())
    data.mkdir()
    shutil.copy(database, data / "dpsurvey.db")
    if places.is_postgres():
        assert run("move", "--data", data, *places.flags(data)).exit_code == 0
    app = app_at(data)
    api = Api.in_process(app, known["token"])
    for path, then in known["replies"].items():
        assert_holds(api.http.get(path).json(), then)

    api.slug = "campus"
    assert api.respond(submission_id=known["submission_id"]).status_code == 200
    assert api.respond(make_database.ANSWERS).status_code == 201
    assert api.read("/estimates")["responses"] == make_database.PEOPLE + 1
    assert_refused(api.release(share=0.9), 409, "overspend")
    assert api.release(share=0.1).status_code == 201
    api.slug = "invited"
    spent, unspent = known["invitations"]
    assert api.respond({"copied": "no"}, invitation=spent).status_code == 403
    assert api.respond({"copied": "no"}, invitation=unspent).status_code == 201
    organiser = Organiser(app, cookies=True).visit("/admin")
    assert "Campus life" in organiser.press("Sign in", {"name": NAME, "password": PASSWORD}).text
    assert_consistent(data)


@pytest.mark.parametrize("number", FORMATS)
def test_a_backup_of_every_format_is_restored(data, number):
    assert run("restore", make_database.paths(number)[0], "--data", data).exit_code == 0
    assert_consistent(data)
    sql = "SELECT count(*) FROM submissions JOIN surveys ON survey = id WHERE slug = 'campus'"
    assert query(data, sql) == [(make_database.PEOPLE,)]


@pytest.mark.parametrize("number", FORMATS)
def test_every_format_is_migrated_and_restored_to_the_present_schema(tmp_path, number):
    new, old, restored = (tmp_path / name for name in ("new", "old", "restored"))
    old.mkdir()
    shutil.copy(make_database.paths(number)[0], old / "dpsurvey.db")
    assert run("restore", old / "dpsurvey.db", "--data", restored).exit_code == 0
    assert_consistent(restored)
    for folder in (new, old):
        open_store(folder)
        assert query(folder, "PRAGMA user_version") == [(migrations.FORMAT,)]
    schema = "SELECT name, sql FROM sqlite_master ORDER BY name"
    assert query(old, schema) == query(new, schema)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (f"PRAGMA user_version = {migrations.FORMAT + 1}", "from a newer release"),
        ("PRAGMA application_id = 0", "not a dpsurvey database"),
    ],
)
@pytest.mark.back_ends("sqlite")
def test_a_newer_or_foreign_file_is_refused_untouched(data, tmp_path, change, cause):
    open_store(data)
    query(data, change)
    file = data / "dpsurvey.db"
    before = file.read_bytes(), file.stat().st_mtime_ns
    for command in (
        ["serve", "--port", free_port()],
        ["token", "create", "script"],
        ["backup", tmp_path / "copy.db"],
        ["restore", make_database.paths(1)[0]],
    ):
        assert_fails(run(*command, "--data", data), cause)
    assert_fails(run("restore", file, "--data", tmp_path / "other"), cause)
    assert (file.read_bytes(), file.stat().st_mtime_ns) == before
    assert list(data.iterdir()) == [file]


def test_many_processes_may_prepare_one_new_store_at_once(tmp_path, back_end):
    context = multiprocessing.get_context("fork")
    together, folders = context.Barrier(6), [tmp_path / str(number) for number in range(5)]

    empty = list(map(places.place, folders))

    def prepare_each():
        for place in empty:
            together.wait(30)
            store = open_store(place)
            tokens.create(store, f"script {multiprocessing.current_process().pid}")
            store.close()

    processes = [context.Process(target=prepare_each) for _ in range(6)]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [query(folder, "SELECT count(*) FROM tokens") for folder in folders] == [[(6,)]] * 5


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in (folder, *folder.iterdir())}


@pytest.mark.back_ends("sqlite")
def test_the_data_folder_is_private_and_is_made_so_again(api, data):
    api.open()
    private = {"data": 0o700} | {f"dpsurvey.db{end}": 0o600 for end in ("", "-wal", "-shm")}
    assert modes(data) == private
    for path in (data, *data.iterdir()):
        path.chmod(path.stat().st_mode | 0o055)
    open_store(data)
    assert modes(data) == private


@pytest.mark.back_ends("sqlite")
def test_a_folder_that_has_another_use_keeps_its_mode(data):
    data.mkdir()
    (data / "notes.txt").touch()
    data.chmod(0o755)
    before = modes(data)
    open_store(data)
    assert modes(data) == before | {"dpsurvey.db": 0o600}
