import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special

from dpsurvey.model.releases import ReleaseRequest
from dpsurvey.privacy import noise
from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store.sql.ledger import Ledger
from tests.support.api import (
    CAUGHT,
    COPIED,
    EPSILONS,
    HOURS,
    SCHOOL,
    USED,
    assert_refused,
    store_reports,
)
from tests.support.distributions import assert_frequencies
from tests.support.stored import database_error, query

THREE = {"id": "copied", "type": "choice", "text": "?", "options": ["a", "b", "c"]}


@pytest.fixture
def campus(api, store):
    api.open()
    counts = {(0, 0): 40, (0, 1): 60, (1, 0): 4, (1, 1): 6, (2, 0): 50, (2, 1): 150}
    store_reports(store, "campus", counts)
    return api


def test_each_level_is_charged_its_groups_least_allowance(campus):
    preview = campus.post(
        "/releases/preview", {"question": "copied", "mechanism": "laplace", "share": 0.5}
    ).json()
    assert all(level["spent"] == 0 for level in campus.read("/budget")["levels"])
    release = campus.release(share=0.5).json()
    least, moderate = math.log(2) / 2, math.log(9) / 2
    expected = {"strongest": least, "strong": least, "moderate": moderate, "light": 0}
    assert release["charged"] == preview["charged"] == pytest.approx(expected)
    assert [(group["levels"], group["responses"]) for group in release["groups"]] == [
        (["strongest", "strong"], 110),
        (["moderate"], 200),
    ]
    budget = campus.read("/budget")
    assert {level["id"]: level["remaining"] for level in budget["levels"]} == pytest.approx(
        {level: EPSILONS[level] - expected[level] for level in expected}
    )
    assert campus.results() == {"survey": campus.read(), "releases": [release], "budget": budget}


def test_ten_tenths_fit_and_nothing_more(campus):
    assert [campus.release().status_code for _ in range(10)] == [201] * 10
    before = campus.results()
    assert before["budget"]["levels"][0]["remaining"] == 0
    assert_refused(campus.release(share=0.0001), 409, "overspend")
    assert_refused(campus.release(mechanism="exponential"), 409, "overspend")
    assert campus.results() == before


def test_twenty_simultaneous_releases_over_two_workers_give_ten(shared_server):
    api = shared_server.api()
    api.open(slug="race")
    for level in EPSILONS:
        api.respond({"copied": "no"}, level)
    with ThreadPoolExecutor(20) as pool:
        statuses = Counter(pool.map(lambda _: api.release().status_code, range(20)))
    assert statuses == {201: 10, 409: 10}
    assert [release["id"] for release in api.results()["releases"]] == list(range(1, 11))
    assert api.read("/budget")["levels"][0]["remaining"] == 0


def test_repeat_with_the_same_key_costs_nothing(campus):
    key = {"Idempotency-Key": "one"}
    first = campus.release(share=1, headers=key).json()
    assert campus.release(share=1, headers=key).json() == first
    assert_refused(campus.release(share=0.5, headers=key), 422, "Idempotency-Key")
    assert campus.results()["releases"] == [first]


@pytest.mark.parametrize(
    "wrong",
    [
        {"question": "other"},
        {"mechanism": "magic"},
        {"share": 0},
        {"share": 1.01},
        {"share": 1e-300},
        {"share": "0.1"},
        {"grouping": "other"},
        {"min_group": 0},
        {"max_groups": 0},
        {"epsilon": 1},
    ],
    ids=str,
)
@pytest.mark.slow
def test_bad_release_is_refused_and_costs_nothing(campus, wrong):
    before = campus.results()
    assert_refused(campus.release(**wrong), 422, next(iter(wrong)))
    assert campus.results() == before


def test_there_is_no_release_without_a_response(api):
    api.open()
    assert_refused(api.release(), 409, "responses")


