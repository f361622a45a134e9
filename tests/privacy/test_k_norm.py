"""The sampler is held against its exact distribution, which is listed here vector by vector."""

import math
from collections import Counter
from itertools import product

import numpy as np
import pytest

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import k_norm
from tests.support.distributions import assert_frequencies


def size(vector):
    return sum(map(abs, vector)) // 2


def vectors(outcomes, radius):
    heads = product(range(-radius, radius + 1), repeat=outcomes - 1)
    return [v for head in heads if size(v := (*head, -sum(head))) <= radius]


@pytest.mark.parametrize(("outcomes", "radius"), [*product((2, 3, 4, 5), (0, 1, 2, 5))])
def test_the_ball_has_as_many_vectors_as_can_be_listed(outcomes, radius):
    assert sum(k_norm._ball_terms(outcomes, radius)) == len(vectors(outcomes, radius))


def assert_exact(outcomes, scale, draws):
    """Every noise of size 2 or less is a cell of its own, and each larger size is one cell."""
    far = round(16 * scale) + 8
    within = [math.prod(len(vectors(k, r)) for k in outcomes) for r in range(far)]
    of_size = np.diff([0, *within]) * np.exp(-np.arange(far) / scale)
    near = list(product(*(vectors(k, 2) for k in outcomes)))
    chances = {noise: math.exp(-max(map(size, noise)) / scale) for noise in near}
    chances |= {3: of_size[3], 4: of_size[4], 5: of_size[5:].sum()}
    seen = Counter()
    for _ in range(draws):
        noise = tuple(map(tuple, k_norm.draw(outcomes, scale)))
        assert not any(map(sum, noise))
        greatest = max(map(size, noise))
        seen[noise if greatest <= 2 else min(greatest, 5)] += 1
    assert_frequencies(
        [seen[cell] for cell in chances], np.array([*chances.values()]) / of_size.sum()
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("outcomes", "scale"), [([2], 1.5), ([2, 2], 0.8), ([3, 2], 0.6), ([4], 0.5)]
)
def test_draws_follow_the_exact_distribution(outcomes, scale):
    assert_exact(outcomes, scale, 8000)


@pytest.mark.slow
@pytest.mark.parametrize(("outcomes", "radius"), [(3, 4), (4, 3), (5, 2), (6, 1)])
def test_every_vector_in_the_ball_is_equally_likely(outcomes, radius):
    terms, ball = k_norm._ball_terms(outcomes, radius), vectors(outcomes, radius)
    seen = Counter(tuple(k_norm._uniform(outcomes, radius, terms)) for _ in range(400 * len(ball)))
    assert seen.keys() == set(ball)
    assert_frequencies(list(seen.values()), [1 / len(ball)] * len(ball))


@pytest.mark.slow
def test_a_radius_that_is_never_rejected_is_caught(monkeypatch):
    def unchecked(outcomes, scale):
        return sum(k_norm.noise.geometric(sum(outcomes) - len(outcomes) + 1, scale))

    monkeypatch.setattr(k_norm, "_radius", unchecked)
    with pytest.raises(AssertionError, match="at a chance of"):
        assert_exact([3, 2], 0.6, 8000)


@pytest.mark.parametrize("outcomes", [2, 3, 4])
@pytest.mark.parametrize("power", [2, 4])
def test_moments_of_the_ball_match_a_fine_grid(outcomes, power):
    radius = 20
    first = np.array([vector[0] for vector in vectors(outcomes, radius)]) / (radius + 0.5)
    assert k_norm._ball_moment(outcomes, power) == pytest.approx((first**power).mean(), rel=0.01)


def test_one_yes_no_item_has_the_moments_of_laplace_noise():
    assert [k_norm.moment(2, 1, power) for power in (2, 4)] == pytest.approx([2, 24])


@pytest.mark.slow
@pytest.mark.parametrize("outcomes", [[2] * 12, [7, 7, 2]])
def test_noise_at_the_scales_in_use_has_the_stated_variance(outcomes):
    scale, dimensions, draws = 1.76 * 2**16, sum(outcomes) - len(outcomes), 4000
    squares = np.array([k_norm.draw(outcomes, scale)[0][0] / scale for _ in range(draws)]) ** 2
    second, fourth = (k_norm.moment(outcomes[0], dimensions, power) for power in (2, 4))
    assert abs(squares.mean() - second) < 6 * math.sqrt((fourth - second**2) / draws)


@pytest.mark.parametrize("scale", [0, -1, math.nan, math.inf, 2.0**51])
def test_a_scale_that_cannot_be_drawn_is_refused(scale):
    with pytest.raises(InvalidInput):
        k_norm.draw([2], scale)
