"""Shares among those who were asked and answered."""

import pytest

from benchmarks.intervals import estimates
from benchmarks.intervals.people import Case
from dpsurvey.analysis import holders
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Tally
from tests.support.coverage import assert_covers

RARELY_SHOWN = [
    Case(1000, 0, asked=0.04),
    Case(100, 0.02, asked=0.2),
    Case(100, 0.95, "those asked strongest", asked=0.3),
    Case(30, 0, "all lightest", asked=0.05),
]


@pytest.mark.parametrize("case", RARELY_SHOWN, ids=str)
@pytest.mark.slow
def test_an_interval_that_is_rarely_shown_holds_when_it_is(case):
    (count,) = assert_covers(estimates.answered, case, 300, patience=20).values()
    assert count.shown < count.made / 2


@pytest.mark.slow
def test_without_the_widening_it_would_not(monkeypatch):
    monkeypatch.setattr(holders, "_WIDEN_WITHIN", 0)
    with pytest.raises(AssertionError, match="those who answered"):
        assert_covers(estimates.answered, RARELY_SHOWN[0], 300, patience=20)


@pytest.mark.parametrize(
    ("people", "asked", "share"), [(2000, 0.6, 0.3), (5000, 0.2, 0.5), (5000, 0.6, 0.7)]
)
@pytest.mark.slow
def test_where_many_answered_it_is_no_wider_than_it_need_be(people, asked, share):
    case = Case(people, share, "holders more private", asked=asked)
    assert_covers(estimates.answered, case, 800, most=0.975)


@pytest.mark.parametrize("answers", [[100, 300], [1, 3], [0, 1]])
def test_for_a_plain_question_it_is_the_share_among_those_who_answered(answers):
    among = NoisyHolders.of_tally(Tally.of_epsilons([[*answers, 600]], [None])).shares(2)[0]
    direct = estimate_shares(Tally.of_epsilons([answers], [None]))[0]
    assert (among.estimate, among.low, among.high) == pytest.approx(
        (answers[0] / sum(answers), direct.low, direct.high)
    )


def test_there_is_none_if_nobody_answered():
    assert NoisyHolders.of_tally(Tally.of_epsilons([[0, 0, 600]], [None])).shares(2) is None
