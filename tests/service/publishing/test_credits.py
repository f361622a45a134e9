"""An item's credit for the randomizing is used once, whatever happens to the server."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpsurvey.model.releases import JointRequest
from dpsurvey.service.publishing import publish
from dpsurvey.service.publishing.joint.step import PricedJoint
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store.sql.log import Log
from tests.store.test_backup_and_restore import api_of, restore
from tests.support import places
from tests.support.api import COPIED, SCHOOL, USED, assert_refused, store_reports
from tests.support.stored import query, run

ALL = ["copied", "used.Notes", "used.Phone"]


@pytest.fixture
def campus(api, store):
    api.open(COPIED, USED, SCHOOL)
    store_reports(store, "campus", {(level, 0, 0, 1, level % 2): 200 for level in range(4)})
    return api


def credits(folder):
    rows = query(folder, "SELECT credits FROM ledger ORDER BY release")
    return [item for (listed,) in rows for item in json.loads(listed)]


def previews(api):
    return api.post("/releases/joint/preview", {"share": 0.1}).json()["releases"]


def would_use(api):
    return [own["question"] for own in previews(api) if own["uses_credit"]]


def joint(api, **rest):
    return api.post("/releases/joint", {"share": 0.1} | rest).raise_for_status().json()["releases"]


def test_the_first_release_of_shares_takes_the_credit_and_later_ones_are_noisier(campus, data):
    assert would_use(campus) == ["copied", "used"]
    before = previews(campus)[0]["margin"]
    campus.release("used").raise_for_status()
    assert (credits(data), would_use(campus)) == (ALL[1:], ["copied"])
    joint(campus)
    assert (sorted(credits(data)), would_use(campus)) == (ALL, [])
    assert previews(campus)[0]["margin"] > 1.5 * before
    joint(campus)
    campus.release().raise_for_status()
    assert sorted(credits(data)) == ALL


def test_other_mechanisms_and_subgroups_take_none(campus, data):
    campus.release(mechanism="exponential").raise_for_status()
    campus.release(by="school").raise_for_status()
    campus.release("school").raise_for_status()
    assert (credits(data), would_use(campus)) == ([], ["copied", "used"])


def test_a_survey_with_a_delta_gets_none(api, store, data):
    api.open(delta=1e-6)
    store_reports(store, "campus", {(0, 0): 5})
    api.release().raise_for_status()
    joint(api)
    assert credits(data) == []


def test_a_batch_that_repeats_a_question_gets_its_credit_once(campus, data):
    twice = {"releases": [{"question": "copied", "mechanism": "laplace", "share": 0.1}] * 2}
    first, second = campus.post("/releases/batch/preview", twice).json()["releases"]
    assert (first["uses_credit"], second["uses_credit"]) == (True, False)
    assert first["margin"] < second["margin"]
    campus.post("/releases/batch", twice).raise_for_status()
    assert credits(data) == ["copied"]


def test_a_release_that_loses_the_race_is_drawn_again_without_it(campus, store, data, monkeypatch):
    real, claimed = PricedJoint.draw, []

    def overtaken(step, *counts):
        claimed.append(sorted(step.credits))
        if len(claimed) == 1:
            campus.release().raise_for_status()
        return real(step, *counts)

    monkeypatch.setattr(PricedJoint, "draw", overtaken)
    made = publish.release_all(store, life_cycle.get(store, "campus"), JointRequest(share=0.1))
    assert claimed == [ALL, ALL[1:]]
    assert ([release.id for release in made], credits(data)) == ([2, 3, 4], ALL)


def test_racing_requests_to_two_workers_use_it_once(server, data):
    api = server.api()
    api.open(COPIED, USED)
    api.respond({"copied": "no", "used": []}).raise_for_status()

    def publish_one(n):
        return (api.post("/releases/joint", {"share": 0.1}) if n % 2 else api.release()).status_code

    with ThreadPoolExecutor(16) as pool:
        assert sorted(pool.map(publish_one, range(16))) == [201] * 10 + [409] * 6
    assert sorted(credits(data)) == ALL


def test_a_step_that_fails_at_the_last_moment_keeps_the_credit(campus, store, data, monkeypatch):
    monkeypatch.setattr(Log, "add", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        publish.release_all(store, life_cycle.get(store, "campus"), JointRequest(share=0.1))
    assert (credits(data), campus.results()["releases"]) == ([], [])


def backed_up(folder, file):
    assert run("backup", file, "--data", folder).exit_code == 0
    return file


def test_no_restore_gives_a_credit_back(campus, data, tmp_path):
    before = backed_up(data, tmp_path / "before.db")
    joint(campus)
    after = backed_up(data, tmp_path / "after.db")
    restore(before, data)
    assert would_use(campus) == []
    restore(after, tmp_path / "trusted", "--trust-ledger")
    assert would_use(api_of(tmp_path / "trusted")) == []
    restore(before, tmp_path / "unsure")
    assert_refused(api_of(tmp_path / "unsure").release(), 409, "overspend")


@pytest.mark.parametrize(("there", "written_off"), [("used", False), ("copied", True)])
def test_two_copies_that_used_the_same_credit_are_written_off(
    campus, store, data, tmp_path, there, written_off
):
    restore(backed_up(data, tmp_path / "start.db"), copy := tmp_path / "copy", "--trust-ledger")
    joint(campus, questions=["copied"])
    joint(api_of(copy), questions=[there], share=0.2)
    restore(backed_up(copy, tmp_path / "copy.db"), data, "--trust-ledger")
    assert publish.is_written_off(store, life_cycle.get(store, "campus")) == written_off
    assert set(credits(data)) == ({"copied"} if written_off else set(ALL))


def test_equal_releases_are_each_paid_for_after_a_restore(api, store, data, tmp_path):
    api.open(SCHOOL)
    store_reports(store, "campus", {(0, 0): 2000})
    api.release("school", "exponential", 0.3).raise_for_status()
    places.copy(data, copy := tmp_path / "copy")
    for _ in range(2):
        api.release("school", "exponential", 0.3).raise_for_status()
    restore(backed_up(data, tmp_path / "all.db"), copy, "--trust-ledger")
    assert api_of(copy).read("/budget") == api.read("/budget")
