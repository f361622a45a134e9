"""The association between two items, corrected for the randomization of both.

The two reports are drawn independently, given the answers and the level. So the product of a
person's two debiased reports is unbiased for their holding both outcomes, at any level.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import chdtrc

from dpsurvey.analysis.shares import (
    PSEUDO_REPORTS,
    estimate_shares,
    lone_report_variance,
    multiplier,
    signed_estimate,
    with_intervals,
)
from dpsurvey.analysis.tally import Design, Estimate, Floats, Tally
from dpsurvey.errors import InvalidInput

# This is enough for two items of 30 options, each with a skip and a "not asked".
MAX_CELLS = 32 * 32
# A joint share's variance is at least this part of what it is if all choose their levels alike.
_PART_OF_USUAL = 0.9


@dataclass(frozen=True)
class Association:
    """Joint shares and correlations, indexed [outcome of the first item][outcome of the second].

    A correlation is the phi coefficient between holding the one outcome and holding the other. It
    is None if either share may be 0 or 1. `p` tests that the two answers are independent, and is
    None if the reports of either do not vary.
    """

    responses: int
    joint: list[list[Estimate]]
    correlation: list[list[Estimate | None]]
    p: float | None


class _PairMoments:
    """Means over people for each pair of outcomes, with `pseudo` pseudo-reports added evenly."""

    def __init__(self, table: Floats, first: Design, second: Design, pseudo: float) -> None:
        sizes = table.sum(axis=(1, 2), keepdims=True)
        rows, columns = table.sum(axis=2, keepdims=True), table.sum(axis=1, keepdims=True)
        # Each pair of outcomes gets a 2 x 2 table of hits and misses at each level.
        cells = [[table, rows - table], [columns - table, sizes - rows - columns + table]]
        counts = np.array(cells) + pseudo / 4 * sizes / sizes.sum()
        self.people = float(sizes.sum()) + pseudo
        self._designs, self._mix = (first, second), sizes.ravel() / sizes.sum()
        self._weights = counts / self.people
        self.x = self._debiased(first)[:, None, :, :, None]
        self.y = self._debiased(second)[None, :, :, None, :]

    @staticmethod
    def _debiased(design: Design) -> Floats:
        return np.asarray(np.array([1 - design.floor, -design.floor]) * design.weight[:, None])

    def mean(self, values: Floats) -> Floats:
        return np.asarray((self._weights * values).sum(axis=(0, 1, 2)))

    def error(self, values: Floats) -> Floats:
        return np.asarray(np.sqrt(self.mean((values - self.mean(values)) ** 2) / self.people))

    def usual_error(self) -> Floats:
        """Return the joint shares' standard errors if the level does not depend on the answers.

        The observed ones are too small when the few people at a noisy level happen to send no pair.
        """
        (a1, b1), (a2, b2) = (design.square_terms() for design in self._designs)
        x, y, both = (np.clip(self.mean(own), 0, 1) for own in (self.x, self.y, self.x * self.y))
        terms = ((a1, a2, 1), (b1, a2, x), (a1, b2, y), (b1, b2, both))
        square = sum(share * ((one.T * self._mix) @ other) for one, other, share in terms)
        lone = lone_report_variance(self._designs[0].weight * self._designs[1].weight)
        return np.asarray(
            np.sqrt(np.maximum(square - both**2, 0) * self.people + lone) / self.people
        )

    def correlation(self) -> tuple[Floats, Floats]:
        """Return phi, and its standard error by the delta method."""
        mx, my = self.mean(self.x), self.mean(self.y)
        vx, vy = np.maximum(mx * (1 - mx), 1e-12), np.maximum(my * (1 - my), 1e-12)
        product = (self.x - mx) * (self.y - my) / np.sqrt(vx * vy)
        phi = self.mean(product)
        margins = (0.5 - mx) / vx * self.x + (0.5 - my) / vy * self.y
        return phi, self.error(product - phi * margins)


def _centred(counts: Floats, design: Design) -> Floats:
    """Return z minus its mean, as level x report x outcome, without the redundant last outcome."""
    z = (np.eye(design.outcomes) - design.floor[:, None, :]) * design.weight[:, None, None]
    return np.asarray(z - np.einsum("lr,lrv->v", counts, z) / counts.sum())[:, :, :-1]


def _independence_p(table: Floats, first: Design, second: Design) -> float | None:
    """Run a score test that all covariances are zero. With one level it is Pearson's chi-square."""
    rows, columns = table.sum(axis=2), table.sum(axis=1)
    if min((rows.sum(axis=0) > 0).sum(), (columns.sum(axis=0) > 0).sum()) < 2:
        return None
    x, y = _centred(rows, first), _centred(columns, second)
    score = (x.transpose(0, 2, 1) @ table @ y).sum(axis=0).ravel()
    xx, yy = np.einsum("liu,liw->liuw", x, x), np.einsum("ljv,ljz->ljvz", y, y)

    def p_with(counts: Floats) -> float:
        inner = np.einsum("lij,ljvz->livz", counts, yy, optimize=True)
        spread = np.einsum("liuw,livz->uvwz", xx, inner, optimize=True)
        values, vectors = np.linalg.eigh(spread.reshape(len(score), len(score)))
        kept = values > 1e-11 * values.max()
        if not kept.any():
            return 1.0
        return float(chdtrc(kept.sum(), ((score @ vectors)[kept] ** 2 / values[kept]).sum()))

    # Observed counts understate the variance when a rare cell is empty. Expected counts may do
    # so when the level depends on both answers. The larger p-value is safe in either case.
    expected = p_with(rows[:, :, None] * columns[:, None, :] / rows.sum(axis=1)[:, None, None])
    return expected if len(table) == 1 else max(expected, p_with(table))


