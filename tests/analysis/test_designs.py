import math

import numpy as np
import pytest
from scipy import stats

import dpsurvey


@pytest.mark.parametrize(
    ("name", "parameters", "a", "b", "odds"),
    [
        ("warner", {"p": 0.7}, 0.7, 0.3, 7 / 3),
        ("warner", {"p": 0.2}, 0.2, 0.8, 4),
        ("two-coin", {"p": 0.5}, 0.75, 0.25, 3),
        ("two-coin", {"p": 0.8}, 0.96, 0.16, 21),
        ("two-coin", {"p": 0.8, "second_coin": 0.5}, 0.9, 0.1, 9),
        ("two-coin", {"p": 0.3, "second_coin": 1}, 1, 0.7, None),
        ("forced-response", {"forced_yes": 1 / 6, "forced_no": 1 / 12}, 11 / 12, 1 / 6, 10),
        ("forced-response", {"forced_yes": 0.3, "forced_no": 0}, 1, 0.3, None),
        ("unrelated-question", {"p": 0.5, "prevalence": 1 / 12}, 13 / 24, 1 / 24, 13),
        ("crosswise", {"p": 0.25}, 0.25, 0.75, 3),
        ("triangular", {"p": 0.25}, 1, 0.25, None),
        ("direct", {}, 1, 0, None),
        (None, {"epsilon": math.log(9)}, 0.9, 0.1, 9),
        (None, {"p_yes_if_yes": 0.6, "p_yes_if_no": 0}, 0.6, 0, None),
    ],
)
def test_each_design_has_its_true_epsilon_and_recovers_the_share(name, parameters, a, b, odds):
    design = dpsurvey.design(name, **parameters)
    assert (design.a, design.b) == pytest.approx((a, b))
    assert design.epsilon == (odds and pytest.approx(math.log(odds)))
    yes = round(120_000 * (0.3 * a + 0.7 * b))
    found = dpsurvey.estimate([1, 0], design, counts=[yes, 120_000 - yes])
    assert (found.shares[1].estimate, found.pooled[1].estimate) == pytest.approx((0.3, 0.3))


def test_rows_with_their_own_design_are_debiased_one_by_one():
    rng = np.random.default_rng(0)
    a, b = np.array([[0.9, 0.2], [0.25, 0.75], [1, 0]])[rng.integers(3, size=500)].T
    reports = rng.random(500) < b + (a - b) * 0.4
    z = (reports - b) / (a - b)
    found = dpsurvey.estimate(reports, dpsurvey.design(p_yes_if_yes=a, p_yes_if_no=b)).shares[1]
    assert (found.estimate, found.se) == pytest.approx((z.mean(), stats.sem(z)))
    assert dpsurvey.design(epsilon=[1, 3, 2]).epsilon == pytest.approx(3)


@pytest.mark.parametrize(("yes", "end"), [(0, 0), (30, 0), (50, 0), (150, 1), (170, 1), (200, 1)])
def test_share_at_or_past_an_end_gives_the_end_and_a_real_interval(yes, end):
    found = dpsurvey.estimate([1, 0], dpsurvey.design("warner", p=0.75), counts=[yes, 200 - yes])
    for share in (found.shares[1], found.pooled[1]):
        assert share.estimate == pytest.approx(end, abs=1e-12)
        assert 0 <= share.low <= share.estimate <= share.high <= 1
        assert share.high - share.low > 0.005
        assert 0 < share.se < 0.1


@pytest.mark.parametrize("truth", [0, 0.02, 0.98, 1])
def test_interval_near_an_end_covers_by_exact_binomial_sums(truth):
    design, covered = dpsurvey.design("warner", p=0.75), 0
    for yes in range(201):
        share = dpsurvey.estimate([1, 0], design, counts=[yes, 200 - yes]).shares[1]
        covered += stats.binom.pmf(yes, 200, 0.25 + truth / 2) * (share.low <= truth <= share.high)
    assert covered > 0.94


@pytest.mark.parametrize(
    ("name", "parameters", "words"),
    [
        ("warner", {"p": 0.5}, "say nothing"),
        ("warner", {"p": 1.5}, "from 0 to 1"),
        ("warner", {"p": math.nan}, "must be a number"),
        ("warner", {}, "p: is needed"),
        ("warner", {"p": 0.7, "epsilon": 1}, "epsilon: does not go"),
        ("warner", {"p": 0.7, "outcomes": 3}, "two outcomes"),
        ("werner", {"p": 0.7}, "one of warner"),
        ("forced-response", {"forced_yes": 0.7, "forced_no": 0.6}, "over 1"),
        (None, {"epsilon": 0}, "from 0.01 to 10"),
        (None, {"p": 0.7}, "name of a design"),
        (None, {}, "say how"),
    ],
)
def test_impossible_design_is_refused(name, parameters, words):
    with pytest.raises(dpsurvey.InvalidInput, match=words):
        dpsurvey.design(name, **parameters)
