"""The loss from true answers to outputs, found by brute force, against what is charged for it."""

import math
from decimal import Decimal, localcontext
from fractions import Fraction
from functools import reduce
from itertools import product

import numpy as np
import pytest

from dpsurvey.privacy import credit
from dpsurvey.privacy.blocks import KNormBlock
from dpsurvey.privacy.randomized_response import DRAW_RANGE, randomizer
from dpsurvey.privacy.weighted_counts import LaplaceSums


def channel(rule, items):
    """Return answers x reports: the real randomizer's chances, counted from its draws."""
    one = np.full((rule.outcomes,) * 2, rule.slot / DRAW_RANGE)
    np.fill_diagonal(one, 1 - (rule.outcomes - 1) * rule.slot / DRAW_RANGE)
    return reduce(np.kron, [one] * items)


def likelihoods(outcomes, items, epsilon, weight=1):
    """Return outputs x reports for one block, with each report moving its sums by `weight`."""
    span = range(-weight, 2 * weight + 1)
    outputs = np.array([(*y, weight - sum(y)) for y in product(span, repeat=outcomes - 1)])
    sizes = np.abs(outputs[:, None] - weight * np.eye(outcomes)).sum(axis=2) / 2
    sizes = np.unique(sizes, axis=0)
    greatest = sizes
    for _ in range(items - 1):
        both = np.maximum(greatest[:, None, :, None], sizes[None, :, None, :])
        greatest = np.unique(both.reshape(-1, greatest.shape[1] * outcomes), axis=0)
    return np.exp(-epsilon * greatest / weight)


def exact_loss(rule, items, of_reports):
    given_answers = of_reports @ channel(rule, items).T
    return np.log(given_answers.max(axis=1) / given_answers.min(axis=1)).max()


def both(first, second):
    return (first[:, None] * second).reshape(-1, first.shape[1])


BLOCKS = [(2, 1), (2, 2), (2, 3), (2, 5), (3, 1), (3, 2), (3, 3), (4, 1), (4, 2), (5, 2)]


@pytest.mark.parametrize(("outcomes", "items"), BLOCKS)
def test_the_charge_for_a_block_is_its_exact_loss(outcomes, items):
    for odds, in_reports in product((1.2, 2, 19), (0.05, 1, 4, 12)):
        rule = randomizer(math.log(odds), outcomes)
        # A weight of 2 also tries the outputs halfway between two reports.
        weight = 2 if outcomes**items <= 9 else 1
        exact = exact_loss(rule, items, likelihoods(outcomes, items, in_reports, weight))
        block = KNormBlock((weight,), outcomes, items, weight / in_reports, randomizers=(rule,))
        assert exact <= block.losses[0] <= exact * (1 + 1e-7)


@pytest.mark.parametrize(("outcomes", "items"), [(2, 1), (2, 3), (3, 2), (4, 1)])
def test_a_second_release_that_pays_in_full_is_covered(outcomes, items):
    for odds, first, second in product((2, 19), (0.3, 2), (0.1, 1.5)):
        rule = randomizer(math.log(odds), outcomes)
        twice = both(*(likelihoods(outcomes, items, c) for c in (first, second)))
        assert exact_loss(rule, items, twice) <= credit.loss_in_answers(first, rule, items) + second


def test_a_credit_used_twice_would_not_be_covered():
    rule, once = randomizer(math.log(19), 2), likelihoods(2, 3, 1.2)
    assert exact_loss(rule, 3, both(once, once)) > 2 * credit.loss_in_answers(1.2, rule, 3) + 0.03


def test_credited_blocks_add_up_even_with_a_later_release_across_them():
    rule, (left, right, across) = randomizer(math.log(3), 2), (1.5, 0.7, 0.4)
    separate = np.kron(likelihoods(2, 2, left), likelihoods(2, 1, right))
    charged = credit.loss_in_answers(left, rule, 2) + credit.loss_in_answers(right, rule, 1)
    assert exact_loss(rule, 3, separate) == pytest.approx(charged)
    assert exact_loss(rule, 3, both(separate, likelihoods(2, 3, across))) <= charged + across


@pytest.mark.parametrize("outcomes", [2, 3, 4])
def test_laplace_with_credit_loses_exactly_its_epsilon(outcomes):
    rule = randomizer(math.log(9), outcomes)
    sums = LaplaceSums((2,), outcomes, Fraction(4, 5), (rule,))
    exact = np.array([sums.statistic([row]) for row in np.eye(outcomes, dtype=int).tolist()])
    outputs = np.array(list(product(range(-1, 4), repeat=exact.shape[1])))
    of_reports = np.exp(-np.abs(outputs[:, None] - exact).sum(axis=2) / sums.scale)
    assert 0.8 - 1e-7 < exact_loss(rule, 1, of_reports) <= 0.8


def precise_loss(in_reports, rule, items):
    with localcontext(prec=60):
        q = Decimal(rule.slot) / DRAW_RANGE
        p, a = 1 - (rule.outcomes - 1) * q, Decimal(in_reports).exp() - 1
        return max(
            (1 + a * p**i * (1 - q) ** j) / (1 + a * q**i * (1 - p) ** j)
            for i in range(items + 1)
            for j in range(items + 1 - i)
        ).ln()


@pytest.mark.parametrize(("epsilon", "outcomes"), [*product((0.01, 1.1, 10), (2, 32))])
def test_rounding_is_towards_more_noise_at_the_ends_of_every_range(epsilon, outcomes):
    rule = randomizer(epsilon, outcomes)
    for items in (1, credit.MAX_ITEMS):
        for in_reports in (1e-10, 0.5, 30, 500, 800):
            precise = precise_loss(in_reports, rule, items)
            assert (
                precise <= credit.loss_in_answers(in_reports, rule, items) < 1.001 * float(precise)
            )
        for loss in (1e-9, epsilon / 2, epsilon * items, 100):
            assert precise_loss(credit.epsilon_in_reports(loss, rule, items), rule, items) <= loss


def test_subgroups_cannot_take_the_credit():
    with pytest.raises(ValueError, match="subgroups"):
        KNormBlock((1,), 2, 1, 1.0, by_rows=True, randomizers=(randomizer(1, 2),))
