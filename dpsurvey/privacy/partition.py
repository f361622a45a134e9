"""Putting levels into groups that share their noise (Li, Xiong, Ji and Jiang, PAKDD 2017).

People are sorted by the epsilon that they allow and cut into contiguous groups. Each group runs at
its least epsilon. Only allowances and head counts are read, and both are public.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.privacy import checks

Floats = NDArray[np.float64]
# A cost takes ascending epsilons and their head counts. It returns the cost of a group that holds
# only the first epsilon, then of one that holds the first two, and so on.
GroupCost = Callable[[Floats, Floats], Floats]

DEFAULT_MIN_GROUP = 50


def waste(epsilons: Floats, sizes: Floats) -> Floats:
    """Price a group for privacy-aware partitioning: each person's unused epsilon, squared."""
    return np.cumsum(sizes * (epsilons - epsilons[0]) ** 2)


def lost_utility(epsilons: Floats, sizes: Floats) -> Floats:
    """Price a group for utility-based partitioning: minus its size x its least epsilon."""
    return np.asarray(-np.cumsum(sizes) * epsilons[0])


def cheapest_cuts(
    epsilons: Floats, sizes: Floats, min_group: int, max_groups: int | None, cost: GroupCost
) -> list[int]:
    """Return the index at which each group of the cheapest split starts, followed by the end.

    `epsilons` must be distinct and ascending. The search is exact, by dynamic programming. With
    fewer people than `min_group` there is one group.
    """
    checks.whole("min_group", min_group, least=0)
    if max_groups is not None:
        checks.whole("max_groups", max_groups)
    count = len(epsilons)
    min_group = max(min_group, 1)
    if sizes.sum() < min_group:
        return [0, count]
    unlimited = max_groups is None or max_groups >= min(count, sizes.sum() // min_group)
    rows = 1 if max_groups is None or unlimited else max_groups + 1
    # best[g, i] is the least cost of the values from i on in at most g groups. Without a limit
    # one row is enough, and it refers to itself.
    best = np.full((rows, count + 1), np.inf)
    best[:, count] = 0
    following = np.full((rows, count), count)
    this, rest = (slice(None), slice(None)) if unlimited else (slice(1, None), slice(None, -1))
    for start in reversed(range(count)):
        big_enough = np.cumsum(sizes[start:]) >= min_group
        first = np.where(big_enough, cost(epsilons[start:], sizes[start:]), np.inf)
        totals = first + best[rest, start + 1 :]
        best[this, start] = totals.min(axis=1)
        following[this, start] = start + 1 + totals.argmin(axis=1)
    cuts, row = [0], rows - 1
    while cuts[-1] < count:
        cuts.append(int(following[row, cuts[-1]]))
        row -= 0 if unlimited else 1
    return cuts


def partition(
    allowances: ArrayLike,
    sizes: Sequence[int],
    min_group: int = DEFAULT_MIN_GROUP,
    max_groups: int | None = None,
    cost: GroupCost = waste,
) -> list[list[int]]:
    """Return the cheapest groups, as lists of level numbers, with the most private first.

    A level is never split, levels with equal allowances stay together, and empty ones are left out.
    """
    allowed, people = np.asarray(allowances, dtype=float), np.asarray(sizes, dtype=float)
    present = np.flatnonzero(people)
    if not present.size:
        return []
    checks.positive("epsilon", *allowed[present])
    present = present[np.argsort(allowed[present], kind="stable")]
    distinct, rank = np.unique(allowed[present], return_inverse=True)
    head_counts = np.bincount(rank, weights=people[present]).astype(float)
    cuts = cheapest_cuts(distinct, head_counts, min_group, max_groups, cost)
    return [present[(rank >= start) & (rank < end)].tolist() for start, end in pairwise(cuts)]
