import json
import math

import numpy as np
import pytest
from click.testing import CliRunner

from dpsurvey.analysis import planning
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Design
from dpsurvey.cli import main
from dpsurvey.model.plan import Plan
from dpsurvey.model.releases import ReleaseRequest
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import advice, forecasts
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.pricing import ReleaseInputs
from tests.support.api import COPIED, DRINKS, HOURS, ODDS, SCHOOL, USED, definition, store_reports

TWELVE = [COPIED | {"id": f"q{n}"} for n in range(12)]
MIX = np.array([0.25, 0.35, 0.25, 0.15])
FIVE = DRINKS | {"options": list("abcde"), "optional": False}


def simulate(rng, people, share, outcomes, plain=False):
    """Simulate counts of reports as level x outcome, from the textbook p and q."""
    truth = np.r_[share, [(1 - share) / (outcomes - 1)] * (outcomes - 1)]
    mix = np.array([1, 0, 0, 0]) if plain else MIX  # With nothing randomized there is no choice.
    return np.array(
        [
            rng.multinomial(n, truth if plain else (1 + (odds - 1) * truth) / (odds + outcomes - 1))
            for n, odds in zip(np.round(people * mix).astype(int), ODDS.values(), strict=True)
        ]
    )


def snapshot_of(survey, counts):
    return Snapshot(survey, {0: {cell: int(count) for cell, count in np.ndenumerate(counts)}})


@pytest.mark.parametrize("question", [COPIED, FIVE, SCHOOL], ids=lambda q: q["id"])
@pytest.mark.parametrize(("people", "share"), [(2000, 0.3), (8000, 0.5)])
@pytest.mark.slow
def test_planned_margins_are_within_5_percent_of_simulation(question, people, share):
    survey = Survey.parse(definition(question))
    (asked,), rng = survey.questions, np.random.default_rng(0)
    forecast = forecasts.forecast(survey, Plan(people=people, expected_share=share, rounds=5))
    (planned,) = forecast.questions

    def snapshots(size, runs):
        arguments = (size, share, asked.items[0].outcomes, not asked.randomized)
        return [snapshot_of(survey, simulate(rng, *arguments)) for _ in range(runs)]

    for size, margin in ((people, planned.dashboard), (people / 4, planned.subgroup)):
        found = [estimate_shares(s.tallies(asked)[0])[0] for s in snapshots(size, 2500)]
        errors = [abs(e.estimate - share) for e in found]
        assert margin == pytest.approx(1.96 * np.sqrt(np.mean(np.square(errors))), rel=0.05)
        assert margin == pytest.approx(np.mean([(e.high - e.low) / 2 for e in found]), rel=0.05)
    request = ReleaseRequest(question=asked.id, mechanism="laplace", share=0.2)
    samples = snapshots(people, 150)
    # Only the first of the five rounds has the credit for randomizing.
    later = ReleaseInputs(survey, request, samples[0].sizes, used_credits=frozenset({asked.id}))
    priced = mechanisms.price(later)
    released = [priced.draw(snapshot)["shares"][0] for snapshot in samples]
    widths = [(share.high - share.low) / 2 for share in released]
    assert planned.released == pytest.approx(np.median(widths), rel=0.05)


def test_power_matches_the_rr_package():
    # rr's power.rr.test (Blair, Imai and Zhou) for a = 5/6, b = 1/6.
    design = Design.of_epsilons([math.log(5)], 2)
    assert planning.power(design, np.array([200.0]), 0.2, 0, 0.01) == pytest.approx(
        0.986887, abs=1e-6
    )
    assert planning.people_for_power(design, np.array([1.0]), 0.2, 0, 0.01, 0.9868) == 200


def test_people_needed_for_a_plain_question_is_the_textbook_number():
    (found,) = forecasts.forecast(Survey.parse(definition(SCHOOL)), Plan(people=9)).questions
    assert found.people_for_margin == math.ceil(1.96**2 * 0.25 / 0.05**2 - 1.96**2)
    assert found.people_for_power == 16  # the least n with 1 - 0.9**n >= 0.8


