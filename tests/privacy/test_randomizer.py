import math
import random
from decimal import Decimal, localcontext

import numpy as np
import pytest

from dpsurvey.privacy.randomized_response import (
    DRAW_RANGE,
    keep_rate,
    randomizer,
    round_at_random,
)


@pytest.mark.parametrize("epsilon", [0.01, math.log(2), 1.0986, math.log(19), 10])
@pytest.mark.parametrize("outcomes", [2, 3, 7, 32])
def test_real_ratio_is_just_under_the_claim(epsilon, outcomes):
    slot = randomizer(epsilon, outcomes).slot
    with localcontext(prec=60):
        real = (Decimal(DRAW_RANGE - (outcomes - 1) * slot) / slot).ln()
        assert 0 < Decimal(repr(epsilon)) - real < 1e-9


def test_keep_rates_worked_by_hand():
    assert [round(100 * keep_rate(math.log(n), 2)) for n in (2, 3, 9, 19)] == [67, 75, 90, 95]
    assert keep_rate(math.log(3), 3) == pytest.approx(3 / 5)
    assert keep_rate(math.log(3), 7) == pytest.approx(1 / 3)


@pytest.mark.parametrize("truth", [-1, 2])
def test_unknown_outcome_is_refused(truth):
    with pytest.raises(ValueError, match="not one of"):
        randomizer(1, 2).report(truth)


@pytest.mark.parametrize("epsilon", [0, -1, math.nan, math.inf])
def test_bad_epsilon_is_refused(epsilon):
    with pytest.raises(ValueError, match="positive epsilon"):
        randomizer(epsilon, 2)


def test_seeding_does_not_repeat_the_draws():
    def draws():
        random.seed(1)
        np.random.seed(1)
        return [randomizer(0.1, 7).report(0) for _ in range(40)]

    assert draws() != draws()


def test_random_rounding_is_unbiased_and_exact_at_the_bounds():
    assert not any(round_at_random(0, 10) for _ in range(200))
    assert all(round_at_random(10, 10) for _ in range(200))
    # The tolerance is six standard deviations.
    assert abs(sum(round_at_random(3, 10) for _ in range(20000)) - 6000) < 390
