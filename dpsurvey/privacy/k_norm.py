"""The noise of the K-norm mechanism (Hardt and Talwar 2010), drawn exactly in whole numbers.

An item with k outcomes gets a vector y of k whole numbers that add up to 0. Its size is half the
sum of their absolute values. Several items get their vectors together, with a chance proportional
to exp(-(the greatest size) / scale). So this is (m / scale)-DP if a neighbour moves each item's
statistic by a vector of size at most m, however many items there are.

A draw picks a radius R with a chance proportional to exp(-R / scale) times the number of noises
whose sizes are all at most R, and then one of those noises uniformly.
"""

import math
import secrets
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, pairwise

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import noise

# With more dimensions, too many radii would be rejected at the smallest scales in use.
MAX_DIMENSIONS = 400
# Beyond this, a radius could be too large for `sample`.
MAX_SCALE = 2.0**50

_SYSTEM = secrets.SystemRandom()


def checked_scale(scale: float) -> float:
    if not 0 < scale <= MAX_SCALE:
        raise InvalidInput.at("share", "is too small: the noise would be too large to draw")
    return scale


def _ball_terms(outcomes: int, radius: int) -> list[int]:
    """Return numbers whose sum counts the vectors of size at most `radius`."""
    free = outcomes - 1
    return [
        math.comb(free, j) ** 2 * math.comb(radius - j + free, free)
        for j in range(min(free, radius) + 1)
    ]


def _pick(weights: Sequence[int]) -> int:
    totals = list(accumulate(weights))
    return bisect_right(totals, secrets.randbelow(totals[-1]))


def _radius(outcomes: Sequence[int], scale: float) -> int:
    dimensions = sum(outcomes) - len(outcomes)
    while True:
        # This sum has a chance proportional to (R + 1)(R + 2)...(R + d) exp(-R / scale). Accepting
        # with the chance below, which is at most 1, puts the number of noises in that place.
        radius = sum(noise.geometric(dimensions + 1, scale))
        wanted, proposed = 1, math.perm(radius + dimensions, dimensions)
        for k, items in Counter(outcomes).items():
            wanted *= (sum(_ball_terms(k, radius)) * math.factorial(k - 1)) ** items
            proposed *= math.comb(2 * k - 2, k - 1) ** items
        if secrets.randbelow(proposed) < wanted:
            return radius


def _composition(total: int, parts: int) -> list[int]:
    """Split `total` into so many positive whole numbers, with every way equally likely."""
    cuts = sorted(_SYSTEM.sample(range(1, total), parts - 1))
    return [high - low for low, high in pairwise([0, *cuts, total])]


def _uniform(outcomes: int, radius: int, terms: Sequence[int]) -> list[int]:
    """Draw one of the vectors of size at most `radius`, with every one equally likely."""
    if outcomes == 2:
        first = secrets.randbelow(2 * radius + 1) - radius
        return [first, -first]
    # Term j counts C(t - j + k - 2, k - 2) vectors of each size t, for each of its C(k - 1, j)**2
    # copies. The greatest of k - 1 distinct draws has just that distribution.
    j, free = _pick(terms), outcomes - 1
    size = j + max(_SYSTEM.sample(range(radius - j + free), free)) - (free - 1)
    if size == 0:
        return [0] * outcomes
    ways = [
        math.comb(outcomes, n) * math.comb(size - 1, n - 1) * math.comb(size + free - n, free - n)
        for n in range(1, outcomes)
    ]
    positive = 1 + _pick(ways)
    rest = outcomes - positive
    vector = _composition(size, positive) + [1 - n for n in _composition(size + rest, rest)]
    _SYSTEM.shuffle(vector)
    return vector


def draw(outcomes: Sequence[int], scale: float) -> list[list[int]]:
    """Draw the noise for items with these numbers of outcomes."""
    radius = _radius(outcomes, checked_scale(scale))
    terms = {k: _ball_terms(k, radius) for k in set(outcomes)}
    return [_uniform(k, radius, terms[k]) for k in outcomes]


@cache
def _ball_moment(outcomes: int, power: int) -> float:
    """Return the mean of an even power of one entry, over all vectors of size at most 1."""
    # The ball has one piece for each number j of positive entries, which split the size at random.
    volumes = {
        j: math.comb(outcomes, j) * math.comb(outcomes - 2, j - 1) for j in range(1, outcomes)
    }
    whole = sum(volumes.values())
    positive = sum(v / whole * j / math.comb(j + power - 1, power) for j, v in volumes.items())
    return 2 * positive / outcomes * (outcomes - 1) / (outcomes - 1 + power)


def moment(outcomes: int, dimensions: int, power: int) -> float:
    """Return the mean of an even power of one entry of the noise, in units of a large scale."""
    return math.perm(dimensions + power, power) * _ball_moment(outcomes, power)
