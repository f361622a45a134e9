import math
from fractions import Fraction

import pytest

from dpsurvey.privacy import noise
from dpsurvey.privacy.accounting import Budget, Concentration, as_decimal


def test_ten_tenths_are_exactly_one():
    assert 10 * as_decimal(0.1) == 1


def test_pure_budget_charges_the_epsilon_used():
    budget = Budget(Fraction(2))
    assert budget.allowance(Fraction(1, 10)) == Fraction(1, 5)
    assert budget.cost(Fraction(1, 10), Fraction(1, 10)) == Fraction(1, 20)


@pytest.mark.parametrize("kind", Concentration)
def test_concentrated_budget_converts_back_to_its_epsilon(kind):
    budget, share = Budget(Fraction(3, 2), 1e-6), Fraction(1, 4)
    rho = float(budget.rho)
    assert rho + 2 * math.sqrt(rho * math.log(1e6)) == pytest.approx(1.5, abs=1e-12)
    allowed = budget.allowance(share, kind)
    assert 0 <= share * budget.rho - allowed**2 / kind.value < 1e-25
    assert budget.cost(allowed, share, kind) == share
    assert budget.cost(allowed / 2, share, kind) == share / 4


def test_scale_is_never_rounded_down():
    for denominator in range(1, 200):
        assert 0 <= Fraction(noise.rounded_up(Fraction(1, denominator))) * denominator - 1 < 1e-15


@pytest.mark.parametrize("scale", [0, -1, math.nan, math.inf])
def test_noise_that_would_protect_nobody_is_refused(scale):
    for mechanism in (noise.laplace, noise.exponential):
        with pytest.raises(ValueError, match="scale"):
            mechanism([1, 2], scale)
