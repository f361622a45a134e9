"""Releases by subgroup, medians, means, threshold searches and batches, through the API."""

import json
import math
from fractions import Fraction

import pytest

from dpsurvey.privacy import noise
from dpsurvey.privacy.accounting import as_charged
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store.sql.responses import Responses
from tests.support.api import COPIED, DRINKS, HOURS, SCHOOL, USED, assert_refused, store_reports
from tests.support.stored import query

OPTIONAL_SCHOOL = SCHOOL | {"optional": True}
PLAIN_HOURS = HOURS | {"randomized": False, "optional": True}
# A yes/no report counts twice, and is "yes" a quarter of the time by chance.
ONE_LEVEL = [{"id": "a", "epsilon": math.log(3), "budget": 2}]
ABOVE = {"mechanism": "above_threshold", "by": "school", "threshold": 0.2}


@pytest.fixture
def scales(monkeypatch):
    """Switch the noise off, and list the scales that were asked for."""
    asked = []
    for name in ("laplace", "gaussian"):
        monkeypatch.setattr(noise, name, lambda values, scale: asked.append(scale) or list(values))
    return asked


@pytest.fixture
def schools(api, store):
    """Half of 400 in arts have copied, a tenth of 200 in science, and all 12 who named none."""

    def make(**settings):
        api.open(COPIED, OPTIONAL_SCHOOL, **{"levels": ONE_LEVEL} | settings)
        counts = {(0, 0): 200, (1, 0): 200, (0, 1): 60, (1, 1): 140, (0, 2): 9, (1, 2): 3}
        store_reports(store, api.slug, {(0, *cell): n for cell, n in counts.items()})
        return api

    return make


def preview(api, **request):
    body = {"question": "copied", "mechanism": "laplace", "share": 0.1} | request
    return api.post("/releases/preview", body).json()


def test_subgroups_are_debiased_and_those_who_skipped_are_one(schools, scales):
    release = schools().release(by="school", share=0.5).json()
    assert [(s["value"], s["responses"]) for s in release["by"]] == [
        ("arts", 400),
        ("science", 200),
        (None, 12),
    ]
    assert [s["shares"][0]["estimate"] for s in release["by"]] == pytest.approx([0.5, 0.1, None])
    assert release["shares"][0]["estimate"] == pytest.approx(232 / 612)
    assert (release["by_question"], release["charged"], scales) == ("school", {"a": 1}, [2])


def test_boxes_by_subgroup_divide_the_share(api, store, scales):
    api.open(USED, SCHOOL, levels=ONE_LEVEL)
    store_reports(store, "campus", {(0, 0, 1, 0): 150, (0, 1, 0, 0): 50, (0, 1, 1, 0): 0})
    arts, science = api.release("used", by="school", share=0.5).json()["by"]
    assert [share["estimate"] for share in arts["shares"]] == pytest.approx([1, 0])
    assert (science["responses"], science["shares"][0]["estimate"]) == (0, None)
    assert scales == [4, 4]


def test_sealed_survey_withholds_by_the_noisy_size_and_not_the_real_one(schools, monkeypatch):
    api = schools(sealed=True)
    api.post("/close")
    monkeypatch.setattr(noise, "laplace", lambda values, scale: [200, 200, 10, 9, 10, 10])
    release = api.release(by="school", share=1).json()
    assert [subgroup["responses"] for subgroup in release["by"]] == [400, None, 20]
    for withheld in (release["by"][1], release):
        assert {share["estimate"] for share in withheld["shares"]} == {None}
    assert "Withheld" in api.public.get("/s/campus/results").text


@pytest.mark.parametrize(
    "asked",
    [
        {"by": "school"},
        {"by": "school", "mechanism": "gaussian"},
        {"mechanism": "gaussian"},
        {"question": "drinks", "mechanism": "median"},
        {"question": "hours", "mechanism": "mean"},
        ABOVE,
    ],
    ids=str,
)
def test_nothing_but_the_noisy_output_reaches_a_release_or_its_preview(
    api, store, monkeypatch, asked
):
    for name in ("laplace", "gaussian"):
        monkeypatch.setattr(noise, name, lambda values, scale: [90_000] * len(values))
    monkeypatch.setattr(noise, "exponential", lambda scores, scale: 1)
    seen = []
    for slug, outcomes in (("one", (0, 0, 4000, 0)), ("two", (1, 3, 4001, 2))):
        api.open(COPIED, DRINKS, PLAIN_HOURS, OPTIONAL_SCHOOL, slug=slug, delta=1e-6)
        store_reports(store, slug, {(0, *outcomes): 30, (3, *outcomes): 70})
        seen.append((preview(api, **asked), api.release(**asked).raise_for_status().json()))
    assert seen[0] == seen[1]


