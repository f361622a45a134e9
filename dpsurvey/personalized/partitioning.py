"""The general partitioning mechanism (Li, Xiong, Ji and Jiang, PAKDD 2017).

The groups of one round are disjoint. Each runs at the least epsilon that its rows have left, and
they all pay that. Rounds add up. Replacing a row keeps its epsilon and so moves no cut. Adding or
removing a row could move every cut, so nothing is promised for such neighbours.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.errors import InvalidInput
from dpsurvey.personalized.columns import Floats, epsilon_column
from dpsurvey.personalized.plan import Group, Plan
from dpsurvey.privacy import checks
from dpsurvey.privacy.partition import DEFAULT_MIN_GROUP, cheapest_cuts, lost_utility, waste

_COSTS = {"privacy_aware": waste, "utility": lost_utility}
# An exact split takes quadratic time, so at most this many distinct epsilons may start a group.
MAX_DISTINCT = 10_000


def _split(
    left: Floats, rows: NDArray[np.intp], split: str, min_group: int, max_groups: int | None
) -> Iterator[NDArray[np.intp]]:
    """Return each group's row numbers, starting with the row that has the least epsilon left."""
    rows = rows[np.argsort(left[rows])]
    ascending = left[rows]
    starts = np.flatnonzero(np.diff(ascending, prepend=-np.inf))
    if len(starts) > MAX_DISTINCT:
        starts = starts[:: math.ceil(len(starts) / MAX_DISTINCT)]
    edges = np.append(starts, len(rows))
    head_counts = np.diff(edges).astype(float)
    cuts = cheapest_cuts(ascending[starts], head_counts, min_group, max_groups, _COSTS[split])
    return (rows[start:end] for start, end in pairwise(edges[cuts]))


def _minus_rounded_down(left: Floats, epsilon: float) -> Floats:
    """Subtract `epsilon`, never rounding up. `error` is exact because left >= epsilon."""
    rest = left - epsilon
    error = (left - rest) - epsilon
    return np.where(error < 0, np.nextafter(rest, 0), rest)


def partition(
    epsilons: ArrayLike,
    split: Literal["privacy_aware", "utility"] = "privacy_aware",
    *,
    min_group: int = DEFAULT_MIN_GROUP,
    max_groups: int | None = None,
    rounds: int = 1,
    weight: Callable[[int, float], float] | None = None,
) -> Plan:
    """Plan to sort the rows by epsilon and cut them into groups that each run at their least.

    `privacy_aware` minimises the summed squares of unused epsilon; `utility` maximises the summed
    size x epsilon. Results are combined by `weight(size, epsilon)`, by default their product. Each
    later round splits what the rows have left, and skips a group whose size x epsilon is under 1,
    since a count's noise would exceed its size. The plan ends early if a round adds no group, or if
    fewer than `min_group` rows have a useful amount left.
    """
    own = epsilon_column(epsilons)
    if split not in _COSTS:
        raise InvalidInput.at("split", f"must be one of {', '.join(_COSTS)}")
    checks.whole("min_group", min_group)
    checks.whole("rounds", rounds)
    left, rows = own.copy(), np.arange(len(own))
    groups: list[Group] = []
    for number in range(1, rounds + 1):
        before = len(groups)
        for members in _split(left, rows, split, min_group, max_groups):
            size, epsilon = len(members), float(left[members[0]])
            if number > 1 and size * epsilon < 1:
                continue
            worth = size * epsilon if weight is None else weight(size, epsilon)
            checks.positive("weight", worth)
            groups.append(Group(members, epsilon, size, worth, number))
            left[members] = _minus_rounded_down(left[members], epsilon)
        # Drop rows with so little left that any group with them in it would be skipped.
        rows = np.flatnonzero(left * np.count_nonzero(left) >= 1)
        if len(groups) == before or len(rows) < min_group:
            break
    total = math.fsum(group.weight for group in groups)
    return Plan(tuple(replace(g, weight=g.weight / total) for g in groups), own - left)
