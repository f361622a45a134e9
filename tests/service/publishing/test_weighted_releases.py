"""Releases by subgroup, weighted to the population."""

import json

import pytest

from tests.support import site
from tests.support.api import COPIED, EVERY_TYPE, NEARLY_PLAIN, SCHOOL, store_reports
from tests.support.crowds import answer_with_crowd
from tests.support.organiser import Visitor

TEAM = SCHOOL | {"id": "team", "text": "Your team", "options": list("ABCD")}
# Half of Arts say yes, and a tenth of Science. Arts is a quarter of the sample.
REPORTS = {(0, 0, 0): 200, (0, 1, 0): 200, (0, 0, 1): 120, (0, 1, 1): 1080}
POPULATION = {"arts": 6000, "science": 4000}


def weigh(api, trim=None, **totals):
    api.http.put(api.path("/weights"), json={"totals": totals, "trim": trim}).raise_for_status()


def publish(api, mechanism="joint", by="school"):
    if mechanism == "joint":
        api.post("/releases/joint", {"share": 1, "by": [by]}).raise_for_status()
    else:
        api.release("copied", mechanism, 1, by=by).raise_for_status()


def last(api):
    return api.results()["releases"][-1]


def read(app, selector):
    page = Visitor(app).visit("/s/campus/report").page
    return [" ".join(own.text.split()) for own in page.select(selector)]


@pytest.fixture
def answered(api, store):
    api.open(COPIED, SCHOOL, levels=NEARLY_PLAIN)
    store_reports(store, "campus", REPORTS)
    return api


def in_teams(api, store, sizes, mechanism):
    """Publish from a sealed survey in which half of the first team say yes, and nobody else."""
    api.open(COPIED, TEAM, levels=NEARLY_PLAIN, sealed=True)
    others = {(0, 1, team): size for team, size in enumerate(sizes, 1)}
    store_reports(store, "campus", {(0, 0, 0): 200, (0, 1, 0): 200} | others)
    api.post("/close").raise_for_status()
    publish(api, mechanism, "team")


@pytest.mark.parametrize("mechanism", ["joint", "laplace", "gaussian"])
def test_with_little_noise_it_is_the_textbook_stratified_estimate(api, store, mechanism):
    api.open(COPIED, SCHOOL, levels=NEARLY_PLAIN, delta=1e-6 if mechanism == "gaussian" else 0)
    store_reports(store, "campus", REPORTS)
    weigh(api, school=POPULATION)
    publish(api, mechanism)
    found = last(api)["weighted"]
    yes = found["shares"][0]
    assert yes["estimate"] == pytest.approx(0.6 * 0.5 + 0.4 * 0.1, abs=0.005)
    assert yes["se"] == pytest.approx((0.36 * 0.25 / 400 + 0.16 * 0.09 / 1200) ** 0.5, rel=0.03)
    assert yes["unweighted"]["estimate"] == pytest.approx(0.2, abs=0.005)
    assert found["design_effect"] == pytest.approx(0.36 / 0.25 + 0.16 / 0.75, rel=0.02)
    assert found["population"] == {"arts": 0.6, "science": 0.4}


def test_the_weights_come_from_the_noisy_sizes_and_not_the_true_ones(api, store, seeded_noise):
    api.open(COPIED, SCHOOL, levels=[{"id": "a", "epsilon": 10, "budget": 0.4}])
    store_reports(store, "campus", REPORTS)
    weigh(api, school=POPULATION)
    for _ in range(4):
        api.release(share=0.25, by="school").raise_for_status()
    effects = []
    for release in api.results()["releases"]:
        arts, science = (own["responses"] for own in release["by"])
        effects.append((0.36 / arts + 0.16 / science) * (arts + science))
        assert release["weighted"]["design_effect"] == pytest.approx(effects[-1], rel=0.002)
    assert effects != pytest.approx([0.36 / 0.25 + 0.16 / 0.75] * 4, rel=0.02)


def test_it_follows_the_counts_for_free_and_never_the_responses(answered, store, data):
    publish(answered)
    before, ledger = answered.results(), site.contents(data, without=["surveys", "actions"])
    weigh(answered, school=POPULATION)
    first = answered.results()
    weigh(answered, school={"arts": 1, "science": 9})
    assert last(answered)["weighted"]["shares"][0]["estimate"] == pytest.approx(0.14, abs=0.005)
    assert site.contents(data, without=["surveys", "actions"]) == ledger

    store_reports(store, "campus", {(0, 0, 1): 500})
    weigh(answered, school=POPULATION)
    assert answered.results() == first != before
    assert "noisy_counts" not in json.dumps(first)
    answered.http.delete(answered.path("/weights")).raise_for_status()
    assert answered.results() == before


def test_the_report_gives_both_figures_the_question_and_the_population(app, answered):
    weigh(answered, school=POPULATION)
    publish(answered)
    assert read(app, ".findings strong, .findings .beside") == ["34%", "unweighted: 20%"]
    assert "matched to the population on “Your school”" in read(app, ".first-page")[0]
    headings = read(app, "#question-copied h4")
    assert headings[:2] == ["Weighted to the population", "Not weighted"]
    assert read(app, ".weighted caption") == ["Weighted by “Your school”"]
    assert read(app, ".weighted strong, .weighted .beside") == ["34%", "unweighted: 20%"]
    assert read(app, ".population") == [
        "The population by “Your school”: Arts and Letters 60%, Science 40%."
    ]


