"""Seeded simulations of 1,000 people, in which the choice of level may depend on the answer."""

import pytest

from benchmarks import analysis_coverage as simulate
from benchmarks.analysis_coverage import COMMON, RARE, Case

CASES = [Case(1000, 2, "one level"), Case(1000, 2, "more private"), Case(1000, 3, "less private")]
each_case = pytest.mark.parametrize("case", CASES, ids=str)


def in_band(rates):
    return all(0.93 <= rate <= 0.975 for rate in rates)


@each_case
@pytest.mark.slow
def test_intervals_for_differences_cover(case):
    assert in_band(rates := simulate.difference_coverage(case, 1500)), rates


@pytest.mark.parametrize(("case", "truth"), [(CASES[1], RARE), (CASES[2], COMMON)], ids=str)
@pytest.mark.slow
def test_intervals_for_coefficients_cover(case, truth):
    held = simulate.regression_runs(case, 1000, truth)
    assert len(held) >= 990
    assert in_band(held.mean(axis=0)), held.mean(axis=0)


@pytest.mark.slow
def test_intervals_for_joint_shares_and_correlations_cover():
    assert in_band(rates := simulate.association_coverage(CASES[1], 1000)), rates


@pytest.mark.slow
def test_like_groups_are_rarely_called_different():
    assert 0 < simulate.breakdown_alarms(CASES[1], 600)[0] <= 0.05


@pytest.mark.slow
def test_independent_answers_are_rarely_called_associated():
    assert 0.03 < simulate.association_alarms(CASES[1], 1000)[0] < 0.07
