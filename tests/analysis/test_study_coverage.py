"""Seeded simulations of weights, waves and experiments, in which levels depend on the answer."""

import pytest

from benchmarks.intervals import waves, weights
from benchmarks.intervals.campus import Study
from benchmarks.intervals.people import Case
from benchmarks.intervals.weights import PRIVATE
from tests.support.coverage import assert_covers

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("trial", "study"),
    [
        (weights.whole, Study("heavy", 2)),
        (weights.subgroups, Study("mild", by="gender")),
        (waves.changes, Study("mild")),
        (waves.pooled, Study(again=1)),
        (waves.arms, Study(by="arm", effect=1)),
        (waves.versions, Study(effect=-1)),
    ],
    ids=lambda own: getattr(own, "__name__", str(own)),
)
def test_intervals_cover(trial, study):
    assert_covers(trial, Case(1000, 0.2, PRIVATE, how=study), 300, most=0.975)


@pytest.mark.parametrize(
    ("trial", "case"),
    [
        (weights.whole, Case(5000, 0.3, "plain", how=Study("heavy", 2, trim=1.5))),
        (weights.whole, Case(5000, 0, "plain", how=Study("heavy", 2, 1.5, number="bell"))),
        (weights.subgroups, Case(5000, 0.3, "plain", how=Study("heavy", 2, 1.5, by="team"))),
        (waves.pooled, Case(2000, 0.3, "plain", how=Study("heavy", 2, trim=1.5))),
    ],
    ids=["share", "mean", "subgroup", "pool"],
)
def test_intervals_allow_for_the_bias_of_trimming(trial, case):
    assert_covers(trial, case, 60)
