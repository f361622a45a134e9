from types import SimpleNamespace

import numpy as np
import pytest
from scipy.optimize import brentq
from scipy.special import expit

from dpsurvey import personalized as pdp
from dpsurvey.personalized import computations
from dpsurvey.privacy import noise

MODELS = [pdp.LogisticRegression, pdp.LinearSVM]


@pytest.fixture
def loss(monkeypatch):
    """Give a function for a computation's exact privacy loss between two tables, at epsilon 1."""
    seen = []

    def record(values, scale):
        seen.append(np.array(values) / scale)
        return values

    def between(computation, one, other, size):
        computation(one, 1, size)
        computation(other, 1, size)
        return np.abs(seen[-1] - seen[-2]).sum()

    monkeypatch.setattr(noise, "laplace", record)
    return between


def test_count_loses_exactly_its_epsilon(loss):
    assert loss(pdp.Count(9), [0, 1], [1, 1], 2) == loss(pdp.Count(9), [], [1], 2) == 1


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.slow
def test_no_neighbour_costs_a_classifier_more_than_its_epsilon(loss, model):
    rng = np.random.default_rng(0)
    for _ in range(60):
        rows, features = rng.integers(1, 12), rng.integers(1, 5)
        x = rng.normal(size=(rows + 1, features)) * rng.choice([0.3, 5, 1e200])
        table = np.column_stack([x, rng.integers(0, 2, rows + 1)])
        fit, size = model(10 ** rng.uniform(-3, 1)), rng.uniform(1, 12)
        assert loss(fit, table[1:], table[:-1], size) <= 1
        assert loss(fit, table[:-1], table[:-2], size) <= 1


def test_worst_neighbour_uses_nearly_all_of_epsilon(loss):
    assert 0.99 < loss(pdp.LinearSVM(10), [[1, 1, 1, 1]], [[1, 1, 1, 0]], 1) <= 1


@pytest.mark.parametrize("stalled", [False, True])
def test_fit_is_the_minimum_even_if_the_optimiser_gives_up(monkeypatch, stalled):
    if stalled:
        monkeypatch.setattr(computations, "minimize", lambda f, x, **_: SimpleNamespace(x=x))
    rows = [[1, 1]] * 80 + [[1, 0]] * 20
    # The expected values are where each objective's slope is 0, worked by hand.
    logistic = brentq(lambda w: expit(w) - 0.8 + 0.1 * w, 0, 5)
    assert pdp.LogisticRegression(0.1)(rows, 1e6, 100) == pytest.approx([logistic], abs=3e-4)
    assert pdp.LinearSVM(0.1)(rows, 1e6, 100) == pytest.approx([1 / 0.9], abs=3e-4)
