import json
import math

import numpy as np
import pytest
from click.testing import CliRunner
from scipy.stats import binom, norm

from dpsurvey.cli import main
from dpsurvey.errors import InvalidInput
from dpsurvey.privacy.composition import Exponential, Gaussian, Laplace, compose
from tests.support.needs import ROOT


def run(*arguments):
    return CliRunner().invoke(main, ["compose", *arguments])


def test_laplace_plan_matches_the_reference():
    # The Renyi figures here and below are from Google's dp-accounting 0.6.0.
    found = json.loads(run("--laplace", "50", "0.05", "--json").output)
    expected = {"basic": 2.5, "advanced": 1.987, "zcdp": 1.921, "renyi_continuous": 1.572}
    assert {name: round(found[name], 3) for name in expected} == expected
    assert found["renyi_continuous"] < found["renyi"] < 1.6
    assert found["best"] == "renyi"


def test_gaussian_plan_matches_the_reference():
    lines = run("--gaussian", "20", "20").output.splitlines()
    assert [line.split()[1] for line in lines[1:5]] == ["n/a", "n/a", "1.200", "1.014"]


@pytest.mark.parametrize("delta", [1e-9, 1e-6, 0.01])
@pytest.mark.parametrize(("count", "epsilon"), [(1, 1), (5, 3), (50, 0.05), (2000, 0.001)])
def test_no_figure_is_below_the_exact_loss_of_pure_steps(count, epsilon, delta):
    kept = np.arange(count + 1)
    chances = binom.pmf(kept, count, 1 / (1 + math.exp(-epsilon)))
    losses = (2 * kept - count) * epsilon
    found = compose([Laplace(count, epsilon)], delta)
    for figure in (found.basic, found.advanced, found.zcdp, found.renyi):
        assert chances @ -np.expm1(np.minimum(figure - losses, 0)) <= delta * (1 + 1e-6)


@pytest.mark.parametrize(("count", "sigma"), [(1, 0.5), (20, 20), (3, 1000)])
def test_no_figure_is_below_the_exact_loss_of_gaussian_steps(count, sigma):
    mu, found = math.sqrt(count) / sigma, compose([Gaussian(count, sigma)], 1e-6)
    for e in (found.zcdp, found.renyi):
        assert norm.cdf(mu / 2 - e / mu) - math.exp(e) * norm.cdf(-mu / 2 - e / mu) <= 1e-6


def test_mixed_plan_adds_its_rhos():
    found = compose([Laplace(2, 0.1), Exponential(8, 0.1), Gaussian(1, 5)], 1e-6)
    assert found.zcdp == pytest.approx(0.04 + 2 * math.sqrt(0.04 * math.log(1e6)))


def test_without_delta_only_basic_applies():
    found = compose([Laplace(3, 0.5)], 0)
    assert (found.basic, found.zcdp, found.renyi, found.best) == (1.5, None, None, "basic")


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        ("", "at least one"),
        ("--laplace 0 1", "count"),
        ("--laplace 1 nan", "epsilon"),
        ("--laplace 1 0", "epsilon"),
        ("--exponential 1 -1", "epsilon"),
        ("--laplace 1 1e300", "epsilon"),
        ("--gaussian 1 1e-300", "sigma"),
        ("--laplace 1 1 --delta 1", "delta"),
        ("--laplace 1 1 --delta nan", "delta"),
        ("--gaussian 1 1 --delta 0", "delta"),
    ],
)
def test_bad_plan_gets_a_clear_error(arguments, word):
    result = run(*arguments.split())
    assert result.exit_code != 0
    assert word in result.stderr.splitlines()[-1]


def test_empty_plan_is_refused():
    with pytest.raises(InvalidInput, match="plan"):
        compose([], 1e-6)


def test_extreme_plans_stay_finite():
    plan = "--laplace 1000000000 100 --laplace 1 1e-300 --delta 1e-300 --json"
    assert json.loads(run(*plan.split()).output)["best"] == "basic"


def test_manual_shows_what_the_command_prints():
    page = ROOT / "docs" / "releases.md"
    assert run("--laplace", "50", "0.05").output in page.read_text(encoding="utf-8")
