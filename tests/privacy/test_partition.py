from itertools import combinations, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpsurvey.privacy.partition import partition


def waste_of(groups, levels):
    return sum(
        levels[i][1] * (levels[i][0] - min(levels[j][0] for j in group)) ** 2
        for group in groups
        for i in group
    )


def every_split(levels):
    values = sorted({epsilon for epsilon, size in levels if size})
    for count in range(len(values)):
        for cuts in combinations(range(1, len(values)), count):
            yield [
                [i for i, (epsilon, size) in enumerate(levels) if size and epsilon in values[a:b]]
                for a, b in pairwise([0, *cuts, len(values)])
            ]


@settings(derandomize=True, max_examples=400, deadline=None)
@given(
    st.lists(st.tuples(st.integers(1, 30).map(lambda n: n / 10), st.integers(0, 60)), max_size=8),
    st.integers(1, 100),
    st.none() | st.integers(1, 5),
)
@pytest.mark.slow
def test_partition_equals_brute_force(levels, min_group, max_groups):
    found = partition([e for e, _ in levels], [n for _, n in levels], min_group, max_groups)
    allowed = [
        split
        for split in every_split(levels)
        if len(split) == 1
        or (
            len(split) <= (max_groups or 99)
            and all(sum(levels[i][1] for i in group) >= min_group for group in split)
        )
    ] or [[]]
    assert [sorted(group) for group in found] in allowed
    assert waste_of(found, levels) == pytest.approx(min(waste_of(s, levels) for s in allowed))


def test_small_level_joins_the_neighbour_that_wastes_least():
    assert partition([0.7, 1.1, 2.2, 2.9], [100, 10, 100, 0]) == [[0, 1], [2]]
