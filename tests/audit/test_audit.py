import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import binom

from dpsurvey import audit
from dpsurvey.audit.cases import cases
from dpsurvey.audit.from_answers import published_twice
from dpsurvey.audit.loss import lower_bound, measure
from dpsurvey.audit.sensitivities import sensitivities
from dpsurvey.cli import main
from dpsurvey.privacy import credit, noise, randomized_response
from dpsurvey.privacy.cells import LaplaceCells
from dpsurvey.privacy.clipped_mean import ClippedMean
from dpsurvey.privacy.sparse_vector import SparseVector
from dpsurvey.privacy.weighted_counts import UNIT, LaplaceSums, Median
from dpsurvey.service.publishing.mechanisms.noises import Laplace
from dpsurvey.store.sql.ledger import Ledger


def loss_of(name, runs=audit.RUNS):
    (case,) = (case for case in cases() if case.mechanism == name)
    return measure(case, runs, audit.FALSE_ALARM / len(cases()))


def halve(monkeypatch, sampler):
    real = getattr(noise, sampler)
    monkeypatch.setattr(noise, sampler, lambda values, scale: real(values, scale / 2))


@pytest.mark.slow
def test_real_mechanisms_pass(monkeypatch):
    monkeypatch.setattr(audit, "RUNS", 500)
    result = CliRunner().invoke(main, ["audit", "--json"])
    found = json.loads(result.stdout)
    assert (result.exit_code, found["passed"]) == (0, True)
    assert len(found["mechanisms"]) == len(cases()) + 1
    assert found["mechanisms"][0]["lower_bound"] > 0.7
    # No stated sensitivity is too small, and none wastes noise.
    assert all(row["found"] == row["stated"] for row in found["sensitivities"])


@pytest.mark.parametrize(
    ("sampler", "name"),
    [
        ("laplace", "Laplace sums, histogram"),
        ("laplace", "Laplace cells"),
        ("laplace", "mean, its bound"),
        ("laplace", "mean, its sums"),
        ("laplace", "Laplace sums with credit"),
        ("laplace", "joint with credit, yes/no"),
        ("laplace", "joint, plain"),
        ("laplace", "joint, by subgroup"),
        ("gaussian", "joint, Gaussian"),
        ("gaussian", "Gaussian sums, yes/no"),
        ("gaussian", "Gaussian cells"),
        ("exponential", "most common answer"),
        ("exponential", "median"),
    ],
)
@pytest.mark.slow
def test_half_the_noise_is_caught(monkeypatch, sampler, name):
    halve(monkeypatch, sampler)
    # At the usual runs these slip through more than once in a million times, so run them longer.
    close = name == "Laplace sums, histogram" or name.startswith("mean")
    longer = 6 if name.endswith("subgroup") else 2 if close or "credit" in name else 1
    assert not loss_of(name, audit.RUNS * longer).passed


def test_a_credit_that_is_used_twice_is_caught(monkeypatch):
    assert published_twice().passed
    monkeypatch.setattr(Ledger, "credits", lambda *arguments: [])
    assert not published_twice().passed


def test_credit_for_a_single_item_given_to_a_whole_block_is_caught(monkeypatch):
    real = credit.loss_in_answers
    monkeypatch.setattr(credit, "loss_in_answers", lambda epsilon, rule, _: real(epsilon, rule, 1))
    assert not published_twice().passed


@pytest.mark.parametrize("name", ["sparse vector", "subgroups above t"])
@pytest.mark.slow
def test_sparse_vector_without_query_noise_is_caught(monkeypatch, name):
    monkeypatch.setattr(SparseVector, "noisy_queries", lambda self, queries: list(queries))
    assert not loss_of(name).passed


@pytest.mark.slow
def test_sensitivity_that_forgets_the_weights_is_caught(monkeypatch):
    monkeypatch.setattr(LaplaceSums, "sensitivity", UNIT)
    assert not loss_of("Laplace sums, yes/no").passed


@pytest.mark.slow
def test_enumeration_names_each_wrong_sensitivity(monkeypatch):
    monkeypatch.setattr(LaplaceCells, "sensitivity", 1)
    monkeypatch.setattr(ClippedMean, "sensitivity", lambda self, bound: bound + 1)
    monkeypatch.setattr(Median, "sensitivities", property(lambda self: (self.weights[0], UNIT)))
    failed = {row.mechanism for row in sensitivities() if not row.passed}
    assert failed == {"Laplace cells", "median", *(f"mean, its sums at {b}" for b in (2, 4, 5))}


def test_command_fails_when_the_randomizer_keeps_the_truth_too_often(monkeypatch):
    kind = randomized_response.Randomizer
    real = kind._report
    monkeypatch.setattr(kind, "_report", lambda self, truth, draw: real(self, truth, 2 * draw))
    monkeypatch.setattr(audit, "cases", lambda: cases()[:1])
    monkeypatch.setattr(audit, "sensitivities", list)
    result = CliRunner().invoke(main, ["audit"])
    assert result.exit_code == 1
    assert "EXCEEDED" in result.stdout.splitlines()[1]


def test_bound_is_wrong_no_more_often_than_it_says():
    runs, counts = 60, np.arange(61)
    chances = np.outer(binom.pmf(counts, runs, 0.6), binom.pmf(counts, runs, 0.2))
    bounds = np.array([[lower_bound(a, b, runs, "epsilon", 0.2) for b in counts] for a in counts])
    assert 0.01 < chances[bounds > math.log(3)].sum() <= 0.2


@pytest.mark.slow
def test_charge_that_forgets_the_second_tick_box_is_caught(monkeypatch):
    cost = Laplace.cost
    monkeypatch.setattr(Laplace, "cost", lambda *arguments: cost(*arguments) / 2)
    assert not loss_of("Laplace sums, tick boxes").passed
