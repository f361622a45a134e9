"""The general partitioning mechanism (Li, Xiong, Ji and Jiang, PAKDD 2017).

The groups of one round are disjoint and each runs at the least that its rows have left, so a row
pays its group's epsilon. Rounds add up. Replacing a row keeps its epsilon and so moves no cut;
adding or removing one could move them all, so nothing is promised for those neighbours.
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
# The exact split takes time in the square of the number of distinct epsilons.
MAX_DISTINCT = 10_000


def _split(
    left: Floats, rows: NDArray[np.intp], split: str, min_group: int, max_groups: int | None
) -> Iterator[NDArray[np.intp]]:
    """The groups' rows, each with its least epsilon first."""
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
    """Never more than the exact difference. As left >= epsilon, `error` is itself exact."""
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
    """Sort the rows by epsilon and cut them into groups that each run at their least.

    `privacy_aware` makes the summed squares of unused epsilon least; `utility` makes the summed
    size x epsilon greatest. Results are combined by `weight(size, epsilon)`, by default their
    product. Each later round splits what the rows have left. It skips a group whose
    size x epsilon is under 1, since a count's noise would then exceed the group, and the plan
    ends early when no such group of `min_group` rows remains.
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
        # A row with less than this could only drag a group below any use.
        rows = np.flatnonzero(left * np.count_nonzero(left) >= 1)
        if len(groups) == before or len(rows) < min_group:
            break
    total = math.fsum(group.weight for group in groups)
    return Plan(tuple(replace(g, weight=g.weight / total) for g in groups), own - left)
