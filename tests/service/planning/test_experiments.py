"""The gap that the planner says an experiment can find, against simulated experiments."""

import json

import numpy as np
import pytest
from click.testing import CliRunner

from dpsurvey.analysis.breakdown import share_differences, with_holm
from dpsurvey.analysis.gaps import gap_between, p_of_gap
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.tally import Tally
from dpsurvey.cli import main
from dpsurvey.model.plan import Plan
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import experiments
from tests.support.api import COPIED, EPSILONS, EVERY_TYPE, definition
from tests.support.experiments import ARM, DIRECT, EXPERIMENT, VEILED

RUNS, MIX = 1000, np.array([0.25, 0.35, 0.25, 0.15])


def forecast(questions, settings=None, **plan):
    survey = Survey.parse(definition(*questions, **settings or {}))
    return experiments.forecasts(survey, Plan(**plan))


def reports(rng, people, held, is_plain):
    """Draw levels, true outcomes and reports as the design says, with nothing of the planner's."""
    epsilons, held = [None] * 4 if is_plain else list(EPSILONS.values()), np.array(held)
    rows = []
    for size, epsilon in zip(rng.multinomial(people, MIX), epsilons, strict=True):
        gain = 0 if is_plain else np.exp(epsilon) - 1
        rows.append(
            rng.multinomial(size, held if is_plain else (1 + gain * held) / (gain + len(held)))
        )
    return Tally.of_epsilons(rows, epsilons)


def found_between_versions(people, share, gap):
    rng, found = np.random.default_rng(1), 0
    for _ in range(RUNS):
        sizes = rng.multinomial(people, [0.5, 0.5])
        sides = zip(sizes, (share, share + gap), (True, False), strict=True)
        tallies = [reports(rng, n, [own, 1 - own, 0], is_plain) for n, own, is_plain in sides]
        direct, veiled = (NoisyHolders.of_tally(own).shares(2)[0] for own in tallies)
        found += p_of_gap(gap_between(direct, veiled)) < 0.05
    return found / RUNS


def found_between_arms(people, share, gap, arms, is_plain):
    rng, found = np.random.default_rng(2), 0
    for _ in range(RUNS):
        shares = [share, share + gap, *[share + gap / 2] * (arms - 2)]
        sizes = rng.multinomial(people, [1 / arms] * arms)
        sides = zip(sizes, shares, strict=True)
        tallies = [reports(rng, n, [own, 1 - own], is_plain) for n, own in sides]
        found += with_holm(share_differences(tallies, [0]))[0].distinct
    return found / RUNS


@pytest.mark.parametrize(("people", "share"), [(400, 0.1), (3000, 0.5)])
def test_the_smallest_gap_between_versions_is_found_four_times_in_five(people, share):
    (own,) = forecast([ARM, VEILED, DIRECT], people=people, expected_share=share)
    assert own.questions == ["direct", "indirect"]
    assert 0.76 < found_between_versions(people, share, own.smallest_gap) < 0.85


@pytest.mark.parametrize(("people", "arms", "is_plain"), [(600, 2, False), (900, 3, True)])
def test_the_smallest_gap_between_arms_is_found_four_times_in_five(people, arms, is_plain):
    questions = [ARM | {"options": [*"abc"[:arms]]}, COPIED | {"randomized": not is_plain}]
    (own,) = forecast(questions, people=people, expected_share=0.2)
    assert 0.76 < found_between_arms(people, 0.2, own.smallest_gap, arms, is_plain) < 0.85


def test_a_plain_question_needs_the_textbooks_number_of_people():
    """R's power.prop.test(p1 = 0.5, p2 = 0.6, power = 0.8) gives 387.3 in each arm."""
    (own,) = forecast([ARM, COPIED | {"randomized": False}], people=775)
    assert own.people_for_power == pytest.approx(2 * 387.3, rel=0.02)
    assert own.smallest_gap == pytest.approx(0.1, abs=0.002)
    assert own.power == pytest.approx(0.8, abs=0.01)


def test_arms_that_are_too_small_to_test_or_to_show_find_nothing():
    questions = [ARM, COPIED | {"randomized": False}]
    sealed = {"sealed": True, "smallest_group": 100}
    assert forecast(questions, people=18, expected_share=0)[0].smallest_gap is None
    assert forecast(questions, sealed, people=190)[0].smallest_gap is None
    assert forecast(questions, sealed, people=200)[0].smallest_gap < 0.25


def test_every_type_is_forecast_and_versions_are_paired_in_order():
    twins = [own | {"id": own["id"] + "2"} for own in (DIRECT, VEILED)]
    found = forecast([*EXPERIMENT, *twins, *EVERY_TYPE], people=20_000)
    assert [own.questions for own in found] == [
        ["direct", "indirect"],
        ["direct2", "indirect2"],
        *([own["id"]] for own in EVERY_TYPE),
    ]
    assert all(0 < own.smallest_gap < 0.5 for own in found)


def test_the_page_the_pack_the_command_and_the_api_give_one_figure(api, organiser, tmp_path):
    api.draft(*EXPERIMENT, plan={"people": 1200})
    (own,) = api.post("/plan", {"people": 1200}).json()["forecast"]["gaps"]
    points = f"{100 * own['smallest_gap']:.1f}"
    for page in ("plan", "ethics"):
        organiser.visit(f"/admin/s/campus/{page}")
        assert organiser.page.select_one("#gaps td").text == f"{points} points"
    (file := tmp_path / "survey.json").write_text(json.dumps(definition(*EXPERIMENT)))
    printed = CliRunner().invoke(main, ["plan", str(file), "--people", "1200"]).output
    assert f"direct against indirect {points}" in " ".join(printed.split())
