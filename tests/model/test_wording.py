import numpy as np
import pytest

from benchmarks.intervals import estimates
from benchmarks.intervals.people import Case
from dpsurvey.analysis.regression import Term
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Estimate
from dpsurvey.model import wording
from dpsurvey.model.estimates import Share
from dpsurvey.model.items import Bounds
from dpsurvey.web.charts.numbers import written
from tests.support.coverage import assert_covers


@pytest.mark.parametrize(
    ("numbers", "expected"),
    [
        ((0.3, 0.21, 0.39), "firm"),
        ((0.02, 0.012, 0.031), "firm"),
        ((0.3, 0.19, 0.41), "range"),
        ((0.09, 0.03, 0.15), "range"),
        ((0, 0, 0.06), "at_most"),
        ((0.08, 0.004, 0.16), "at_most"),
        ((0.63, 0.03, 1), "too_few"),
        ((0, 0, 0.55), "too_few"),
        ((None, None, None), "too_few"),
    ],
)
def test_a_share_is_worded_by_its_interval(numbers, expected):
    assert wording.of_share(*numbers) == expected


def test_a_share_that_was_stored_without_its_wording_has_it():
    stored = '{"value": "yes", "estimate": 0, "se": 0.03, "low": 0, "high": 0.06}'
    assert Share.model_validate_json(stored).model_dump(exclude_unset=True)["wording"] == "at_most"


def test_a_rare_trait_among_few_people_seldom_gets_a_firm_figure_that_is_far_off():
    case, rng = Case(164, 0.03), np.random.default_rng(0)
    found = [estimate_shares(case.tally(rng))[0] for _ in range(2000)]
    far_off = [own for own in found if abs(own.estimate - 0.03) > 0.1]
    firm = [own for own in far_off if wording.of_share(own.estimate, own.low, own.high) == "firm"]
    assert len(far_off) > 0.05 * len(found) > len(firm)


@pytest.mark.slow
def test_the_leading_answers_interval_holds_though_it_was_picked_for_leading():
    assert_covers(estimates.leading, Case(1000, 1 / 7, options=7), 1000)


def test_one_odds_ratio_in_twenty_is_not_called_clear_at_the_usual_level():
    def terms(count):
        return [Term("t", 0.6, 0.28, 0.05, 1.15, p) for p in (0.5, 0.036, *[0.4] * (count - 1))]

    assert wording.of_terms(terms(1))[1] == "range"
    assert set(wording.of_terms(terms(20))) == {"unclear"}


def test_a_mean_is_not_rounded_past_its_questions_bounds():
    found = written(Estimate(40, 15, 18, 80), Bounds(18, 80))
    assert (found.low, found.high) == ("18", "80")
