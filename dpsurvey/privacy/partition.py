"""Privacy-aware and utility-based partitioning (Li, Xiong, Ji and Jiang, PAKDD 2017).

People are sorted by the epsilon that they allow and cut into contiguous groups, each of which
runs at its least epsilon. Only allowances and head counts go in; both are public, so the split
costs no privacy.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.privacy import checks

Floats = NDArray[np.float64]
# Given ascending epsilons and their head counts: the cost of a group made of the first value
# alone, of the first two, and so on.
GroupCost = Callable[[Floats, Floats], Floats]

DEFAULT_MIN_GROUP = 50


def waste(epsilons: Floats, sizes: Floats) -> Floats:
    """The sum over people of (own allowance - the group's least allowance) squared."""
    return np.cumsum(sizes * (epsilons - epsilons[0]) ** 2)


def lost_utility(epsilons: Floats, sizes: Floats) -> Floats:
    """Minus size x least allowance: the cheapest split has the greatest summed size x epsilon."""
    return np.asarray(-np.cumsum(sizes) * epsilons[0])


def cheapest_cuts(
    epsilons: Floats, sizes: Floats, min_group: int, max_groups: int | None, cost: GroupCost
) -> list[int]:
    """Where groups start, then the end, for distinct ascending `epsilons`.

    Exact, by dynamic programming. With fewer people than `min_group` there is one group.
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
    """Groups of level numbers, most private first.

    A level is never split, levels that allow the same stay together, and a level with nobody
    in it is in no group.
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
