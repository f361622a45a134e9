"""One item's shares in each subgroup, their differences, and which of those are beyond chance.

Each subgroup gets the estimate of `shares`, so the choice of level may depend on the answer and on
the subgroup. P-values are adjusted by Holm's method over all the comparisons of one breakdown.
"""

import itertools
import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr, stdtr

from dpsurvey.analysis.gaps import gap_between, p_of_gap
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.means import Sums, estimate_mean
from dpsurvey.analysis.merged import collapsed, with_rest
from dpsurvey.analysis.shares import agresti_coull, estimate_shares, moments, signed_estimate
from dpsurvey.analysis.tally import Z95, Estimate, Floats, Tally
from dpsurvey.analysis.weighted import WeightedFigure

MAX_SUBGROUPS = 300
# With more subgroups than this, each is compared with the largest and not with every other.
ALL_PAIRS_UP_TO = 12
# A smaller subgroup is not tested: the normal approximation would give p-values that are too low.
LEAST_TO_TEST = 10


@dataclass(frozen=True)
class Difference:
    """The share of `outcome` in subgroup number `first` minus that in subgroup number `second`.

    The 95% interval is for this comparison alone. After `with_holm`, `p` allows for all the
    comparisons. It is None where a subgroup is too small to test.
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
    """Each subgroup's size and shares (None if it is empty), and the differences between them."""

    responses: list[int]
    shares: list[list[Estimate] | None]
    differences: list[Difference]

    @property
    def p(self) -> float | None:
        """The p-value of the test that all subgroups are alike, or None if no two can be tested."""
        return min((d.p for d in self.differences if d.p is not None), default=None)

    @property
    def distinct(self) -> bool:
        """Whether any two subgroups can be told apart."""
        return any(d.distinct for d in self.differences)


class _Subgroup:
    def __init__(self, tally: Tally) -> None:
        sizes, design = tally.sizes, tally.design
        self.people = float(sizes.sum())
        self.shares = estimate_shares(tally)
        self.mean, self.square = moments(tally.counts, sizes, design)
        # Agresti and Caffo add half the usual pseudo-reports, which doubling the sizes achieves.
        self.centre, half = agresti_coull(self.mean, self.square, 2 * sizes, design)
        self.variance = 2 * half
        self._square_slope = sizes @ design.square_terms()[1] / self.people

    def variance_at(self, share: Floats) -> Floats:
        """Return the variance that the estimate would have if the true share were `share`."""
        square = self.square + self._square_slope * (share - self.mean)
        return np.asarray((square - share**2) / self.people)


def _difference(one: _Subgroup, other: _Subgroup, outcome: int) -> Estimate:
    first, second = one.shares[outcome], other.shares[outcome]
    estimate, se = first.estimate - second.estimate, float(np.hypot(first.se, second.se))
    centre = float(one.centre[outcome] - other.centre[outcome])
    margin = Z95 * float(np.sqrt(one.variance[outcome] + other.variance[outcome]))
    return signed_estimate(estimate, se, centre, margin)


def _p_values(one: _Subgroup, other: _Subgroup) -> Floats:
    """Return a two-sided p-value for each outcome, or NaN if either subgroup is too small."""
    if min(one.people, other.people) < LEAST_TO_TEST:
        return np.full(len(one.mean), np.nan)
    common = (one.people * one.mean + other.people * other.mean) / (one.people + other.people)
    # A small subgroup's own variance can be far too low, so use at least that under the null.
    variance = np.maximum(
        one.variance + other.variance, one.variance_at(common) + other.variance_at(common)
    )
    gap = np.minimum(np.abs(one.mean - other.mean), np.abs(one.centre - other.centre))
    return np.asarray(2 * ndtr(-gap / np.sqrt(variance)))


def holm(p: Floats) -> Floats:
    """Adjust p-values by Holm's method. A NaN stands for a test that was not made."""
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
    """Return the differences with their p-values adjusted as one family of comparisons."""
    adjusted_p = holm(np.array([d.p for d in differences], dtype=float))
    return [
        replace(difference, p=None if np.isnan(p) else float(p))
        for difference, p in zip(differences, adjusted_p, strict=True)
    ]


def share_differences(
    tallies: Sequence[Tally], outcomes: Sequence[int], answers: int | None = None
) -> list[Difference]:
    """Compare the shares of disjoint subgroups, one tally each. P-values are left unadjusted.

    With `answers`, the shares are among those whose true outcome is below that number.
    """
    if answers:
        return _among_answered(tallies, answers, outcomes, lambda own: own.shares(answers))
    groups = {number: _Subgroup(tally) for number, tally in enumerate(tallies) if tally.people}
    found = []
    for i, j in _compared_pairs({number: group.people for number, group in groups.items()}):
        p = [None if np.isnan(p) else float(p) for p in _p_values(groups[i], groups[j])]
        found += [Difference(i, j, v, _difference(groups[i], groups[j], v), p[v]) for v in outcomes]
    return found


