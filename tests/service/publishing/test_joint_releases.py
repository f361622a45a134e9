import math
from itertools import product

import numpy as np
import pytest
from scipy.stats import binom

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.released import NoisyGroup, ReleasedShares
from dpsurvey.analysis.tally import Design
from dpsurvey.privacy import k_norm, noise
from tests.support.api import (
    CAUGHT,
    COPIED,
    EPSILONS,
    EVERY_TYPE,
    HOURS,
    SCHOOL,
    assert_refused,
    store_reports,
)

TWELVE = [COPIED | {"id": f"q{n}"} for n in range(12)]
PLAIN_HOURS = HOURS | {"id": "age", "randomized": False}
SIZES = (225, 315, 225, 135)


def joint(api, share=1, preview=False, headers=None, **rest):
    path = "/releases/joint" + "/preview" * preview
    return api.post(path, {"share": share} | rest, headers=headers)


def spent(api):
    return {level["id"]: level["spent"] for level in api.read("/budget")["levels"]}


@pytest.fixture
def no_noise(monkeypatch):
    """Record each block's outcomes and scale, and add nothing."""
    drawn = []

    def draw(outcomes, scale):
        drawn.append((outcomes, scale / 2**16))
        return [[0] * k for k in outcomes]

    monkeypatch.setattr(k_norm, "draw", draw)
    monkeypatch.setattr(noise, "gaussian", lambda values, scale: values)
    return drawn


@pytest.fixture
def campus(api, store):
    """Every type of question, with reports that differ between the schools and the levels."""
    api.open(*EVERY_TYPE, PLAIN_HOURS)
    random, outcomes = np.random.default_rng(1), (2, 3, 4, 2, 2, 2, 2, 4001)
    rows = [(n % 4, *map(int, random.integers(outcomes))) for n in range(60)]
    store_reports(store, "campus", dict.fromkeys(rows, 20))
    return api


def test_twelve_questions_share_one_noise_at_the_scale_worked_by_hand(api, store, no_noise):
    api.open(*TWELVE)
    store_reports(store, "campus", {(n, *[n % 2] * 12): size for n, size in enumerate(SIZES)})
    joint(api).raise_for_status()
    # At the strongest level w = 3 and e^b = 2, and two reports tell most: D = 4/9 - 2 x 1/9.
    assert no_noise == [([2] * 12, pytest.approx(3 / math.log(1 + 9 / 2)))]
    assert spent(api)["strongest"] == math.log(2)
    assert all(spent(api)[level] <= epsilon for level, epsilon in EPSILONS.items())


@pytest.mark.parametrize("by", [[], ["school"]])
def test_there_is_a_release_for_each_question_and_split_and_charges_add_up(campus, by):
    preview = joint(campus, 0.3, preview=True, by=by).json()
    assert not any(spent(campus).values())
    response = joint(campus, 0.3, by=by)
    made, names = response.json()["releases"], [question["id"] for question in EVERY_TYPE]
    wanted = [(name, None) for name in names] + [(name, b) for b in by for name in names[:-1]]
    assert response.status_code == 201
    for found in (made, preview["releases"]):
        assert [(own["question"], own.get("by_question")) for own in found] == wanted
    assert made == campus.results()["releases"]
    assert {own["mechanism"] for own in made} == {"joint"}
    assert sum(own["share"] for own in made) == pytest.approx(0.3)
    assert [own["charged"] for own in made] == [own["charged"] for own in preview["releases"]]
    assert spent(campus) == preview["charged"]
    assert preview["budget_after"] == campus.read("/budget")
    for level, epsilon in EPSILONS.items():
        assert sum(own["charged"][level] for own in made) == pytest.approx(spent(campus)[level])
        assert 0 < spent(campus)[level] <= 0.3 * epsilon * (1 + 1e-15)
    for own in made:
        split = {"by": own["by_question"]} if "by" in own else {}
        single = campus.release(own["question"], share=0.01, **split).json()
        assert own.keys() == single.keys()


