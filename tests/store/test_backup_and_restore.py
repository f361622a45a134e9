import itertools
import shutil
import stat
import threading
from contextlib import closing

import pytest

from dpsurvey.service.access import tokens
from dpsurvey.store import open_store
from dpsurvey.store.sql import copying
from dpsurvey.store.sql.log import Log
from dpsurvey.store.sqlite import migrations
from tests.support import places, site, staff
from tests.support.api import NEARLY_PLAIN, Api, assert_refused, store_reports
from tests.support.places import app_at
from tests.support.stored import (
    assert_consistent,
    assert_fails,
    database_error,
    eventually,
    query,
    run,
)

NO = {"copied": "no"}


@pytest.fixture
def back_up(data, tmp_path):
    numbers = itertools.count()

    def make(folder=data):
        file = tmp_path / f"copy #{next(numbers)} é?.db"
        assert run("backup", file, "--data", folder).exit_code == 0
        return file

    return make


@pytest.fixture
def campus(api, store):
    """Open a survey with 5 responses, and spend a fifth of its budget of 100."""
    api.open(levels=NEARLY_PLAIN)
    store_reports(store, "campus", {(0, 0): 5})
    api.release(share=0.2).raise_for_status()
    return api


def restore(file, folder, *flags):
    result = run("restore", file, "--data", folder, *flags)
    assert result.exit_code == 0, result.output
    assert_consistent(folder)
    return result.output


def api_of(folder):
    app = app_at(folder)
    api = Api.in_process(app, tokens.create(app.extensions["store"], folder.name))
    api.slug = "campus"
    return api


def spent(api):
    return api.read("/budget")["levels"][0]["spent"]


def test_backup_and_restore_work_while_a_real_server_takes_responses(server, back_up, tmp_path):
    api, busy, statuses, done = server.api(), server.api(), [], threading.Event()
    api.open()
    api.respond(NO)
    early = back_up()
    api.respond(NO)
    busy.open(slug="busy")

    def answer():
        while not done.is_set():
            statuses.append(busy.respond(NO).status_code)

    people = [threading.Thread(target=answer) for _ in range(4)]
    for person in people:
        person.start()
    try:
        eventually(lambda: len(statuses) > 30)
        acknowledged, late = len(statuses), back_up()
        assert run("restore", early, "--data", server.data).exit_code == 0
    finally:
        done.set()
        for person in people:
            person.join()
    assert set(statuses) == {201}
    assert busy.read("/count")["responses"] == len(statuses)
    assert (api.read()["state"], api.read("/count")["responses"]) == ("closed", 1)
    assert stat.S_IMODE(late.stat().st_mode) == 0o600
    restore(late, tmp_path / "new")
    assert query(tmp_path / "new", "SELECT count(*) FROM submissions")[0][0] >= acknowledged + 2


def test_restore_keeps_the_newer_ledger_and_releases(campus, data, back_up, tmp_path):
    file = back_up()
    campus.respond(NO)
    campus.release(share=0.5).raise_for_status()
    before = campus.results()
    for flags in ([], ["--trust-ledger"]):
        assert "newer releases and ledger" in restore(file, data, *flags)
        after = campus.results()
        assert (after["releases"], after["budget"]) == (before["releases"], before["budget"])
    assert campus.read("/count")["responses"] == 5
    assert_refused(campus.respond(NO), 409, "closed")
    assert_refused(campus.release(share=0.4), 409, "overspend")
    assert campus.release(share=0.3).status_code == 201

    restore(min((tmp_path if places.is_postgres() else data).glob("*before-restore*")), data)
    assert (campus.read("/count")["responses"], spent(campus)) == (6, 100)


@pytest.mark.parametrize(("flags", "gone"), [([], 100), (["--trust-ledger"], 20)])
def test_with_no_newer_ledger_the_budget_is_spent(campus, back_up, tmp_path, flags, gone):
    restore(back_up(), tmp_path / "new", *flags)
    api = api_of(tmp_path / "new")
    assert (api.read()["state"], spent(api)) == ("closed", gone)
    assert api.read("/reports") == campus.read("/reports")
    assert api.results()["releases"] == campus.results()["releases"]
    assert api.public.get("/s/campus/results").status_code == 200
    assert api.release(share=0.01).status_code == (201 if flags else 409)


@pytest.mark.slow
def test_restoring_again_never_undoes_a_write_off(campus, back_up, tmp_path):
    file, new, third = back_up(), tmp_path / "new", tmp_path / "third"
    restore(file, new)
    restore(file, new)
    restore(file, new, "--trust-ledger")
    restore(back_up(new), third, "--trust-ledger")
    assert spent(api_of(new)) == spent(api_of(third)) == 100