def test_release_that_cannot_be_stored_is_not_shown_or_charged(campus, monkeypatch):
    append = Ledger.append

    def fail_after(*arguments):
        append(*arguments)
        raise database_error("OperationalError", "database or disk is full")

    monkeypatch.setattr(Ledger, "append", fail_after)
    before = campus.results()
    assert_refused(campus.release(), 503, "full")
    assert campus.results() == before


@pytest.mark.parametrize("sql", ["DELETE FROM ledger", "UPDATE ledger SET costs = '{}'"])
def test_ledger_is_append_only(campus, data, sql):
    campus.release()
    with pytest.raises(type(database_error("IntegrityError")), match="append-only"):
        query(data, sql)


def test_public_results_do_not_move_with_new_responses(campus):
    campus.release()
    page, results = campus.public.get("/s/campus/results").text, campus.results()
    campus.respond({"copied": "yes"})
    assert (campus.public.get("/s/campus/results").text, campus.results()) == (page, results)


def test_release_depends_on_the_reports_only_through_the_noisy_sums(api, store, monkeypatch):
    monkeypatch.setattr(noise, "laplace", lambda values, scale: [9_000_000] * len(values))
    releases = []
    for slug, outcome in (("one", 0), ("two", 2)):
        api.open(THREE | {"optional": True}, slug=slug)
        store_reports(store, slug, {(0, outcome): 30, (1, 1): 40, (3, outcome): 70})
        releases.append(api.release().json())
    assert releases[0] == releases[1]


def draws(store, times, **request):
    """Draw one release many times without storing it, and return the draws and the charge."""
    stored = life_cycle.get(store, "campus")
    asked = ReleaseRequest(question="copied", **request)
    (priced,) = publish.preview(store, stored, asked).releases
    with store.read() as transaction:
        snapshot = transaction.responses.snapshot(stored)
    return [priced.draw(snapshot) for _ in range(times)], priced.charged


def assert_laplace_scale_fits_the_charge(api, store, question, counts, sensitivity, truth):
    """Check a release that has no credit, because an earlier one has used it."""
    api.open(
        question, levels=[{"id": n, "epsilon": e, "budget": 2 * e} for n, e in EPSILONS.items()]
    )
    store_reports(store, "campus", counts)
    api.release().raise_for_status()
    found, charged = draws(store, 1200, mechanism="laplace", share=0.5, max_groups=1)
    assert charged["strongest"] == charged["light"] == pytest.approx(math.log(2))
    scale = sensitivity / charged["strongest"] / sum(counts.values())
    first, second = np.array([[s.estimate for s in f["shares"][:2]] for f in found]).T
    if len(truth) == 2:
        errors, tail = first - truth[0], lambda x: math.exp(-x)
    else:
        # Making the shares add up moves them all alike, so look at the gap between two.
        errors, tail = first - second - (truth[0] - truth[1]), lambda x: (1 + x / 2) * math.exp(-x)
    edges = [0, 0.5, 1, 2, math.inf]
    chances = -np.diff([*map(tail, edges[:-1]), 0])
    assert_frequencies(np.histogram(abs(errors) / scale, edges)[0], chances)


# At ln 2 a report counts 3 times with two outcomes, and 4 times with three.
YES_NO_CASE = (COPIED, {(0, 0): 100, (0, 1): 100, (3, 0): 50, (3, 1): 50}, 3, [0.5, 0.5])
HISTOGRAM_CASE = (THREE, {(n, v): 200 for n in (0, 3) for v in range(3)}, 2 * 4, [1 / 3] * 3)


@pytest.mark.parametrize("case", [YES_NO_CASE, HISTOGRAM_CASE], ids=["yes/no", "histogram"])
@pytest.mark.slow
def test_laplace_noise_has_the_scale_that_the_charge_implies(api, store, case):
    assert_laplace_scale_fits_the_charge(api, store, *case)


@pytest.mark.slow
def test_that_check_catches_half_the_noise(api, store, monkeypatch):
    real = noise.laplace
    monkeypatch.setattr(noise, "laplace", lambda values, scale: real(values, scale / 2))
    with pytest.raises(AssertionError, match="at a chance of"):
        assert_laplace_scale_fits_the_charge(api, store, *YES_NO_CASE)