@pytest.mark.parametrize("delta", [0, 1e-6])
@pytest.mark.parametrize("by", [[], ["school"], ["school", "year"]])
@pytest.mark.slow
def test_without_its_noise_a_release_is_the_dashboards_estimate(api, store, no_noise, delta, by):
    levels = [{"id": str(e), "epsilon": e, "budget": 100} for e in (2, 3, 5)]
    year = COPIED | {"id": "year", "randomized": False}
    api.open(*EVERY_TYPE, year, levels=levels, delta=delta)
    random, outcomes = np.random.default_rng(2), (2, 3, 4, 2, 2, 2, 2, 2)
    rows = [(n % 3, *map(int, random.integers(outcomes))) for n in range(150)]
    store_reports(store, "campus", dict.fromkeys(rows, 10))

    def figures(summary):
        shares = [*summary["shares"], *summary.get("answered", [])]
        return [own["estimate"] for own in (*shares, *filter(None, [summary.get("mean")]))]

    estimates = {name: api.read("/estimates", by=name)["questions"] for name in by}
    estimates[None] = api.read("/estimates")["questions"]
    for release in joint(api, by=by).json()["releases"]:
        private = estimates[release.get("by_question")][release["question"]]
        assert figures(release) == pytest.approx(figures(private), abs=1e-3)
        for public, own in zip(release.get("by", []), private.get("by", []), strict=True):
            assert (public["value"], public["responses"]) == (own["value"], own["responses"])
            assert figures(public) == pytest.approx(figures(own), abs=1e-3)


@pytest.mark.parametrize("jointly", [True, False])
def test_interval_holds_though_one_report_outweighs_a_hundred_others(jointly):
    """One person has a weight of 96, and 200 have 1.5. Every likely set of reports is tried."""
    design, sizes, share = Design.of_epsilons([0.1, 3], 10), np.array([1, 200]), 0.2
    chances, covered = design.floor[:, 0] + share * design.slope, 0
    for hits in product((0, 1), range(80)):
        held = (hits - sizes * design.floor[:, 0]) @ design.weight
        counts = np.array([held, *[(201 - held) / 9] * 9])
        group = NoisyGroup([0, 1], counts + (sizes * design.weight) @ design.floor, 1e-6)
        alone = ReleasedShares([group], sizes.astype(float), design)
        found = (
            NoisyHolders(counts, sizes / 201, design.weight, 1e-6) if jointly else alone
        ).shares()[0]
        covered += (found.low <= share <= found.high) * binom.pmf(hits, sizes, chances).prod()
    assert covered > 0.93


def test_ten_steps_of_a_tenth_fit_and_an_eleventh_does_not(campus):
    assert [joint(campus, 0.1, questions=["copied"]).status_code for _ in range(10)] == [201] * 10
    assert spent(campus)["strongest"] == math.log(2)
    assert_refused(joint(campus, 0.0001), 409, "overspend")


def test_a_repeat_with_the_same_key_is_made_once(campus):
    first, again = (joint(campus, 0.4, headers={"Idempotency-Key": "k"}) for _ in range(2))
    assert first.json() == again.json() == {"releases": campus.results()["releases"]}
    assert_refused(joint(campus, 0.5, headers={"Idempotency-Key": "k"}), 422, "Idempotency-Key")


@pytest.mark.parametrize(
    ("body", "field"),
    [
        *(({"share": share}, "share") for share in (0, -1, 1.01, "0.5", True, None, 1e-5)),
        ({"questions": []}, "questions"),
        ({"questions": "copied"}, "questions"),
        ({"questions": ["copied", "copied"]}, "questions[1]"),
        ({"questions": ["nothing"]}, "questions"),
        ({"questions": ["age"]}, "has no shares"),
        ({"questions": [f"q{n}" for n in range(101)]}, "the limit is 100"),
        *(({"by": [name]}, "by") for name in ("copied", "age", "used", "nothing")),
        ({"by": "school"}, "by"),
        ({"by": ["school", "school"]}, "by[1]"),
        ({"by": ["school"], "questions": ["school"]}, "must differ"),
        ({"mechanism": "laplace"}, "mechanism"),
    ],
)
@pytest.mark.slow
def test_bad_parameters_are_named_and_cost_nothing(api, store, body, field):
    api.open(*EVERY_TYPE, PLAIN_HOURS)
    store_reports(store, "campus", {(0, *[0] * 8): 1})
    for path in ("/releases/joint/preview", "/releases/joint"):
        assert_refused(api.post(path, {"share": 0.5} | body), 422, field)
    assert not any(spent(api).values())
    assert joint(api, preview=True).json()["releases"][0]["uses_credit"]


