"""The forecast among those asked, against simulated surveys."""

import numpy as np
import pytest

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.tally import Design, Tally
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import follow_ups
from tests.support.api import COPIED, SCHOOL, definition
from tests.support.combined import when

TOLD = COPIED | {"id": "told", "show_if": when("copied")}


def planned(*questions, **plan):
    levels = [{"id": "only", "epsilon": float(np.log(6))}]
    return Survey.parse(definition(*questions, levels=levels, plan=plan))


def simulated(people, asked, share):
    """Intervals for yes among those asked, when an answer is kept 6 times in 8."""
    truth = np.array([asked * share, asked * (1 - share), 1 - asked])
    reports = np.random.default_rng(1).multinomial(people, 1 / 8 + 5 / 8 * truth, 300)
    design = Design.of_epsilons([np.log(6)], 3)
    tallies = (Tally(design=design, counts=own[None].astype(float)) for own in reports)
    return [NoisyHolders.of_tally(tally).shares(2)[0] for tally in tallies]


@pytest.mark.slow
@pytest.mark.parametrize(("people", "asked"), [(900, 0.25), (3000, 0.1), (500, 0.6)])
def test_the_margin_among_those_asked_is_what_surveys_get(people, asked):
    survey = planned(COPIED, TOLD, people=people, subgroup=asked)
    found = follow_ups.forecasts(survey, survey.plan)["told"]
    widths = [(own.high - own.low) / 2 for own in simulated(people, asked, 0.5)]
    assert found.dashboard == pytest.approx(np.median(widths), rel=0.1)


@pytest.mark.slow
def test_the_power_among_those_asked_is_not_that_of_everybody():
    survey = planned(COPIED, TOLD, people=2000, alpha=0.025)
    found = follow_ups.forecasts(survey, survey.plan)["told"]
    above_zero = [own.low > 0 for own in simulated(2000, 0.25, 0.1)]
    assert found.power == pytest.approx(np.mean(above_zero), abs=0.12)


def test_the_share_asked_follows_the_skip_logic():
    rules = {
        "no": when("copied", "no"),
        "arts": when("school", "arts"),
        "nested": when("told"),
        "either": {"any": [when("copied"), when("school", "arts")]},
    }
    later = (COPIED | {"id": name, "show_if": rule} for name, rule in rules.items())
    survey = planned(COPIED, SCHOOL, TOLD, *later, people=900, rarest=0.1)
    arts = 1 / len(SCHOOL["options"])
    expected = {"told": 0.1, "no": 0.9, "arts": arts, "nested": 0.01, "either": 0.1 + arts}
    found = follow_ups.forecasts(survey, survey.plan)
    assert {name: own.asked for name, own in found.items()} == pytest.approx(expected)
    assert found["nested"].dashboard == 1