@pytest.mark.parametrize(
    "questions", [TWELVE, [COPIED, FIVE, USED, HOURS, SCHOOL]], ids=["12", "5"]
)
@pytest.mark.slow
def test_proposed_budget_is_the_smallest_that_keeps_the_ratio(questions):
    survey = Survey.parse(definition(*questions))
    proposed = forecasts.propose_budgets(survey, Plan(people=900))
    assert len(set(proposed.values())) == 1

    def worst_ratio(factor):
        trial = forecasts.with_budgets(survey, {level: factor * b for level, b in proposed.items()})
        return max(
            found.released / found.dashboard
            for share in (0.1, 0.5, 0.9)
            for found in forecasts.forecast(trial, Plan(people=900, expected_share=share)).questions
        )

    assert worst_ratio(1) <= 1.25 < worst_ratio(0.98)


@pytest.mark.slow
def test_twelve_questions_and_900_people_publish_within_8_points(api, store, organiser):
    api.draft(*TWELVE)
    organiser.visit("/admin/s/campus/plan").press("Show the margins", {"people": "900"})
    organiser.press("Use the proposed budget")
    api.post("/open")
    rng = np.random.default_rng(0)
    people = [
        (level, *(rng.random(12) > (1 + (odds - 1) * 0.1) / (odds + 1)).astype(int).tolist())
        for level, odds in enumerate(ODDS.values())
        for _ in range(round(900 * MIX[level]))
    ]
    store_reports(store, "campus", {person: people.count(person) for person in people})
    api.post("/releases/joint", {"share": 1}).raise_for_status()
    shares = [release["shares"][0] for release in api.results()["releases"]]
    assert len(shares) == 12
    # The width moves a little with the noisy share, and the noise cannot be seeded.
    assert np.mean([(share["high"] - share["low"]) / 2 for share in shares]) <= 0.08
    planned = api.post("/plan", {"people": 900, "expected_share": 0.1}).json()["forecast"]["joint"]
    assert max(question["released"] for question in planned["questions"]) <= 0.08


def kinds(*questions, **settings):
    survey = Survey.parse(definition(*questions, **settings))
    return {concern.kind: concern for concern in advice.review(survey).concerns}


def test_sound_survey_raises_no_concern():
    assert kinds(COPIED, plan={"people": 2000}) == {}


@pytest.mark.slow
def test_each_concern_comes_with_its_remedy():
    assert "plan" in kinds()
    remedy = kinds(FIVE, plan={"people": 150})["margin"].remedy
    assert all(way in remedy for way in ("one fixed level", "fewer options", "plain question"))
    assert "wider" in kinds(COPIED | {"optional": True})["optional"].finding
    assert "ε = 35.3" in kinds(*TWELVE)["total"].finding
    assert "proposes" in kinds(*TWELVE, plan={"people": 900})["budget"].remedy
    plain = [SCHOOL | {"id": f"p{n}", "options": list("abcde")} for n in range(3)]
    assert "125 combinations" in kinds(*plain, plan={"people": 900})["singling_out"].finding
    assert "singling_out" not in kinds(*plain, plan={"people": 90_000})
    assert "delta" in kinds(delta=0.01)


def test_plan_command(tmp_path):
    def run(*arguments):
        return CliRunner().invoke(main, ["plan", *arguments])

    found = json.loads(run("--people", "150", "--expected-share", "0.1", "--json").stdout)
    assert found["forecast"]["questions"][0]["dashboard"] == pytest.approx(0.15, abs=0.005)
    file = tmp_path / "survey.json"
    file.write_text(json.dumps(definition(COPIED, DRINKS)))
    assert "Proposed budget" in run(str(file), "--people", "900", "--publish", "copied").stdout
    for arguments, cause in [([], "--people"), (["--people", "9", "--margin", "nan"], "margin")]:
        result = run(*arguments)
        assert result.exit_code != 0
        assert cause in result.stderr
