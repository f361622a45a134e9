import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from benchmarks.intervals import estimates
from benchmarks.intervals.people import NUMBERS, Case, grid
from dpsurvey.analysis.pooled import estimate_pooled
from dpsurvey.analysis.shares import estimate_shares, into_range
from dpsurvey.analysis.tally import Design, Tally
from tests.support.coverage import assert_covers

RUNS = 1000


CHOICES = ("alike", "holders more private", "holders less private")
CASES = grid((50, 300, 2000, 20000), (0, 0.02, 0.1, 0.2, 0.5, 0.8, 0.98, 1), CHOICES, (2, 3, 7))


# A stride of 5 shares no factor with the sides of the grid, so it meets every value of each.
@pytest.mark.parametrize("case", CASES[::5], ids=str)
@pytest.mark.slow
def test_headline_interval_covers(case):
    error = estimate_shares(Tally(case.people * case.chances, case.design))[0].se
    # Near an end of the range an interval can miss on one side only, and so covers more often.
    inside = min(case.share, 1 - case.share) > max(0.1, 3 * error)

    def headline(case, rng):
        return (own for own in estimates.shares(case, rng) if own[0] == "Share of everybody")

    assert_covers(headline, case, RUNS, most=0.975 if inside else 1)


@pytest.mark.parametrize("estimator", [estimate_shares, estimate_pooled])
@pytest.mark.parametrize("epsilon", [None, math.log(19)])
@pytest.mark.parametrize("people", [1, 2, 3, 5, 10, 12, 17, 20, 31, 37, 100])
@pytest.mark.slow
def test_exact_coverage_is_93_in_100_at_every_share_however_few_answer(estimator, epsilon, people):
    yes, design = np.arange(people + 1), Design.of_epsilons([epsilon], 2)
    found = [estimator(Tally(np.array([[n, people - n]], float), design))[0] for n in yes]
    low, high = np.array([(own.low, own.high) for own in found]).T
    truth = np.linspace(0, 1, 2001)[:, None]
    chances = stats.binom.pmf(yes, people, design.floor[0, 0] + design.slope[0] * truth)
    assert (chances * ((low <= truth) & (truth <= high))).sum(axis=1).min() >= 0.93


@pytest.mark.parametrize("people", [5, 100])
@pytest.mark.parametrize("number", NUMBERS)
def test_a_plain_mean_covers_however_skewed_the_number(people, number):
    assert_covers(estimates.plain_mean, Case(people, 0, how=number), 500)


@pytest.mark.parametrize(
    ("epsilons", "sizes", "outcomes", "share"),
    [
        ([0.1, 3], [10, 490], 10, 0.3),
        ([0.5, 5], [25, 475], 20, 0.2),
        ([0.1, 3], [5, 495], 5, 0.3),
        ([math.log(2), math.log(19)], [30, 270], 30, 0.5),
    ],
)
@pytest.mark.slow
def test_interval_covers_when_a_few_pick_a_much_noisier_level(epsilons, sizes, outcomes, share):
    rng, design = np.random.default_rng(0), Design.of_epsilons(epsilons, outcomes)
    truth = np.r_[share, [(1 - share) / (outcomes - 1)] * (outcomes - 1)]
    chances = design.floor + np.outer(design.slope, truth)
    samples = rng.multinomial(sizes, chances, (RUNS, 2)).astype(float)
    found = [estimate_shares(Tally(counts, design))[0] for counts in samples]
    assert np.mean([e.low <= share <= e.high for e in found]) >= 0.93


def test_coverage_check_catches_the_pooled_estimate_when_the_level_depends_on_the_answer():
    with pytest.raises(AssertionError, match="Pooled"):
        assert_covers(estimates.pooled, Case(2000, 0.2, "holders more private"), 100)


def test_headline_weights_each_level_by_its_size():
    # (40/100 - 1/4) / (1/2) = 0.3 and (54/300 - 1/10) / (8/10) = 0.1.
    tally = Tally.of_epsilons([[40, 60], [54, 246]], [math.log(3), math.log(9)])
    assert estimate_shares(tally)[0].estimate == pytest.approx(0.25 * 0.3 + 0.75 * 0.1)


def test_levels_are_not_clipped_before_they_are_added():
    tally = Tally.of_epsilons([[20, 80], [34, 66]], [math.log(3), math.log(9)])
    assert estimate_shares(tally)[0].estimate == pytest.approx((-0.1 + 0.3) / 2)


def test_plain_question_gets_the_textbook_agresti_coull_interval():
    found = estimate_shares(Tally.of_epsilons([[10, 30]], [None]))[0]
    assert (found.low, found.high) == pytest.approx((0.1402, 0.4036), abs=1e-4)


def test_shares_out_of_range_go_to_the_nearest_that_add_up():
    assert into_range(np.array([-0.2, 0.5, 0.7])) == pytest.approx([0, 0.4, 0.6])


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.data(), st.integers(2, 6), st.lists(st.sampled_from([0.01, 1, 10, None]), min_size=1))
@pytest.mark.slow
def test_any_counts_give_finite_ordered_estimates(data, outcomes, epsilons):
    row = st.lists(st.sampled_from([0, 0, 1, 7, 10**6]), min_size=outcomes, max_size=outcomes)
    counts = np.array([data.draw(row) for _ in epsilons])
    counts[0, 0] += not counts.any()
    for estimator in (estimate_shares, estimate_pooled):
        found = estimator(Tally.of_epsilons(counts, epsilons))
        assert sum(e.estimate for e in found) == pytest.approx(1)
        for e in found:
            assert 0 <= e.low <= e.estimate <= e.high <= 1
            assert e.low < e.high
            assert 0 < e.se < math.inf