def test_gaussian_noise_has_the_scale_that_the_charge_implies(schools, scales):
    api = schools(delta=1e-6)
    log = math.log(1e6)
    rho = 0.25 * (math.sqrt(log + 2) - math.sqrt(log)) ** 2
    release = api.release(mechanism="gaussian", share=0.25).json()
    api.release(mechanism="gaussian", share=0.25, by="school")
    assert scales == pytest.approx([2**16 * 2 / math.sqrt(2 * rho), 1 / math.sqrt(rho)])
    assert release["charged"] == {"a": 0.5}
    (group,) = release["groups"]
    assert (group["rho"], group["epsilon"]) == pytest.approx((rho, rho + 2 * (rho * log) ** 0.5))
    assert preview(api, mechanism="gaussian")["margin"] < preview(api)["margin"]
    assert [api.release(mechanism="gaussian", share=0.25).status_code for _ in "123"] == [
        201,
        201,
        409,
    ]


def test_median_is_of_those_who_answered_and_is_not_the_mode(api, store):
    api.open(DRINKS | {"randomized": False}, levels=ONE_LEVEL)
    store_reports(store, "campus", {(0, 0): 200, (0, 1): 100, (0, 2): 190, (0, 3): 300})
    release = api.release("drinks", "median", 0.5).json()
    assert (release["value"], release["charged"]) == ("Monthly", {"a": 1})
    assert release["margin"] == pytest.approx(2 * math.log(2 / 0.05) / 790)


def test_search_charges_the_rounds_that_it_starts_but_needs_them_all_first(schools, scales):
    api = schools(levels=[ONE_LEVEL[0] | {"budget": 90}])
    one = api.release(**ABOVE).json()
    assert (one["above"], one["not_examined"]) == (["arts"], ["science", None])
    none = api.release(**ABOVE | {"value": "no", "threshold": 0.95}, max_hits=3, share=0.6).json()
    assert (none["above"], none["not_examined"], none["charged"]) == ([], [], {"a": 18})
    assert_refused(api.release(**ABOVE, max_hits=3, share=0.71), 409, "overspend")
    two = api.release(**ABOVE, max_hits=3, share=0.6).json()
    assert (two["above"], two["rounds"], two["charged"]) == (["arts", None], 2, {"a": 36})
    assert api.read("/budget")["levels"][0]["remaining"] == 27


def test_search_names_no_empty_subgroup_and_under_seal_no_small_one(schools, store, scales):
    api = schools(sealed=True, levels=[ONE_LEVEL[0] | {"budget": 90}])
    api.post("/close")
    assert api.release(**ABOVE, max_hits=3, share=1).json()["above"] == ["arts"]
    api.open(COPIED, SCHOOL, slug="empty", levels=ONE_LEVEL)
    store_reports(store, "empty", {(0, 1, 1): 50})
    assert api.release(**ABOVE).json()["above"] == []


def test_mean_that_nobody_gave_is_null_and_is_charged(api, store, scales):
    api.open(PLAIN_HOURS, levels=ONE_LEVEL)
    store_reports(store, "campus", {(0, 4001): 5})
    release = api.release("hours", "mean", 1).json()
    assert (release["mean"]["estimate"], release["charged"]) == (None, {"a": 2})
    assert "No mean can be given" in api.public.get("/s/campus/results").text


def test_noise_too_large_to_draw_is_refused_and_does_not_stop_the_planner(api):
    huge = PLAIN_HOURS | {"min": -1e9, "max": 1e9}
    api.open(COPIED, huge, delta=1e-300, levels=[{"id": "a", "epsilon": 0.01}])
    api.respond({"copied": "no"}, "a")
    assert_refused(api.release("hours", "mean", 0.0001), 422, "share: is too small")
    planned = api.post("/plan", {"people": 3, "publish": ["copied", "hours"], "rounds": 50})
    assert planned.json()["forecast"]["questions"][1]["released"] == 1


def test_groupings_are_compared_as_they_would_be_released(api, store):
    api.open(levels=[{"id": str(b), "epsilon": 1, "budget": b} for b in (1, 2, 5)])
    store_reports(store, "campus", {(0, 0): 60, (1, 0): 400, (2, 0): 60})
    found = {g["grouping"]: g for g in preview(api, max_groups=2)["groupings"]}
    # In hundredths: cut after the second level, waste is 400 x 1 and utility 460 + 300; after
    # the first, waste is 60 x 9 and utility 60 + 920.
    for name, groups, waste in (
        ("privacy_aware", [["1", "2"], ["5"]], 4),
        ("utility", [["1"], ["2", "5"]], 5.4),
        ("minimum", [["1", "2", "5"]], 13.6),
    ):
        release = api.release(grouping=name, max_groups=2).json()
        assert [group["levels"] for group in release["groups"]] == groups
        assert (release["groups"], release["charged"]) == (
            found[name]["groups"],
            found[name]["charged"],
        )
        assert found[name]["waste"] == pytest.approx(waste)
    assert found["minimum"]["margin"] < found["privacy_aware"]["margin"]


