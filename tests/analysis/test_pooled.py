import math

import numpy as np
import pytest
from scipy import optimize, special, stats

from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.tally import Tally

ODDS = np.array([2, 3, 9, 19])
EPSILONS = list(np.log(ODDS))


def chances(shares):
    return (1 + np.outer(ODDS - 1, shares)) / (ODDS[:, None] + len(shares) - 1)


def optimise(counts, fixed=None):
    """Maximise the likelihood by SLSQP, with the first share held at `fixed` if that is given."""
    k, people = counts.shape[1], counts.sum()
    slopes = (ODDS - 1) / (ODDS + k - 1)
    start = np.full(k, 1 / k) if fixed is None else np.r_[fixed, [(1 - fixed) / (k - 1)] * (k - 1)]
    found = optimize.minimize(
        lambda x: -special.xlogy(counts, chances(x)).sum() / people,
        start,
        jac=lambda x: -slopes @ (counts / chances(x)) / people,
        bounds=[(0, 1) if fixed is None else (fixed, fixed)] + [(0, 1)] * (k - 1),
        constraints={"type": "eq", "fun": lambda x: x.sum() - 1},
        method="SLSQP",
        options={"ftol": 1e-16, "maxiter": 1000},
    )
    return found.x, -found.fun * people


def random_counts(seed):
    rng = np.random.default_rng(seed)
    shares = rng.dirichlet(np.full(rng.integers(2, 8), 0.4))
    size = rng.choice([2, 15, 200, 5000])
    return np.array([rng.multinomial(size, row) for row in chances(shares)])


@pytest.mark.parametrize("seed", range(40))
@pytest.mark.slow
def test_pooled_mle_and_profile_agree_with_a_general_optimiser(seed):
    counts = random_counts(seed)
    found = estimate_pooled(Tally.of_epsilons(counts, EPSILONS))
    shares, peak = optimise(counts)
    assert [e.estimate for e in found] == pytest.approx(shares, abs=1e-6)
    for end in (found[0].low, found[0].high):
        drop = 2 * (peak - optimise(counts, end)[1])
        if 0 < end < 1:
            assert drop == pytest.approx(3.841459, abs=1e-3)
        else:
            assert drop < 3.8415


@pytest.mark.parametrize("counts", [[0, 20], [0, 0, 20], [0, 5, 15]])
def test_plain_share_of_zero_has_the_binomial_profile_interval(counts):
    first = estimate_pooled(Tally.of_epsilons([counts], [None]))[0]
    assert (first.estimate, first.low) == (0, 0)
    assert first.high == pytest.approx(1 - math.exp(-3.841459 / 40), abs=1e-6)
    assert first.se > 0


def test_test_of_agreement_is_the_g_test_for_plain_questions():
    counts = [[30, 70, 5], [45, 50, 9]]
    expected = stats.chi2_contingency(counts, lambda_="log-likelihood").pvalue
    assert levels_agree_p(Tally.of_epsilons(counts, [None, None])) == pytest.approx(expected)


def test_test_of_agreement_allows_for_each_levels_bias():
    same = 4000 * chances([0.2, 0.8])
    assert levels_agree_p(Tally.of_epsilons(same, EPSILONS)) > 0.999
    same[0] = 4000 * chances([0.5, 0.5])[0]
    assert levels_agree_p(Tally.of_epsilons(same, EPSILONS)) < 1e-6
    assert levels_agree_p(Tally.of_epsilons([[3, 4], [0, 0]], [1, 2])) is None
