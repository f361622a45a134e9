"""`dpsurvey move`. The `data` of these tests is a real folder, and `target` a schema."""

from contextlib import closing

import pytest

from dpsurvey.store import open_store
from dpsurvey.store.postgres.database import Store
from dpsurvey.store.sql import copying
from dpsurvey.store.sql.responses import COLUMNS
from dpsurvey.web import create_app
from tests.support import places, site
from tests.support.api import Api, assert_refused
from tests.support.second_factors import turn_on
from tests.support.stored import assert_fails, run

pytestmark = [pytest.mark.back_ends("sqlite"), pytest.mark.slow]
NO = {"copied": "no"}


@pytest.fixture
def target(postgres, tmp_path):
    with places.kept_in(postgres):
        return places.place(tmp_path)


def move(data, target):
    return run("move", "--data", data, "--database", target.text)


def everything(store):
    with store.read() as transaction:
        return {
            name: sorted(map(repr, transaction.db.run(f"SELECT {columns} FROM {name}")))
            for name, columns in (copying.TABLES | COLUMNS).items()
        }


def test_a_move_carries_every_row_over_and_all_goes_on_working(
    app, store, api, surveys, organiser, data, target
):
    api.draft(slug="deleted")
    api.http.delete(api.path())
    api.slug = "sealed"
    spent, unspent = api.post("/invitations", {"count": 2}).json()["invitations"]
    api.respond(site.ANSWERS, submission_id="a" * 16, invitation=spent["code"]).raise_for_status()
    organiser.visit("/admin/accounts").press("Add the account", {"name": "invited"})
    organiser.visit("/admin/new").start_building("Ours")
    site.sign_in(app, password="wrong")
    turn_on(organiser)
    before = everything(store)
    assert all(before.values())

    assert "Surveys: 6. Responses: 17." in move(data, target).stdout
    moved = create_app({"DATABASE": target.text})
    with closing(moved.extensions["store"]) as there:
        after = everything(there)
        added = {name: set(after[name]) - set(before[name]) for name in before}
        assert all(set(before[name]) <= set(after[name]) for name in before)
        assert {name: len(own) for name, own in added.items() if own} == {
            "actions": 1,
            "settings": 1,
        }

        browser = moved.test_client()
        cookie = organiser.client.get_cookie("dpsurvey", path="/admin")
        browser.set_cookie("dpsurvey", cookie.value, path="/admin")
        assert browser.get("/admin/s/open").status_code == 200
        script = Api.in_process(moved, api.http.headers["Authorization"].split()[1])
        script.slug = "sealed"
        for fields, status in [
            ({"submission_id": "a" * 16, "invitation": spent["code"]}, 200),
            ({"invitation": spent["code"]}, 403),
            ({"invitation": unspent["code"]}, 201),
        ]:
            assert script.respond(site.ANSWERS, **fields).status_code == status
        script.draft(slug="later")
        with there.read() as transaction:
            assert transaction.surveys.find("later").key == 8


def test_the_folder_cannot_be_used_afterwards_even_by_a_server_that_is_still_running(
    api, data, target
):
    api.open()
    api.respond(NO)
    assert move(data, target).exit_code == 0
    assert_refused(api.respond(NO), 503, "moved to PostgreSQL")
    assert_refused(api.release(), 503, "moved to PostgreSQL")
    assert_fails(run("token", "create", "script", "--data", data), "moved to PostgreSQL")
    assert_fails(move(data, target), "moved already")


def test_a_database_that_is_in_use_is_refused_and_the_folder_goes_on(api, data, target):
    api.open()
    run("token", "create", "theirs", "--database", target.text)
    assert_fails(move(data, target), "in use already")
    assert api.respond(NO).status_code == 201
    assert_fails(move(data.with_name("typo"), target), "not a dpsurvey data folder")


@pytest.mark.parametrize(("where", "name"), [(copying, "copy_all"), (Store, "fill")])
def test_a_move_that_is_cut_off_before_or_after_its_commit_can_be_run_again(
    api, data, target, monkeypatch, where, name
):
    def and_be_killed(*arguments):
        real(*arguments)
        raise KeyboardInterrupt

    api.open()
    api.respond(NO)
    real = getattr(where, name)
    with monkeypatch.context() as patch:
        patch.setattr(where, name, and_be_killed)
        assert move(data, target).exit_code == 1
    assert_refused(api.respond(NO), 503, "run it again")
    assert "Surveys: 1. Responses: 1." in move(data, target).stdout


def test_a_backup_of_postgres_goes_back_into_a_folder(api, data, target, tmp_path):
    api.open()
    api.respond(NO)
    api.release().raise_for_status()
    move(data, target)
    run("backup", tmp_path / "copy.db", "--database", target.text)
    assert (
        "counts as spent" in run("restore", tmp_path / "copy.db", "--data", tmp_path / "new").output
    )
    with closing(open_store(target)) as there, closing(open_store(tmp_path / "new")) as here:
        for name in ("reports", "tallies", "submissions"):
            assert everything(here)[name] == everything(there)[name] != []