def merged_differences(
    tallies: Sequence[Tally], outcomes: Sequence[int], answers: int | None = None
) -> list[Difference]:
    """Do as `share_differences` does, for the share of these outcomes together."""
    if not answers:
        return share_differences([collapsed(tally, outcomes) for tally in tallies], [0])
    sets = with_rest(outcomes, answers)
    return _among_answered(tallies, answers, [0], lambda own: own.merged(sets, answers))


def _among_answered(
    tallies: Sequence[Tally],
    answers: int,
    outcomes: Sequence[int],
    shares: Callable[[NoisyHolders], list[Estimate] | None],
) -> list[Difference]:
    """Compare the subgroups in which enough answered for there to be `shares`."""
    holders = {n: NoisyHolders.of_tally(tally) for n, tally in enumerate(tallies) if tally.people}
    known = {number: given for number, own in holders.items() if (given := shares(own))}
    answered = {number: float(holders[number].counts[:answers].sum()) for number in known}
    pairs, found = _compared_pairs(answered), []
    for (i, j), outcome in itertools.product(pairs, outcomes):
        gap = gap_between(known[i][outcome], known[j][outcome])
        testable = round(min(answered[i], answered[j])) >= LEAST_TO_TEST
        found.append(Difference(i, j, outcome, gap, p_of_gap(gap) if testable else None))
    return found


def _p_of_means(one: Sums, other: Sums) -> float:
    """Test two means by Welch's t-test and by Student's, and return the larger p-value.

    A small subgroup often lacks the rare high values of a skewed number. Its own variance is then
    far too low, and Welch's test alone would call like subgroups different.
    """
    gap = abs(one.total / one.people - other.total / other.people)
    errors = [own.variance / own.people for own in (one, other)]
    if not any(errors):
        return 0.0 if gap else 1.0
    freedoms = [one.people - 1, other.people - 1]
    welchs = sum(errors) ** 2 / (errors[0] ** 2 / freedoms[0] + errors[1] ** 2 / freedoms[1])
    pooled = (freedoms[0] * one.variance + freedoms[1] * other.variance) / sum(freedoms)
    tests = (welchs, sum(errors)), (sum(freedoms), pooled / one.people + pooled / other.people)
    return max(float(2 * stdtr(freedom, -gap / math.sqrt(variance))) for freedom, variance in tests)


def mean_differences(sums: Sequence[Sums], span: int) -> list[Difference]:
    """Compare the means of a plain number, as shares of `span`. P-values are left unadjusted."""
    means = (estimate_mean(own, span) if own.people > 1 else None for own in sums)
    known = {number: mean for number, mean in enumerate(means) if mean}
    found = []
    for i, j in _compared_pairs({number: sums[number].people for number in known}):
        testable = min(sums[i].people, sums[j].people) >= LEAST_TO_TEST
        p = _p_of_means(sums[i], sums[j]) if testable else None
        found.append(Difference(i, j, 0, gap_between(known[i], known[j]), p))
    return found


def weighted_differences(
    figures: Sequence[Sequence[WeightedFigure] | None],
    sizes: Sequence[float],
    outcomes: Sequence[int],
) -> list[Difference]:
    """Compare disjoint subgroups, given their figures by outcome and their effective sizes.

    A subgroup with no figures is left out. P-values are left unadjusted.
    """
    known = {number: own for number, own in enumerate(figures) if own}
    pairs, found = _compared_pairs({number: sizes[number] for number in known}), []
    for (i, j), outcome in itertools.product(pairs, outcomes):
        one, other = known[i][outcome], known[j][outcome]
        gap = gap_between(one.found, other.found, one.correlation(other))
        testable = round(min(sizes[i], sizes[j])) >= LEAST_TO_TEST
        found.append(Difference(i, j, outcome, gap, p_of_gap(gap) if testable else None))
    return found


def break_down(tallies: Sequence[Tally], yes: int = 0) -> Breakdown:
    """Compare disjoint subgroups, one tally each. Of two outcomes, only `yes` needs comparing."""
    # The second of two outcomes is the mirror image of the first.
    count = tallies[0].design.outcomes if tallies else 2
    return Breakdown(
        [tally.people for tally in tallies],
        [estimate_shares(tally) if tally.people else None for tally in tallies],
        with_holm(share_differences(tallies, [yes] if count == 2 else range(count))),
    )
