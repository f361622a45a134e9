"""One item by the groups of a plain question: shares, differences, and which of them are real.

Each group has the headline estimate, so the choice of level may depend on the answer and on
the group. P-values are adjusted by Holm's method over all the comparisons of one breakdown.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, stdtr, stdtrit

from dpsurvey.analysis.shares import agresti_coull, estimate_shares, moments, signed_estimate
from dpsurvey.analysis.tally import Z95, Estimate, Floats, Tally

MOST_GROUPS = 300
# With more groups than this, each is compared with the largest and not with every other.
ALL_PAIRS_UP_TO = 12
# Below this size the tails of the normal approximation, which the test relies on, are too thin.
LEAST_TO_TEST = 10


@dataclass(frozen=True)
class Difference:
    """The share of `outcome` in group `first` minus that in group `second`.

    The interval is at 95% for this comparison alone. `p` allows for all of them, and is None
    where a group is too small to test.
    """

    first: int
    second: int
    outcome: int
    difference: Estimate
    p: float | None

    @property
    def distinct(self) -> bool:
        return self.p is not None and self.p < 0.05


@dataclass(frozen=True)
class Breakdown:
    """`responses` and `shares` follow the groups; an empty group's shares are None."""

    responses: list[int]
    shares: list[list[Estimate] | None]
    differences: list[Difference]

    @property
    def p(self) -> float | None:
        """The test that all groups are alike; None if no two can be tested."""
        return min((d.p for d in self.differences if d.p is not None), default=None)

    @property
    def distinct(self) -> bool:
        """Whether any two groups can be told apart."""
        return any(d.distinct for d in self.differences)


class _Subgroup:
    def __init__(self, tally: Tally) -> None:
        sizes, design = tally.sizes, tally.design
        self.people = float(sizes.sum())
        self.shares = estimate_shares(tally)
        self.mean, self.square = moments(tally.counts, sizes, design)
        # Agresti-Caffo: each side of a difference takes half of the usual pseudo-reports.
        self.centre, half = agresti_coull(self.mean, self.square, 2 * sizes, design)
        self.variance = 2 * half
        self._square_slope = sizes @ design.square_terms()[1] / self.people

    def variance_at(self, share: Floats) -> Floats:
        """The variance that the estimate would have if the group's share were `share`."""
        square = self.square + self._square_slope * (share - self.mean)
        return np.asarray((square - share**2) / self.people)


def _difference(one: _Subgroup, other: _Subgroup, outcome: int) -> Estimate:
    first, second = one.shares[outcome], other.shares[outcome]
    estimate, se = first.estimate - second.estimate, float(np.hypot(first.se, second.se))
    centre = float(one.centre[outcome] - other.centre[outcome])
    margin = Z95 * float(np.sqrt(one.variance[outcome] + other.variance[outcome]))
    return signed_estimate(estimate, se, centre, margin)


def _p_values(one: _Subgroup, other: _Subgroup) -> Floats:
    """Two-sided. A small group's own variance can be far too low, so the null's is a floor."""
    if min(one.people, other.people) < LEAST_TO_TEST:
        return np.full(len(one.mean), np.nan)
    common = (one.people * one.mean + other.people * other.mean) / (one.people + other.people)
    variance = np.maximum(
        one.variance + other.variance, one.variance_at(common) + other.variance_at(common)
    )
    gap = np.minimum(np.abs(one.mean - other.mean), np.abs(one.centre - other.centre))
    return np.asarray(2 * ndtr(-gap / np.sqrt(variance)))


def holm(p: Floats) -> Floats:
    """Holm's adjusted p-values. A NaN is a test that was not made."""
    made = int((~np.isnan(p)).sum())
    order = np.argsort(p)[:made]
    result = np.full(len(p), np.nan)
    result[order] = np.minimum(np.maximum.accumulate(p[order] * np.arange(made, 0, -1)), 1)
    return result


def _compared_pairs(sizes: Mapping[int, float]) -> list[tuple[int, int]]:
    if len(sizes) <= ALL_PAIRS_UP_TO:
        return [(later, earlier) for earlier, later in itertools.combinations(sizes, 2)]
    largest = max(sizes, key=sizes.__getitem__)
    return [(number, largest) for number in sizes if number != largest]


def with_holm(differences: Sequence[Difference]) -> list[Difference]:
    """Adjust p-values that stand alone for being one family of comparisons."""
    adjusted_p = holm(np.array([d.p for d in differences], dtype=float))
    return [
        replace(difference, p=None if np.isnan(p) else float(p))
        for difference, p in zip(differences, adjusted_p, strict=True)
    ]


def share_differences(tallies: Sequence[Tally], outcomes: Sequence[int]) -> list[Difference]:
    """Of disjoint groups, given one tally for each. The p-values are not adjusted yet."""
    groups = {number: _Subgroup(tally) for number, tally in enumerate(tallies) if tally.people}
    found = []
    for i, j in _compared_pairs({number: group.people for number, group in groups.items()}):
        p = [None if np.isnan(p) else float(p) for p in _p_values(groups[i], groups[j])]
        found += [Difference(i, j, v, _difference(groups[i], groups[j], v), p[v]) for v in outcomes]
    return found


def mean_differences(means: Sequence[Estimate | None], sizes: Sequence[int]) -> list[Difference]:
    """Welch's comparisons of means on a scale of 0 to 1. The p-values are not adjusted yet."""
    known = {number: mean for number, mean in enumerate(means) if mean and sizes[number] > 1}
    found = []
    for i, j in _compared_pairs({number: sizes[number] for number in known}):
        gap, se = known[i].estimate - known[j].estimate, float(np.hypot(known[i].se, known[j].se))
        freedom = 1 / sum((known[n].se / se) ** 4 / (sizes[n] - 1) for n in (i, j))
        margin = float(stdtrit(freedom, 0.975)) * se
        difference = Estimate(gap, se, max(gap - margin, -1), min(gap + margin, 1))
        p = float(2 * stdtr(freedom, -abs(gap) / se))
        testable = min(sizes[i], sizes[j]) >= LEAST_TO_TEST
        found.append(Difference(i, j, 0, difference, p if testable else None))
    return found


def break_down(tallies: Sequence[Tally], yes: int = 0) -> Breakdown:
    """Compare disjoint groups, given one tally for each.

    Of two outcomes only `yes` is compared, since the other is its mirror image.
    """
    count = tallies[0].design.outcomes if tallies else 2
    return Breakdown(
        [tally.people for tally in tallies],
        [estimate_shares(tally) if tally.people else None for tally in tallies],
        with_holm(share_differences(tallies, [yes] if count == 2 else range(count))),
    )
