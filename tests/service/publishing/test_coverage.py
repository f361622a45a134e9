"""Released intervals hold the truth, given that they are shown."""

import pytest

from benchmarks.intervals import releases
from benchmarks.intervals.people import Case, grid
from dpsurvey.analysis import holders
from tests.support.coverage import assert_covers

pytestmark = pytest.mark.slow
PRIVATE = "holders more private"
LOST_IN_THE_NOISE = Case(40, 0, "plain", how=("laplace", 0.4))


@pytest.mark.parametrize(
    "case",
    grid([2000], [0.5], [PRIVATE], (2, 7), [1], (("laplace", 0.3), ("laplace, one group", 3))),
    ids=str,
)
def test_shares_of_everybody_cover_and_are_no_wider_than_they_need_be(seeded_noise, case):
    assert_covers(releases.everybody, case, 500, most=0.975)


@pytest.mark.parametrize(
    ("trial", "case"),
    [
        (releases.everybody, Case(50, 0.02, PRIVATE, 3, how=("laplace", 0.3))),
        (releases.everybody, Case(50, 0.98, "holders less private", how=("laplace", 3))),
        (releases.everybody, Case(300, 0, asked=0.2, how=("laplace", 3))),
        (releases.leading, Case(600, 1 / 30, "plain", 30, how=("laplace", 0.3))),
        (releases.subgroups, LOST_IN_THE_NOISE),
        (releases.subgroups, Case(17, 0, "plain", how=("laplace, sealed", 10))),
        (releases.subgroups, Case(3000, 0.3, PRIVATE, 5, 0.7, ("laplace", 0.3))),
        (releases.weighted, Case(3000, 0.4, PRIVATE, how=("laplace", 10, "far apart"))),
        (releases.weighted, Case(400, 0.4, "plain", how=("laplace, sealed", 10, "one is tiny"))),
        (releases.changes, Case(2000, 0.4, PRIVATE, how=("laplace", 1, 0.4))),
        (releases.mean, Case(1000, 0, how=("2% say 10", 0.7))),
        (releases.mean, Case(600, 0, how=("salaries", 0.05))),
        (releases.mean, Case(600, 0, how=("1% at the top", 10))),
        (releases.mean, Case(3000, 0, how=("long tail", 10))),
        (releases.mean, Case(600, 0, asked=0.02, how=("2% say 10", 0.7))),
    ],
    ids=lambda own: getattr(own, "__name__", str(own)),
)
def test_intervals_with_laplace_noise_cover(seeded_noise, trial, case):
    assert_covers(trial, case, 300, patience=20)


@pytest.mark.parametrize("way", ["gaussian", "joint"])
def test_subgroups_cover_with_real_noise(way):
    case = Case(1000, 0.3, PRIVATE, 3, 0.7, (way, 3))
    assert_covers(releases.subgroups, case, 400, alarm=1e-8)


def test_subgroups_that_a_seal_joins_cover_when_one_of_them_seldom_responds():
    case = Case(400, 0.4, "plain", how=("joint, sealed", 10, "holders seldom respond"))
    assert_covers(releases.weighted, case, 100, alarm=1e-8)


def test_without_the_widening_a_subgroup_lost_in_the_noise_would_not_cover(
    seeded_noise, monkeypatch
):
    monkeypatch.setattr(holders, "_WIDEN_WITHIN", 0)
    with pytest.raises(AssertionError, match="share of a subgroup"):
        assert_covers(releases.subgroups, LOST_IN_THE_NOISE, 300, patience=20)