@pytest.mark.parametrize(
    ("wrong", "field"),
    [
        ({"mechanism": "gaussian"}, "delta"),
        ({"mechanism": "median"}, "scale"),
        ({"mechanism": "mean"}, "number"),
        ({"by": "nothing"}, "by"),
        ({"question": "school", "by": "copied"}, "plain"),
        ({"question": "school", "by": "school"}, "differ"),
        ({"mechanism": "exponential", "by": "school"}, "by"),
        ({"threshold": 0.2}, "threshold"),
        *((ABOVE | {name: None}, name) for name in ("by", "threshold")),
        *((ABOVE | {"threshold": t}, "threshold") for t in (-0.1, 1, "0.2")),
        *((ABOVE | {"max_hits": n}, "max_hits") for n in (0, 21)),
        (ABOVE | {"value": "maybe"}, "value"),
    ],
    ids=str,
)
@pytest.mark.slow
def test_request_that_does_not_fit_is_refused_and_costs_nothing(api, wrong, field):
    api.open(COPIED, SCHOOL)
    api.respond({"copied": "no", "school": "arts"})
    before = api.results()
    assert_refused(api.release(**wrong), 422, field)
    assert api.results() == before


def batch(*shares, **last):
    releases = [{"question": "copied", "mechanism": "laplace", "share": s} for s in shares]
    return {"releases": [*releases[:-1], releases[-1] | last]}


def test_batch_is_all_or_none_and_its_key_pays_once(schools):
    api, key = schools(), {"Idempotency-Key": "one"}
    before = api.results()
    assert_refused(api.post("/releases/batch", batch(0.6, 0.5)), 409, "overspend")
    assert_refused(api.post("/releases/batch", batch(0.1, 0.1, by="x")), 422, "releases[1].by")
    assert_refused(api.post("/releases/batch", {"releases": []}), 422, "releases")
    body = batch(0.6, 0.4, by="school")
    assert api.post("/releases/batch/preview", body).json()["charged"] == {"a": 2}
    assert api.results() == before
    made = api.post("/releases/batch", body, headers=key)
    assert (made.status_code, [r["id"] for r in made.json()["releases"]]) == (201, [1, 2])
    assert api.post("/releases/batch", body, headers=key).json() == made.json()
    assert_refused(api.release(share=0.6, headers=key), 422, "Idempotency-Key")
    assert api.results()["releases"] == made.json()["releases"]


def meanwhile(monkeypatch, action):
    """Do something else, once, after a release has taken its snapshot and before it is stored."""
    real = Responses.reports

    def reports(self, survey):
        monkeypatch.setattr(Responses, "reports", real)
        action()
        return real(self, survey)

    monkeypatch.setattr(Responses, "reports", reports)


def test_response_is_counted_during_the_scan_and_is_not_in_the_release(
    schools, monkeypatch, scales
):
    api = schools()
    meanwhile(monkeypatch, lambda: api.respond({"copied": "no"}, "a").raise_for_status())
    release = api.release(by="school").json()
    assert release["responses"] == sum(s["responses"] for s in release["by"]) == 612
    assert api.read("/estimates")["responses"] == 613


def test_budget_spent_during_the_scan_is_not_spent_again(schools, monkeypatch):
    api = schools()
    meanwhile(monkeypatch, lambda: api.release(share=0.6))
    assert_refused(api.post("/releases/batch", batch(0.1, 0.4, by="school")), 409, "overspend")
    assert len(api.results()["releases"]) == 1


@pytest.mark.slow
def test_repeat_that_overtakes_the_first_request_pays_once(schools, monkeypatch):
    api, asked = schools(), {"by": "school", "share": 1, "headers": {"Idempotency-Key": "one"}}
    meanwhile(monkeypatch, lambda: api.release(**asked))
    assert [api.release(**asked).json()] == api.results()["releases"]


def test_survey_deleted_during_the_draw_gives_no_release(schools, store, monkeypatch):
    api = schools()
    monkeypatch.setattr(noise, "laplace", lambda v, scale: life_cycle.delete(store, "campus") or v)
    assert_refused(api.release(by="school"), 404, "deleted")


def test_balance_stays_short_however_many_releases_differ(api, store, data):
    api.open(delta=1e-6)
    store_reports(store, "campus", {(level, 0): 5 for level in range(4)})
    api.post("/releases/batch", batch(*(n / 9973 for n in range(1, 101)))).raise_for_status()
    with store.read() as transaction:
        spent = transaction.ledger.spent(life_cycle.get(store, "campus").key)
    costs = [json.loads(text)["3"] for (text,) in query(data, "SELECT costs FROM ledger")]
    assert spent[3] == sum(map(Fraction, costs))
    assert spent[3].denominator < 10**33


def test_charges_are_rounded_up_and_thirds_stay_exact():
    assert 0 < as_charged(Fraction(1, 23)) - Fraction(1, 23) < Fraction(1, 10**32)
    assert 30 * as_charged(Fraction(1, 30)) == 1
