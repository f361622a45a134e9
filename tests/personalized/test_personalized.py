import doctest
import math
from fractions import Fraction
from itertools import combinations, pairwise, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import softmax
from scipy.stats import binom

from dpsurvey import personalized as pdp
from dpsurvey.errors import InvalidInput
from dpsurvey.personalized import partitioning
from dpsurvey.personalized.capped import best_cap
from dpsurvey.personalized.exponential import count_scores, median_scores
from dpsurvey.privacy import noise
from tests.support.needs import ROOT

seeded = settings(derandomize=True, max_examples=100, deadline=None)
epsilon_lists = st.lists(st.integers(1, 40).map(lambda n: n / 10), min_size=1, max_size=30)


def test_examples_in_the_manual_run():
    page = ROOT / "docs" / "python.md"
    result = doctest.testfile(str(page), module_relative=False)
    assert result.attempted > 10
    assert result.failed == 0


@seeded
@given(epsilon_lists, st.sampled_from(["privacy_aware", "utility"]), st.integers(1, 8))
def test_no_row_spends_more_than_its_epsilon_over_many_rounds(epsilons, split, min_group):
    plan = pdp.partition(epsilons, split, min_group=min_group, rounds=10**9)
    paid = [Fraction(0)] * len(epsilons)

    def record(rows, epsilon, size):
        assert size == len(rows)
        for row in rows:
            paid[row] += Fraction(epsilon)
        return 0

    plan.run(range(len(epsilons)), record)
    assert all(0 < cost <= Fraction(own) for cost, own in zip(paid, epsilons, strict=True))
    assert plan.spent == pytest.approx([float(cost) for cost in paid])


def test_later_rounds_spend_what_is_left_and_then_end():
    plan = pdp.partition([0.25] * 60 + [0.5] * 60 + [1] * 60, max_groups=1, rounds=99)
    assert [(g.round, g.size, g.epsilon) for g in plan.groups] == [
        (1, 180, 0.25),
        (2, 120, 0.25),
        (3, 60, 0.5),
    ]
    assert len(pdp.partition([0.3] * 60 + [0.1 + 0.2] * 60, max_groups=1, rounds=9).groups) == 1


@seeded
@given(epsilon_lists.map(lambda e: sorted(e[:9])), st.integers(1, 4), st.integers(1, 4))
def test_utility_split_equals_brute_force(epsilons, min_group, max_groups):
    n = len(epsilons)
    edges = [at for at in range(1, n) if epsilons[at] > epsilons[at - 1]]
    splits = [list(pairwise([0, *c, n])) for k in range(max_groups) for c in combinations(edges, k)]
    best = max(
        sum((end - start) * epsilons[start] for start, end in split)
        for split in splits
        if len(split) == 1 or all(end - start >= min_group for start, end in split)
    )
    plan = pdp.partition(epsilons[::-1], "utility", min_group=min_group, max_groups=max_groups)
    assert sum(g.size * g.epsilon for g in plan.groups) == pytest.approx(best)


def test_very_many_distinct_epsilons_are_still_respected(monkeypatch):
    monkeypatch.setattr(partitioning, "MAX_DISTINCT", 30)
    epsilons = np.random.default_rng(0).uniform(0.01, 1, 1000)
    plan = pdp.partition(epsilons)
    assert sorted(np.concatenate([g.rows for g in plan.groups])) == list(range(1000))
    assert all(g.epsilon == epsilons[g.rows].min() for g in plan.groups)


def test_results_combine_by_size_times_epsilon_unless_told_otherwise():
    epsilons, rows = [1] * 50 + [2] * 100, [0] * 50 + [1] * 100

    def mean(rows, epsilon, size):
        return rows.mean()

    assert pdp.partition(epsilons).run(rows, mean) == pytest.approx(200 / 250)
    by_size = pdp.partition(epsilons, weight=lambda size, epsilon: size)
    assert by_size.run(rows, mean) == pytest.approx(100 / 150)


def test_minimum_and_threshold_run_on_the_right_rows():
    def describe(rows, epsilon, size):
        return rows.sum(), epsilon, size

    assert pdp.minimum([0.5, 0.1, 1]).run([1, 2, 4], describe).tolist() == [7, 0.1, 3]
    assert pdp.threshold([0.5, 0.1, 1], 0.5).run([1, 2, 4], describe).tolist() == [5, 0.5, 2]


def test_sample_keeps_rows_at_the_stated_chance():
    chance, n = math.expm1(0.3) / math.expm1(1), 100_000
    plan = pdp.sample([0.3] * n + [1, 5], 1)
    kept, sure, size = plan.run(
        [0] * n + [1, 1], lambda rows, epsilon, size: (len(rows) - 2, rows.sum(), size)
    )
    low, high = binom.interval(1 - 1e-8, n, chance)
    assert low <= kept <= high
    assert (sure, size) == (2, pytest.approx(n * chance + 2))


@pytest.mark.parametrize(("epsilon", "t"), [(0.1, 1), (1e-6, 3), (0.9, 1), (799, 800)])
def test_sampled_count_loses_exactly_the_rows_epsilon(epsilon, t):
    chance = pdp.sample([epsilon, t], t).groups[0].chances[0]
    # With the row at 1 rather than 0, a high count is (1 - chance) + chance e^t times as likely.
    loss = np.logaddexp(math.log1p(-chance), math.log(chance) + t)
    assert epsilon * (1 - 1e-6) < loss <= epsilon


