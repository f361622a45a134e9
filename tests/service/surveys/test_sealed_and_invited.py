from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from dpsurvey.service.results.seal import withheld
from tests.support.api import COPIED, SCHOOL, assert_refused, store_reports
from tests.support.organiser import Visitor
from tests.support.stored import folder_bytes

NO = {"copied": "no"}


def invite(api, count=1):
    return api.post("/invitations", {"count": count}).raise_for_status().json()["invitations"]


def test_sealed_survey_shows_only_a_count_until_it_closes(api, organiser):
    api.open(sealed=True)
    api.respond(NO)
    assert api.read("/count")["responses"] == 1
    wanted = {"question": "copied", "mechanism": "laplace", "share": 1}
    for refused in (api.get("/estimates"), api.release(), api.post("/releases/preview", wanted)):
        assert_refused(refused, 409, "sealed")
    assert "1 response so far" in organiser.visit("/admin/s/campus").text
    assert "Strong" not in organiser.text
    api.post("/close")
    assert api.read("/estimates")["responses"] == 1
    assert api.release().status_code == 201
    assert_refused(api.get("/reports"), 409, "sealed")


def test_small_subgroup_of_a_sealed_survey_cannot_be_had_even_by_subtraction(api, store):
    api.open(COPIED, SCHOOL | {"options": ["a", "b", "c"]}, sealed=True)
    store_reports(store, "campus", {(1, 0, 0): 19, (1, 0, 1): 30, (1, 1, 2): 40})
    api.post("/close")
    by = api.read("/estimates", by="school")["questions"]["copied"]["by"]
    assert [(part["responses"], part["shares"][0]["estimate"]) for part in by] == [
        (None, None),
        (None, None),
        (40, 0),
    ]


@pytest.mark.parametrize(
    ("sizes", "hidden"),
    [([20, 20], set()), ([0, 25], set()), ([10, 90, 10], {0, 2}), ([1, 90, 5, 30], {0, 2, 3})],
)
def test_what_is_withheld_adds_up_to_twenty(sizes, hidden):
    assert withheld(sizes, 20) == hidden


def test_invitations_seal_a_survey_unless_told_otherwise(api):
    assert api.draft(access="invitation")["sealed"] is True
    assert api.draft(access="invitation", sealed=False, slug="other")["sealed"] is False


def test_invitation_is_spent_by_a_real_submission_only(api, data):
    api.open(access="invitation")
    (invitation,) = invite(api)
    code = invitation["code"]
    assert code.encode() not in folder_bytes(data)
    assert api.public.get(invitation["url"]).status_code == 200
    assert api.public.head(invitation["url"]).status_code == 200
    assert api.respond({}, invitation=code).status_code == 422
    assert_refused(api.respond(NO), 403, "invitation")
    assert_refused(api.respond(NO, invitation="unknown"), 403, "invitation")
    assert_refused(api.respond(NO, invitation=""), 403, "invitation")
    assert api.read("/count") == {"responses": 0, "invitations": 1, "invitations_spent": 0}
    assert api.respond(NO, invitation=code, submission_id="x" * 16).status_code == 201
    assert api.respond(NO, invitation=code, submission_id="x" * 16).status_code == 200
    assert_refused(api.respond(NO, invitation=code), 403, "invitation")
    assert api.read("/count") == {"responses": 1, "invitations": 1, "invitations_spent": 1}


def test_whoever_holds_the_links_cannot_see_which_are_spent(api, app):
    api.open(access="invitation")
    spent, fresh = invite(api, 2)
    api.respond(NO, invitation=spent["code"])
    pages = [Visitor(app).visit(invitation["url"]).page for invitation in (spent, fresh)]
    for page in pages:
        page.select_one(".draws").extract()  # The example is drawn afresh for each visit.
    assert pages[0].text == pages[1].text
    probes = [api.respond({}, invitation=invitation["code"]) for invitation in (spent, fresh)]
    assert probes[0].json() == probes[1].json()
    assert Visitor(app).visit("/s/campus").status == 403


def test_invitation_is_good_for_its_own_survey_only(api):
    api.open(access="invitation")
    (invitation,) = invite(api)
    api.open(access="invitation", slug="other")
    assert_refused(api.respond(NO, invitation=invitation["code"]), 403, "invitation")


def test_invitation_is_spent_once_under_a_race(shared_server):
    api = shared_server.api()
    api.open(access="invitation", slug="invited-race")
    codes = [invitation["code"] for invitation in invite(api, 5) for _ in range(12)]
    with ThreadPoolExecutor(24) as pool:
        statuses = Counter(pool.map(lambda c: api.respond(NO, invitation=c).status_code, codes))
    assert statuses == {201: 5, 403: 55}
    assert api.read("/count") == {"responses": 5, "invitations": 5, "invitations_spent": 5}


def test_invitations_have_limits(api):
    api.open()
    assert_refused(api.post("/invitations", {"count": 1}), 409, "access")
    api.open(access="invitation", slug="other")
    invite(api)
    for count in (100_001, 100_000):
        assert_refused(api.post("/invitations", {"count": count}), 422, "100000")
    assert api.read("/count")["invitations"] == 1
