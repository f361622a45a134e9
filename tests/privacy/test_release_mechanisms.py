import math
from collections import Counter
from fractions import Fraction as F
from itertools import product

import numpy as np
import pytest

from dpsurvey.analysis.released_mean import released_mean
from dpsurvey.errors import InvalidInput
from dpsurvey.privacy.accounting import Budget, as_decimal
from dpsurvey.privacy.cells import GaussianCells, LaplaceCells
from dpsurvey.privacy.clipped_mean import ClippedMean, ClippedSum
from dpsurvey.privacy.partition import partition
from dpsurvey.privacy.sparse_vector import AboveThreshold, Hits, SparseVector
from dpsurvey.privacy.weighted_counts import UNIT, GaussianSums, LaplaceSums, Median, MostCommon

# At this epsilon or rho, the chance of any noise at all is negligible.
HUGE = F(10**14)


def test_gaussian_sums_cost_their_share_at_the_textbook_sigma():
    budget, share = Budget(F(1), 1e-6), F(1, 10)
    rho = budget.rho_allowance(share)
    assert budget.rho_cost(rho) == share
    for outcomes, squared in ((2, 9), (5, 18)):
        sums = GaussianSums((3 * UNIT, UNIT), outcomes, rho)
        assert sums.variance == pytest.approx(squared / (2 * rho))
        assert squared * UNIT**2 / (2 * F(sums.scale) ** 2) <= rho


def test_gaussian_sums_are_weighted():
    weights = (3 * UNIT, UNIT)
    assert GaussianSums(weights, 2, HUGE).release([[1, 2], [4, 8]]) == [7, 14]
    assert GaussianSums(weights, 3, HUGE).release([[1, 2, 0], [4, 8, 1]]) == [7, 14, 1]


@pytest.mark.parametrize("kind", [LaplaceCells, GaussianCells])
@pytest.mark.slow
def test_each_level_of_cells_gets_the_noise_that_it_states(kind):
    cells = kind((F(1, 10), HUGE))
    counts = np.stack([np.zeros((2000, 3), int), np.arange(6000).reshape(2000, 3)])
    empty, exact = np.array(cells.release(counts.tolist()))
    assert (exact == counts[1]).all()
    # The tolerance is over six standard errors.
    assert empty.var() == pytest.approx(cells.variances[0], rel=0.2)


def test_median_scores_best_at_the_median_of_those_who_answered():
    median = Median((UNIT,), (F(1),), options=4)
    for counts in product(range(4), repeat=4):
        if sum(counts) % 2:
            expected = np.median(np.repeat(range(4), counts))
            scores = median.statistic([[*counts, 9, 2]])
            assert [at for at in range(4) if scores[at] == max(scores)] == [expected]


def test_median_undoes_the_randomization():
    # Five outcomes at epsilon ln 2: p = 2/6, q = 1/6, w = 6. All 600 people chose the first.
    reports = [[200, 100, 100, 100, 100]]
    median = Median((6 * UNIT,), (HUGE,), options=4)
    assert median.statistic(reports) == [0, *[-600 * UNIT] * 3]
    assert median.release(reports) == 0


def test_lighter_level_pays_less_for_the_same_noise():
    weights, allowances = (4 * UNIT, UNIT), (F(1), F(1, 2))
    assert Median(weights, allowances, 3).epsilons == [1, F(1, 4)]
    above = AboveThreshold(weights, allowances, 2, 0, F(1, 5))
    assert above.epsilons == [1, F(1, 4)]
    assert (above.round.threshold_scale, above.round.query_scale) == (8 * UNIT, 16 * UNIT)


@pytest.mark.parametrize(
    ("yes", "most", "expected"),
    [
        ([1, 5, 1, 5, 1], 1, Hits((1,), 2, 1)),
        ([1, 5, 1, 5, 1], 2, Hits((1, 3), 4, 2)),
        ([1, 5, 1, 5, 1], 4, Hits((1, 3), 5, 3)),
        ([1, 5], 4, Hits((1,), 2, 1)),
        ([1, 1], 4, Hits((), 2, 1)),
    ],
)
def test_every_round_started_is_counted(yes, most, expected):
    above = AboveThreshold((UNIT,), (HUGE,), 2, 0, F(1, 5), most)
    assert above.release([[[count, 10 - count] for count in yes]]) == expected


def test_subgroup_queries_are_debiased():
    # At epsilon ln 3, 40 reports of yes in 100 stand for 30 people: 10 more than a fifth.
    above = AboveThreshold((2 * UNIT,), (F(1),), 2, 0, F(1, 5))
    assert above.statistic([[[40, 60]]])[0] / UNIT == pytest.approx(10, abs=1e-3)


def test_bar_at_the_margin_keeps_empty_subgroups_unnamed(seeded_noise):
    settings = ((UNIT,), (F(1),), 2, 0, F(1, 5), 2)
    counts = [[[0, 0]] * 9 + [[0, 500]]]
    plain = AboveThreshold(*settings)
    barred = AboveThreshold(*settings, bar=plain.margin(10))
    assert np.mean([bool(plain.release(counts).subgroups) for _ in range(500)]) > 0.5
    assert np.mean([bool(barred.release(counts).subgroups) for _ in range(500)]) < 0.05