def test_too_many_shares_or_too_much_noise_are_refused(api, store):
    many = {"type": "choice", "text": "?", "randomized": False, "options": [*map(str, range(300))]}
    api.open(many | {"id": "a"}, many | {"id": "b"})
    store_reports(store, "campus", {(0, 0, 0): 1})
    assert_refused(joint(api, by=["a"]), 422, "the limit for one step is 20,000")
    assert joint(api).status_code == 201
    wide = [
        many | {"id": f"q{n}", "randomized": True, "options": many["options"][:30]}
        for n in range(99)
    ]
    api.open(*wide, SCHOOL, slug="faint", levels=[{"id": "a", "epsilon": 0.01}])
    store_reports(store, "faint", {(0, *[0] * 100): 1})
    assert_refused(joint(api, 0.0001, by=["school"]), 422, "share")


def test_nothing_is_published_from_a_draft_an_empty_survey_or_under_seal(api, store):
    api.draft(sealed=True)
    assert_refused(joint(api), 409, "somebody answers")
    api.post("/open")
    store_reports(store, "campus", {(0, 0): 30})
    for preview in (True, False):
        assert_refused(joint(api, preview=preview), 409, "sealed")
    api.open(slug="empty")
    assert_refused(joint(api), 409, "somebody answers")


def test_a_level_that_nobody_chose_pays_nothing_and_sets_no_noise(api, store, no_noise):
    api.open(COPIED | {"randomized": False})
    store_reports(store, "campus", {(2, 0): 5, (3, 1): 5})
    joint(api).raise_for_status()
    assert no_noise == [([2], pytest.approx(1 / math.log(9)))]
    charged = dict.fromkeys(("moderate", "light"), pytest.approx(math.log(9)))
    assert spent(api) == {"strongest": 0, "strong": 0} | charged


def test_a_preview_depends_on_nobodys_answers(api, store):
    previews = []
    for slug, report in (("one", (0, 0, 0)), ("other", (1, 2, 1))):
        api.open(COPIED, CAUGHT, SCHOOL, slug=slug)
        store_reports(store, slug, {(level, *report): 30 for level in range(3)})
        previews.append(joint(api, 0.5, preview=True, by=["school"]).json())
        assert joint(api, 0.5, by=["school"]).status_code == 201
    assert previews[0] == previews[1]


def test_a_seal_withholds_a_small_subgroup_and_enough_others_to_hide_it(api, store, no_noise):
    api.open(COPIED, SCHOOL | {"options": list("abc")}, sealed=True)
    store_reports(store, "campus", {(3, 0, 0): 5, (3, 0, 1): 60, (3, 1, 2): 300})
    api.post("/close")
    *_, split = joint(api, by=["school"]).json()["releases"]
    assert [own["responses"] for own in split["by"]] == [None, None, 300]
    assert [own["shares"][0]["estimate"] is None for own in split["by"]] == [True, True, False]


def test_hopeless_subgroups_leave_most_of_the_budget_to_everybody(api, store):
    api.open(*TWELVE, SCHOOL | {"options": [*map(str, range(40))]})
    store_reports(store, "campus", {(n, *[0] * 13): size for n, size in enumerate(SIZES)})
    alone, split = (joint(api, preview=True, by=by).json()["releases"] for by in ([], ["school"]))
    assert split[-1]["useless"]
    assert alone[0]["margin"] < split[0]["margin"] < 1.4 * alone[0]["margin"]


def test_with_a_delta_it_is_no_noisier_than_gaussian_releases_one_by_one(api, store):
    api.open(*TWELVE, delta=1e-6)
    store_reports(store, "campus", {(n, *[0] * 12): size for n, size in enumerate(SIZES)})
    single = {"question": "q0", "mechanism": "gaussian", "share": 1 / 12, "grouping": "minimum"}
    (first, *_) = joint(api, preview=True).json()["releases"]
    assert not first["uses_credit"]
    margin = api.post("/releases/preview", single).json()["margin"]
    assert first["margin"] == pytest.approx(margin, rel=0.01)