@seeded
@given(epsilon_lists, st.integers(1, 50))
def test_cap_is_the_best_one(epsilons, copies):
    own = np.array(epsilons * copies)

    def error(cap):
        u = np.minimum(own, cap)
        return ((u @ u) / u.sum() ** 2 - 1 / len(u)) / 4 + 2 / u.sum() ** 2

    assert error(best_cap(own)) <= min(map(error, np.linspace(0.05, 4, 80))) + 1e-12


def test_capped_count_charges_each_row_its_capped_epsilon(monkeypatch):
    shifts = []
    monkeypatch.setattr(noise, "laplace", lambda v, scale: shifts.append(v[0] / scale) or v)
    epsilons = np.linspace(0.01, 3, 40)
    for row in np.eye(40):
        pdp.capped_count(row, epsilons)
    assert (shifts <= epsilons).all()
    assert shifts == pytest.approx(np.minimum(epsilons, best_cap(epsilons)), rel=1e-4)
    assert pdp.capped_count(np.ones(40), epsilons) == 40


@pytest.mark.parametrize("rows", [1, 2, 3, 4])
def test_pe_scores_equal_brute_force(rows):
    prices = np.array([5, 1, 7, 3][:rows])

    def scores(table, domain, answer, results):
        tables = [np.array(other) for other in product(domain, repeat=rows)]
        return [-min(prices[t != table].sum() for t in tables if answer(t) == r) for r in results]

    for table in map(np.array, product([False, True], repeat=rows)):
        assert count_scores(table, prices).tolist() == scores(table, [0, 1], sum, range(rows + 1))
    for table in map(np.array, product([0.0, 1.0, 2.0], repeat=rows)):
        expected = scores(table, range(3), lambda t: sorted(t)[(rows - 1) // 2], range(3))
        assert median_scores(table, prices, np.arange(3.0)).tolist() == expected


@pytest.mark.parametrize(
    "draw",
    [lambda: pdp.pe_count([1, 0], [1, 4]), lambda: pdp.pe_median([0, 1], [1, 4], [0, 1, 2])],
)
@pytest.mark.slow
def test_pe_picks_in_proportion_to_half_the_score(draw):
    # The count is 1 and the median 0; the other results cost 1 and 4, or 1 and 5.
    runs = 1500
    seen = np.sort(np.bincount([int(draw()) for _ in range(runs)]))[-1]
    costs = [0, 1, 4] if isinstance(draw(), int) else [0, 1, 5]
    low, high = binom.interval(1 - 1e-8, runs, softmax(-np.array(costs) / 2)[0])
    assert low <= seen <= high < binom.ppf(0.01, runs, softmax(-np.array(costs))[0])


@pytest.mark.parametrize(
    "bad", [[], [math.nan], [0], [-1], [math.inf], [None], ["x"], [[1]], 1, [1e-300]]
)
@pytest.mark.parametrize(
    "method",
    [
        pdp.partition,
        pdp.minimum,
        lambda e: pdp.threshold(e, 1),
        lambda e: pdp.sample(e, 1),
        lambda e: pdp.capped_count([1], e),
        lambda e: pdp.pe_count([1], e),
        lambda e: pdp.pe_median([1], e, [1]),
    ],
)
def test_bad_epsilons_are_refused(method, bad):
    with pytest.raises(InvalidInput, match="epsilons"):
        method(bad)


@pytest.mark.parametrize(
    ("attempt", "word"),
    [
        (lambda: pdp.partition([1], "best"), "split"),
        (lambda: pdp.partition([1], rounds=0), "rounds"),
        (lambda: pdp.partition([1], max_groups=0), "max_groups"),
        (lambda: pdp.partition([1], weight=lambda size, epsilon: math.nan), "weight"),
        (lambda: pdp.threshold([1], 2), "no row"),
        (lambda: pdp.sample([1], math.nan), "t"),
        (lambda: pdp.sample([1], 50), "expected"),
        (lambda: pdp.minimum([1, 1]).run([1], pdp.Count(2)), "1 rows but 2"),
        (lambda: pdp.partition([1, 2], min_group=1).run([1, 2], pdp.Count(2)), "0 or 1"),
        (lambda: pdp.minimum([1]).run([[0.5, -1]], pdp.LinearSVM()), "labels"),
        (lambda: pdp.minimum([1]).run([[math.nan, 1]], pdp.LinearSVM()), "finite"),
        (lambda: pdp.minimum([1, 1]).run([[1, 1], [1]], pdp.LinearSVM()), "same length"),
        (lambda: pdp.LogisticRegression(0), "regularization"),
        (lambda: pdp.pe_median([1], [1], []), "candidates"),
        (lambda: pdp.capped_count([1, 0], [1]), "2 rows but 1"),
    ],
)
def test_bad_input_is_refused_before_any_noise_is_drawn(monkeypatch, attempt, word):
    monkeypatch.setattr(noise, "laplace", None)
    monkeypatch.setattr(noise, "exponential", None)
    with pytest.raises(InvalidInput, match=word):
        attempt()