def test_mean_is_exact_without_noise_even_beyond_64_bits():
    span = 2 * 10**11
    counts = [{0: 10**8, span: 10**8}, {span // 2: 5}]
    found = ClippedMean(span, HUGE).release(counts)
    assert (found.bound, found.answered) == (span, 2 * 10**8 + 5)
    assert released_mean([found], span).estimate == pytest.approx(1 / 2, rel=1e-12)


@pytest.mark.slow
def test_bound_follows_the_data_not_the_span(seeded_noise):
    mean, counts = ClippedMean(2 * 10**11, F(1)), [dict.fromkeys(range(1000), 2) | {10**11: 1}]
    bounds = Counter(mean.find_bound(counts) for _ in range(500))
    assert bounds[1024] > 0.9 * 500


def test_few_more_are_clipped_than_promised(seeded_noise):
    mean, numbers = ClippedMean(2**37, F(1)), np.floor(2 ** np.linspace(0, 37, 150))
    counts = [Counter(map(int, numbers))]
    clipped = [np.sum(numbers > mean.find_bound(counts)) for _ in range(200)]
    assert np.mean(np.array(clipped) > mean.most_clipped) <= 0.05


@pytest.mark.parametrize("chance", [0.02, 0.5, 0.98])
@pytest.mark.parametrize("epsilon", [F(1, 20), F(5)])
@pytest.mark.parametrize("people", [None, [400, 400]])
@pytest.mark.slow
def test_mean_interval_covers_with_several_groups(seeded_noise, chance, epsilon, people):
    rng, covered = np.random.default_rng(1), []
    for _ in range(500):
        groups = [
            ClippedMean(100, share * epsilon, searches=False).release([{100: high, 0: 400 - high}])
            for share, high in zip((1, 3), rng.binomial(400, chance, 2), strict=True)
        ]
        if found := released_mean(groups, 100, people):
            covered.append(found.low <= chance <= found.high)
    assert len(covered) > 450
    assert np.mean(covered) >= 0.93


def test_that_nobody_answered_is_no_error_and_gives_no_mean():
    assert released_mean([ClippedMean(100, HUGE).release([{}, {}])], 100) is None
    assert (
        released_mean([ClippedSum(10, total=20, answered=3, scale=40, most_clipped=0)], 10) is None
    )


@pytest.mark.parametrize("bad", [0, -1, math.nan, math.inf, "1", F(1, 10**400)])
@pytest.mark.parametrize(
    "build",
    [
        lambda e: LaplaceSums((UNIT,), 2, e),
        lambda e: GaussianSums((UNIT,), 2, e),
        lambda e: MostCommon((UNIT,), (e,)),
        lambda e: Median((UNIT,), (e,), 3),
        lambda e: LaplaceCells((F(1), e)),
        lambda e: GaussianCells((e,)),
        lambda e: SparseVector(1, e),
        lambda e: AboveThreshold((UNIT,), (e,), 2, 0, F(0)),
        lambda e: ClippedMean(10, e),
    ],
)
def test_bad_epsilon_is_refused_before_any_release(build, bad):
    with pytest.raises(InvalidInput, match=r"epsilon|rho"):
        build(bad)


@pytest.mark.parametrize(
    ("attempt", "word"),
    [
        (lambda: Budget(F(1), 1.0), "delta"),
        (lambda: Budget(math.nan), "epsilon"),
        (lambda: Budget(F(1)).rho_allowance(F(1)), "delta"),
        (lambda: as_decimal(math.nan), "finite"),
        (lambda: partition([math.nan], [5]), "epsilon"),
        (lambda: partition([1], [5], max_groups=0), "max_groups"),
        (lambda: GaussianSums((), 2, F(1)), "weights"),
        (lambda: GaussianSums((UNIT,), 2, F(1)).release([[0, 0]]), "no rows"),
        (lambda: GaussianSums((UNIT,), 2, F(1)).release([[1, 2, 3]]), "each outcome"),
        (lambda: LaplaceCells((F(1),)).release([[]]), "no rows"),
        (lambda: LaplaceCells((F(1),)).release([]), "levels"),
        (lambda: Median((UNIT,), (F(1),), 3).release([[1, 2]]), "each option"),
        (lambda: AboveThreshold((UNIT,), (F(1),), 2, 0, math.nan), "threshold"),
        (lambda: AboveThreshold((UNIT,), (F(1),), 2, 0, F(3, 2)), "threshold"),
        (lambda: AboveThreshold((UNIT,), (F(1),), 2, 2, F(0)), "value"),
        (lambda: AboveThreshold((UNIT,), (F(1),), 2, 0, F(0), 0), "max_hits"),
        (lambda: ClippedMean(0, F(1)), "span"),
        (lambda: ClippedMean(5, F(1)).release([]), "no rows"),
    ],
)
def test_other_bad_parameters_are_named(attempt, word):
    with pytest.raises(InvalidInput, match=word):
        attempt()