def test_deleting_a_survey_and_reusing_its_address_gives_no_budget_back(campus, data, back_up):
    file = back_up()
    campus.release(share=0.8).raise_for_status()
    with closing(places.store_at(data)) as store, store.write() as transaction:
        transaction.surveys.delete(1)
    campus.open(title="Another")
    assert "campus-2: restored and closed; its budget counts as spent" in restore(file, data)
    assert (campus.read()["state"], spent(campus)) == ("open", 0)
    campus.slug = "campus-2"
    assert (campus.read("/count")["responses"], spent(campus)) == (5, 100)


@pytest.mark.parametrize(("flags", "gone"), [([], 100), (["--trust-ledger"], 60)])
def test_ledgers_that_went_separate_ways_are_added_up(campus, back_up, tmp_path, flags, gone):
    restore(back_up(), tmp_path / "new", "--trust-ledger")
    api = api_of(tmp_path / "new")
    here, there = api.release(share=0.1).json(), campus.release(share=0.3).json()
    restore(back_up(), tmp_path / "new", *flags)
    assert api.results()["releases"][1:] == [here, there | {"id": 3}]
    assert spent(api) == gone


@pytest.mark.slow
def test_a_draft_in_the_backup_never_replaces_the_survey_that_it_became(api, data, back_up):
    api.draft()
    file = back_up()
    api.post("/open")
    api.respond(NO)
    assert "left as it is" in restore(file, data)
    assert (api.read()["state"], api.read("/count")["responses"]) == ("open", 1)


def test_a_draft_opened_twice_shares_no_ledger(api, back_up, tmp_path):
    api.draft(levels=NEARLY_PLAIN)
    restore(back_up(), tmp_path / "new")
    twin = api_of(tmp_path / "new")
    for each in (api, twin):
        each.post("/open").raise_for_status()
    assert "campus-2: restored and closed; its budget" in restore(back_up(), tmp_path / "new")
    assert twin.read()["state"] == "open"


def test_a_write_off_is_explained_and_logged(campus, organiser, data, back_up):
    file = back_up()
    assert "restored from a backup" not in organiser.visit("/admin/s/campus/publish").text
    campus.http.delete(campus.path())
    restore(file, data)
    assert "restored from a backup" in organiser.visit("/admin/s/campus/publish").text
    logged = {action for (action,) in query(data, "SELECT action FROM actions")}
    assert {"backup", "restore"} <= logged


@pytest.mark.parametrize(
    ("flags", "action"), [([], "restore"), (["--trust-ledger"], "restore, trusting its ledger")]
)
def test_a_restore_and_its_log_entry_are_one_transaction(
    campus, data, back_up, monkeypatch, flags, action
):
    def fail(*_):
        raise database_error("OperationalError", "database or disk is full")

    file, log = back_up(), "SELECT actor, action, subject FROM actions ORDER BY id"
    campus.respond(NO)
    before = query(data, log)
    with monkeypatch.context() as patch:
        patch.setattr(Log, "add", fail)
        assert_fails(run("restore", file, "--data", data, *flags), "disk is full")
    assert (campus.read()["state"], campus.read("/count")["responses"]) == ("open", 6)
    restore(file, data, *flags)
    assert (campus.read()["state"], campus.read("/count")["responses"]) == ("closed", 5)
    assert query(data, log) == [*before, ("command line", action, "")]


@pytest.mark.back_ends("sqlite")
def test_a_backup_migrates_nothing(campus, data, back_up, monkeypatch):
    migrated = []
    monkeypatch.setattr(migrations, "FORMAT", migrations.FORMAT + 1)
    monkeypatch.setattr(migrations, "apply", migrated.append)
    back_up()
    assert not migrated
    open_store(data)
    assert migrated


def test_a_backup_is_made_while_a_writer_has_its_turn(campus, store, data, tmp_path):
    with store.write() as transaction:
        transaction.surveys.delete(1)
        places.store_at(data, as_is=True).back_up(tmp_path / "copy.db")
    assert "campus: restored and closed" in restore(tmp_path / "copy.db", tmp_path / "new")


def test_no_invitation_works_again(api, data, back_up, tmp_path):
    api.draft(access="invitation")
    code = api.post("/invitations", {"count": 1}).json()["invitations"][0]["code"]
    as_draft = back_up()
    api.post("/open")
    as_open = back_up()
    assert api.respond(NO, invitation=code).status_code == 201
    restore(as_open, data)
    assert api.respond(NO, invitation=code).status_code == 409
    assert api.read("/count")["invitations_spent"] == 1
    restore(as_draft, tmp_path / "new")
    elsewhere = api_of(tmp_path / "new")
    elsewhere.post("/open").raise_for_status()
    assert elsewhere.respond(NO, invitation=code).status_code == 403