def assert_picks_follow_the_formula(api, store):
    api.open(THREE)
    store_reports(store, "campus", {(0, 0): 3, (2, 1): 16})
    found, charged = draws(store, 2500, mechanism="exponential", share=1)
    # Weights are 4 at ln 2 and 11/8 at ln 9; the first sets the scale.
    scale = 2 * 4 / math.log(2)
    expected = {"strongest": math.log(2), "strong": 0, "moderate": 2 * 11 / 8 / scale, "light": 0}
    assert charged == pytest.approx(expected)
    picks = Counter(fields["value"] for fields in found)
    assert_frequencies([picks[v] for v in "abc"], special.softmax(np.array([12, 22, 0]) / scale))


@pytest.mark.slow
def test_exponential_picks_follow_the_formula(api, store):
    assert_picks_follow_the_formula(api, store)


@pytest.mark.slow
def test_that_check_catches_a_missing_factor_of_two(api, store, monkeypatch):
    real = noise.exponential
    monkeypatch.setattr(noise, "exponential", lambda scores, scale: real(scores, scale / 2))
    with pytest.raises(AssertionError, match="at a chance of"):
        assert_picks_follow_the_formula(api, store)


def test_boxes_divide_the_share_among_them(api, store, monkeypatch):
    scales = []
    monkeypatch.setattr(noise, "laplace", lambda values, scale: scales.append(scale) or values)
    api.open(USED)
    store_reports(store, "campus", {(1, 0, 0): 35, (1, 1, 0): 35, (1, 1, 1): 30})
    for _ in range(2):
        release = api.release("used", share=0.5).json()
        assert [share["estimate"] for share in release["shares"]] == pytest.approx([0.2, 0.9])
        assert release["charged"]["strong"] == pytest.approx(math.log(3) / 2)
    # The first release has the credit, at p = 3/4 and q = 1/4.
    odds = 3 ** (1 / 4)
    credited = math.log(1 + (odds - 1) / (0.75 - odds * 0.25))
    assert scales == pytest.approx([2**16 * 2 / credited] * 2 + [2**16 * 2 / math.log(odds)] * 2)


def test_every_kind_of_release_is_shown_to_the_public(api, store, stranger):
    api.open(COPIED, CAUGHT, USED, HOURS, SCHOOL, levels=[{"id": "a", "epsilon": 9, "budget": 100}])
    store_reports(store, "campus", {(0, 0, 1, 1, 0, 0, 1): 250, (0, 1, 2, 1, 0, 1, 1): 750})
    assert api.release("hours").json()["mean"]["estimate"] == pytest.approx(10, abs=0.2)
    assert api.release("caught").json()["answered"][1]["estimate"] == pytest.approx(1, abs=0.03)
    for question, value in [("caught", "no"), ("used", "Phone"), ("school", "science")]:
        release = api.release(question, "exponential").json()
        assert release["value"] == value
        assert "shares" not in release
    assert_refused(api.release("hours", "exponential"), 422, "question")
    assert "<bdi>Science</bdi>" in stranger.get("/s/campus/results").text


def test_organiser_sees_cost_margin_and_warning_first_and_a_double_click_pays_once(
    campus, organiser
):
    organiser.visit("/admin/s/campus/publish?single").press(
        "See the cost and margin", {"share": "1"}
    )
    assert "This would tell you nothing" in organiser.text
    organiser.press("Go back").press("See the cost and margin", {"share": "60"})
    assert "not refunded" not in organiser.text
    assert "Expect a margin of about ±11 points" in organiser.text
    assert "Strongest0.4160.694" in organiser.text
    assert "Afterwards, 40% of the budget is left" in organiser.text
    assert campus.results()["releases"] == []
    organiser.press("Publish for good").resend()
    assert len(campus.results()["releases"]) == 1
    organiser.press("See the cost and margin", {"share": "60"})
    assert organiser.status == 409
    assert "overspend" in organiser.text
