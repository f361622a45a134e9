import numpy as np
import pytest
from scipy import optimize, special, stats

from benchmarks.intervals import estimates
from benchmarks.intervals.people import Case
from dpsurvey.analysis.pooled import estimate_pooled, levels_agree_p
from dpsurvey.analysis.shares import multiplier
from dpsurvey.analysis.tally import Tally
from tests.support.coverage import assert_covers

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
        chance = chances(np.r_[end, [(1 - end) / (len(shares) - 1)] * (len(shares) - 1)])[:, 0]
        slope = chances(np.eye(len(shares))[0]) @ np.r_[1, -1, [0] * (len(shares) - 2)]
        score = (end - shares[0]) ** 2 * (counts.sum(axis=1) @ (slope**2 / chance / (1 - chance)))
        # An end is where the later of the two statistics reaches its limit.
        if 0 < end < 1:
            limit = multiplier(counts.sum()) ** 2
            assert min(drop - 3.841459, score - limit) == pytest.approx(0, abs=2e-3)
        else:
            assert min(drop, score) < multiplier(counts.sum()) ** 2 + 1e-3


@pytest.mark.parametrize("counts", [[0, 100], [0, 0, 100], [0, 25, 75]])
def test_plain_share_of_zero_has_wilsons_interval(counts):
    first = estimate_pooled(Tally.of_epsilons([counts], [None]))[0]
    assert (first.estimate, first.low) == (0, 0)
    assert first.high == pytest.approx(3.841459 / 103.841459, abs=1e-6)
    assert first.se > 0


@pytest.mark.parametrize("case", [Case(100, 0.3, "slider"), Case(80, 0.3)], ids=str)
@pytest.mark.slow
def test_like_levels_are_said_to_disagree_about_5_times_in_100(case):
    (count,) = assert_covers(estimates.levels_agree, case, 1000).values()
    assert 0.935 < count.rate < 0.975


def test_levels_too_small_to_test_are_joined_or_not_tested():
    joined = levels_agree_p(Tally.of_epsilons([[5, 10], [7, 8], [30, 10]], [None] * 3))
    expected = stats.chi2_contingency([[12, 18], [30, 10]], False, "log-likelihood").pvalue
    assert joined == pytest.approx(expected)
    assert levels_agree_p(Tally.of_epsilons([[10, 0], [0, 10], [5, 5], [5, 5]], EPSILONS)) is None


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