def _doubts(counts: Floats, design: Design) -> list[float | None]:
    """Say how much each share adds to a correlation's variance, or None if it may be 0 or 1.

    A correlation divides by the share's distance from 0 and 1. Where its interval only just leaves
    those out, noise has probably inflated that distance, and the correlation's usual error is too
    small. The doubt fades as the gap beyond the interval grows to be larger than the interval.
    """
    return [
        (max((own.estimate - own.low) / own.low, (own.high - own.estimate) / (1 - own.high)) / 2)
        ** 2
        if own.low > 0 and own.high < 1
        else None
        for own in estimate_shares(Tally(counts, design))
    ]


def check_size(first_outcomes: int, second_outcomes: int) -> None:
    if first_outcomes * second_outcomes > MAX_CELLS or max(first_outcomes, second_outcomes) > 64:
        raise InvalidInput.at(
            "outcomes", f"the limits are 64 for one question and {MAX_CELLS:,} pairs of them"
        )


def estimate_association(counts: ArrayLike, first: Design, second: Design) -> Association:
    """Estimate the association from counts of level x first report x second report."""
    check_size(first.outcomes, second.outcomes)
    table = np.asarray(counts, dtype=float)
    present = table.sum(axis=(1, 2)) > 0
    if not present.any():
        raise InvalidInput.at("reports", "there are none")
    table, first, second = table[present], first.select(present), second.select(present)
    observed = _PairMoments(table, first, second, pseudo=0)
    padded = _PairMoments(table, first, second, pseudo=2 * PSEUDO_REPORTS)

    both = observed.x * observed.y
    raw, usual, safe = observed.mean(both), observed.error(both), padded.error(both)
    floor = np.maximum(_PART_OF_USUAL**0.5 * padded.usual_error() / safe, 1)
    reach = multiplier(observed.people) * floor
    se = np.where((raw > 0) & (raw < 1) & (usual > 1e-9), usual, safe)
    joint = with_intervals(
        raw.ravel(), se.ravel(), padded.mean(both).ravel(), (reach * safe).ravel()
    )

    (phi, _), (centre, error) = observed.correlation(), padded.correlation()
    rows, columns = _doubts(table.sum(axis=2), first), _doubts(table.sum(axis=1), second)
    width = second.outcomes

    def correlation(u: int, v: int) -> Estimate | None:
        if (one := rows[u]) is None or (other := columns[v]) is None:
            return None
        margin = reach[u, v] * error[u, v] * math.sqrt(1 + one + other)
        return signed_estimate(*map(float, (phi[u, v], error[u, v], centre[u, v], margin)))

    correlations = [[correlation(u, v) for v in range(width)] for u in range(first.outcomes)]
    return Association(
        round(observed.people),
        [joint[start : start + width] for start in range(0, len(joint), width)],
        correlations,
        _independence_p(table, first, second),
    )
