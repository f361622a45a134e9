"""Seeded simulations of comparisons, in which the choice of level may depend on the answer."""

import pytest

from benchmarks.intervals import comparisons
from benchmarks.intervals.people import Case
from tests.support.coverage import assert_covers

pytestmark = pytest.mark.slow
PRIVATE = "holders more private"


@pytest.mark.parametrize(
    "case",
    [
        Case(500, 0.2, "all strong", how=(0.35, 1)),
        Case(500, 0.2, PRIVATE, how=(0.35, 1)),
        Case(100, 0.05, "holders less private", 3, how=(0.5, 9)),
        Case(2000, 0.25, PRIVATE, 3, asked=0.6, how=(0.4, 1)),
    ],
    ids=str,
)
def test_intervals_for_differences_cover(case):
    assert_covers(comparisons.differences, case, 1000, most=0.975)


@pytest.mark.parametrize(
    "case",
    [Case(1000, 0.1, PRIVATE, how=0.5), Case(1000, 0.3, "holders less private", 2, 0.9, 0.5)],
    ids=str,
)
def test_intervals_for_coefficients_cover(case):
    counts = assert_covers(comparisons.regression, case, 700, most=0.975)
    assert all(count.shown > 0.95 * count.made for count in counts.values())


def test_intervals_for_joint_shares_and_correlations_cover():
    assert_covers(comparisons.association, Case(1000, 0.4, PRIVATE, how=0.3), 700, most=0.975)


@pytest.mark.parametrize(
    ("trial", "case"),
    [
        (comparisons.differences, Case(500, 0.02, "few strongest", 2, 0.1, (0.5, 10))),
        (comparisons.association, Case(300, 0.03, "all lightest", how=0.8)),
        (comparisons.regression, Case(100, 0.03, "plain", how=0.5)),
        (comparisons.means, Case(30, 10, how="2% say 10")),
        (comparisons.means, Case(30, 10, how="1% at the top")),
    ],
    ids=lambda own: getattr(own, "__name__", str(own)),
)
def test_they_cover_for_rare_traits_and_few_people_given_that_they_are_shown(trial, case):
    assert_covers(trial, case, 300)


@pytest.mark.parametrize("asked", [1, 0.8])
def test_like_groups_are_rarely_called_different_even_if_more_are_asked_in_some(asked):
    case = Case(300, 0.25, PRIVATE, asked=asked)
    (count,) = assert_covers(comparisons.like_subgroups, case, 500).values()
    assert 0.95 <= count.rate < 1


def test_independent_answers_are_rarely_called_associated():
    counts = assert_covers(comparisons.association, Case(1000, 0.3, PRIVATE, how=0), 700)
    assert 0.93 < counts["Independent answers are not said to be linked"].rate < 0.97
