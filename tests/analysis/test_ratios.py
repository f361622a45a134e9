import numpy as np
import pytest

from benchmarks.interval_coverage import EPSILONS, HOLDERS_MIX, MIX
from dpsurvey.analysis.ratios import estimate_answered
from dpsurvey.analysis.released import NoisyGroup, ReleasedShares
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Design, Tally

DESIGN = Design.of_epsilons(EPSILONS, 3)


def on_the_dashboard(counts, rng):
    return estimate_answered(Tally(counts, DESIGN), 2)


def in_a_release(counts, rng):
    sums = DESIGN.weight @ counts + rng.laplace(0, 25, 3)
    group = NoisyGroup([0, 1, 2, 3], sums, 2 * 25**2)
    return ReleasedShares([group], counts.sum(axis=1), DESIGN).answered(2)


@pytest.mark.parametrize("estimator", [on_the_dashboard, in_a_release])
@pytest.mark.parametrize(
    ("people", "answering", "share"),
    [(100, 0.9, 0.2), (600, 0.3, 0.5), (5000, 0.2, 0.02), (5000, 0.6, 0.7)],
)
@pytest.mark.slow
def test_interval_among_those_who_answered_covers(estimator, people, answering, share):
    rng = np.random.default_rng(0)
    truth = np.column_stack(
        [
            answering * share * HOLDERS_MIX["more private"],
            answering * (1 - share) * MIX,
            (1 - answering) * MIX,
        ]
    )
    chances = DESIGN.floor * truth.sum(axis=1, keepdims=True) + DESIGN.slope[:, None] * truth
    samples = rng.multinomial(people, chances.ravel(), 800).reshape(-1, 4, 3).astype(float)
    found = [shares[0] for counts in samples if (shares := estimator(counts, rng))]
    assert all(0 <= e.low <= e.estimate <= e.high <= 1 and e.low < e.high for e in found)
    # An interval that is withheld makes no claim, so only the wrong ones count against it.
    assert found
    assert sum(not e.low <= share <= e.high for e in found) <= 0.07 * len(samples)


def test_for_a_plain_question_it_is_the_share_among_those_who_answered():
    among = estimate_answered(Tally.of_epsilons([[100, 300, 600]], [None]), 2)[0]
    direct = estimate_shares(Tally.of_epsilons([[100, 300]], [None]))[0]
    assert (among.estimate, among.low, among.high) == pytest.approx(
        (0.25, direct.low, direct.high), abs=1e-3
    )