def test_a_trimmed_weight_is_said_to_be_and_is_allowed_for(app, answered):
    weigh(answered, trim=2, school=POPULATION)
    publish(answered)
    # Arts then counts for twice its quarter of the sample.
    yes = last(answered)["weighted"]["shares"][0]
    assert yes["estimate"] == pytest.approx(0.3, abs=0.005)
    assert yes["high"] > 0.34 + 0.025  # the untrimmed figure, and most of its margin
    assert "weights were cut down" in read(app, ".weighted")[0]


def test_a_subgroup_lost_in_the_noise_gives_no_number(app, api, store, seeded_noise):
    api.open(COPIED, SCHOOL, levels=[{"id": "a", "epsilon": 10, "budget": 1}])
    store_reports(store, "campus", {(0, 0, 0): 1, (0, 0, 1): 1200, (0, 1, 1): 10800})
    weigh(api, school=POPULATION)
    publish(api, "laplace")
    assert "weighted" not in last(api) and last(api)["not_weighted"] == "too_few"
    assert "There is no weighted figure" in read(app, ".weighted")[0]
    assert read(app, ".findings strong, .findings .beside") == ["10%"]


def test_no_counts_can_tell_apart_the_subgroups_that_a_seal_withholds(api, store):
    in_teams(api, store, [400, 14, 14], "joint")
    found = []
    for c, d in ((100, 200), (200, 100)):
        weigh(api, team={"A": 500, "B": 500, "C": c, "D": d})
        found.append(last(api)["weighted"])
    assert found[0]["as_one"] == ["C", "D"] and found[0]["shares"] == found[1]["shares"]


def test_subgroups_that_are_weighted_as_one_may_have_answered_differently(app, api, store):
    in_teams(api, store, [400, 27, 1], "joint")
    weigh(api, team={"A": 400, "B": 400, "C": 50, "D": 150})
    yes = last(api)["weighted"]["shares"][0]
    # One response says next to nothing about D. If the rest of it would say yes, the truth is 35%.
    assert yes["estimate"] == pytest.approx(0.2, abs=0.01) and yes["high"] > 0.35
    assert "The ranges allow for differences between them." in read(app, ".weighted")[0]
    weigh(api, team={"A": 400, "B": 400, "C": 50, "D": 250})
    assert last(api)["not_weighted"] == "too_few"


def test_a_small_withheld_subgroup_is_left_out_and_allowed_for(app, api, store):
    in_teams(api, store, [400, 400, 3], "laplace")
    weigh(api, team={"A": 32, "B": 32, "C": 32, "D": 4})
    found = last(api)["weighted"]
    yes = found["shares"][0]
    assert found["left_out"] == ["D"] and "unweighted" not in yes
    assert yes["low"] < 0.16 and yes["high"] > 0.16 + 0.04
    assert read(app, ".findings p")[0].endswith("answered “Yes” (weighted)")
    weigh(api, team={"A": 0.001, "B": 0, "C": 0, "D": 1000})
    assert last(api)["not_weighted"] == "too_few"


@pytest.mark.parametrize("of_one", [None, 0, 40])
@pytest.mark.parametrize("mechanism", ["joint", "laplace"])
def test_withheld_subgroups_without_a_count_are_never_dropped(api, store, mechanism, of_one):
    api.open(COPIED, TEAM | {"options": list("ABCDEFGH")}, levels=NEARLY_PLAIN, sealed=True)
    large = {(0, said, team): n for team in (0, 1) for said, n in enumerate((20, 180))}
    store_reports(store, "campus", large | {(0, 0, team): 14 for team in range(2, 8)})
    weigh(api, team=dict.fromkeys("DEFGH") | {"A": 1000, "B": 1000, "C": of_one})
    api.post("/close").raise_for_status()
    publish(api, mechanism, "team")
    if mechanism == "laplace":
        assert last(api)["not_weighted"] == "too_few"
    else:
        yes = last(api)["weighted"]["shares"][0]
        assert yes["estimate"] == pytest.approx(124 / 484, abs=0.01) and yes["high"] > 0.28
        # Unless none has a count, they could all be in the team that has one.
        assert (yes["low"] < 0.13) == (of_one is not None)


def test_every_type_of_question_is_weighted(app, api, store):
    merges = [{"question": "drinks", "answers": ["Monthly", "Weekly"]}]
    api.open(*EVERY_TYPE, levels=NEARLY_PLAIN, merges=merges)
    answer_with_crowd(store, "campus", 600)
    weigh(api, school=POPULATION)
    publish(api)
    found = {own["question"]: own["weighted"] for own in api.results()["releases"] if "by" in own}
    assert found["hours"]["mean"]["low"] < 30 and found["hours"]["mean"]["unweighted"]
    assert found["drinks"]["merged_answered"][0]["unweighted"] and len(found["used"]["shares"]) == 2
    assert len(read(app, ".weighted table")) == len(EVERY_TYPE) - 1


def test_the_publish_tab_ticks_the_weighting_question_and_says_who_is_counted(answered, organiser):
    tab = organiser.visit("/admin/s/campus/publish")
    assert tab.value("by") == [] and "weighted" not in tab.text and "leave out" not in tab.text
    weigh(answered, school=POPULATION)
    only = {"only": [{"question": "school", "answers": ["arts"]}]}
    answered.http.put(answered.path("/cuts"), json=only).raise_for_status()
    tab = organiser.visit("/admin/s/campus/publish")
    assert tab.value("by") == ["school"] and "split the results by “Your school”" in tab.text
    assert "including the people whom you leave out" in tab.text
    publish(answered)
    sizes = [own["responses"] for own in last(answered)["by"]]
    assert sizes == pytest.approx([400, 1200], abs=3) and last(answered)["responses"] == 1600