def test_no_revoked_access_comes_back(campus, organiser, data, back_up, tmp_path):
    file = back_up()
    query(data, "DELETE FROM tokens")
    query(data, "DELETE FROM sessions")
    query(data, "UPDATE accounts SET password_hash = 'changed'")
    restore(file, data)
    assert campus.get().status_code == 401
    assert "Sign in" in organiser.visit("/admin").text
    assert query(data, "SELECT password_hash FROM accounts") == [("changed",)]
    assert "setup link" in restore(file, tmp_path / "new", "--trust-ledger")
    for table in ("accounts", "sessions", "tokens"):
        assert query(tmp_path / "new", f"SELECT * FROM {table}") == []


def test_the_log_of_actions_is_restored_once(store, data, back_up, tmp_path):
    with store.write() as transaction:
        transaction.log.add("organiser", "opened", "x")
    for _ in range(2):
        restore(back_up(), tmp_path / "new")
    assert len(query(tmp_path / "new", "SELECT * FROM actions WHERE subject = 'x'")) == 1


@pytest.mark.parametrize("start", [0, 8192])
@pytest.mark.back_ends("sqlite")
def test_a_damaged_database_is_set_aside(campus, store, data, back_up, start):
    file, live = back_up(), data / "dpsurvey.db"
    store.close()
    live.write_bytes(damaged := live.read_bytes()[:start].ljust(live.stat().st_size, b"?"))
    assert "counts as spent" in restore(file, data)
    assert [path.read_bytes() for path in data.glob("*damaged*.db")] == [damaged]
    assert api_of(data).read("/count")["responses"] == 5


@pytest.mark.parametrize(
    "spoil",
    [
        lambda good: b"",
        lambda good: b"name,answer\r\n",
        lambda good: good[: len(good) // 2],
        lambda good: good[:-20_000].ljust(len(good), b"?"),
    ],
)
def test_a_bad_backup_is_refused_and_changes_nothing(campus, data, back_up, spoil):
    file = back_up()
    file.write_bytes(spoil(file.read_bytes()))
    before = site.contents(data), set(file.parent.rglob("*"))
    assert_fails(run("restore", file, "--data", data), file.name)
    assert (site.contents(data), set(file.parent.rglob("*"))) == before
    assert campus.respond(NO).status_code == 201


@pytest.mark.back_ends("sqlite")
def test_a_backup_cannot_be_served_as_it_is(campus, back_up, tmp_path):
    (tmp_path / "new").mkdir()
    shutil.copy(back_up(), tmp_path / "new/dpsurvey.db")
    assert_fails(run("token", "create", "x", "--data", tmp_path / "new"), "dpsurvey restore")


def test_backup_replaces_nothing_and_invents_nothing(campus, data, back_up, tmp_path):
    assert_fails(run("backup", back_up(), "--data", data), "exists already")
    assert_fails(run("backup", tmp_path / "no/copy.db", "--data", data), "no folder")
    mistyped = run("backup", tmp_path / "x.db", "--data", tmp_path / "typo")
    if places.is_postgres():
        assert_fails(mistyped, "--database: it is empty")
    else:
        assert_fails(mistyped, "--data: there is no database")
        assert_fails(run("restore", data / "dpsurvey.db", "--data", data), "own database")
    assert len(list(tmp_path.iterdir())) == (1 if places.is_postgres() else 2)


def test_a_restore_brings_back_the_waves_with_their_weights(api, store, back_up, tmp_path):
    staff.run(api, store)
    staff.put(api, "/weights", {"totals": {"grade": {"Junior": 3, "Senior": 7}}})
    api.post("/waves", {"slug": "second"})
    api.slug = "second"
    api.post("/open")
    staff.answer(store, "second")
    restore(back_up(), tmp_path / "new")
    query = {"question": "happy", "weighted": "true"}
    trend = api_of(tmp_path / "new").read("/trend", **query)["waves"]
    assert trend == api.read("/trend", **query)["waves"] and len(trend) == 2


@pytest.mark.back_ends("postgres")
def test_a_survey_that_is_deleted_during_a_backup_does_not_spoil_it(
    campus, back_up, tmp_path, monkeypatch
):
    def delete_and_copy(source, target):
        source.surveys.all()  # This takes the snapshot.
        campus.http.delete(campus.path())
        copy_all(source, target)

    campus.draft(slug="doomed")
    copy_all = copying.copy_all
    monkeypatch.setattr(copying, "copy_all", delete_and_copy)
    restore(back_up(), tmp_path / "new")
    assert query(tmp_path / "new", "SELECT slug FROM surveys") == [("campus",)]
