"""The function that a logistic regression maximises, and its derivatives.

With z the debiased yes, t the debiased "yes or no" (1 when there is no other outcome) and m the
logistic mean, the fit solves  sum x m(1 - m) / V(m) (z - t m) = 0,  where
V(m) = m(1 - m) + A + B m. A and B, from `Design.square_terms`, are averaged over everyone and not
taken from each person's level. That keeps the fit consistent when the choice of level depends on
the answer. With extra outcomes, such as a skip, m is the chance of a yes among those whose true
answer is yes or no.

V factors as (m + below)(1 - m + above), so the equation is the gradient of an objective. With one
design and two outcomes, that objective is the log-likelihood.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from dpsurvey.analysis.predictors import ModelMatrix
from dpsurvey.analysis.rows import Rows
from dpsurvey.analysis.tally import Floats, Tally

# Beyond these log-odds a fitted chance is 0 or 1 for all purposes.
SATURATED = 18
# A larger matrix is made again for each pass, which keeps memory steady.
_MAX_KEPT_CELLS = 1_000_000


@dataclass(frozen=True)
class _Block:
    basis: Floats
    count: Floats
    hits: Floats
    misses: Floats


@dataclass(frozen=True)
class RowTerms:
    """What one person in each row adds to the objective, its gradient and its information."""

    log_odds: Floats
    height: Floats
    score: Floats
    observed: Floats
    expected: Floats


@dataclass(frozen=True)
class Point:
    """The objective's `height` and derivatives at `place`, the coefficients of the basis."""

    place: Floats
    height: float
    gradient: Floats
    information: Floats
    saturated: bool


class Objective:
    def __init__(self, matrix: ModelMatrix, rows: Rows, tally: Tally, yes: int, no: int) -> None:
        """Set up the objective. `tally` must count only the rows that the matrix uses."""
        self._matrix, self._rows, design = matrix, rows, rows.design
        reported = np.eye(design.outcomes)
        z_yes, z_no = (
            (reported[v] - design.floor[:, v, None]) * design.weight[:, None] for v in (yes, no)
        )
        self.answered = float((tally.counts * (z_yes + z_no)).sum() / tally.counts.sum())
        noise = tally.sizes @ design.square_terms()[0] / tally.counts.sum()
        at_0, at_1 = float(noise[yes]), float(noise[no])
        # The rarer of yes and no stands so many standard errors of the randomizing above zero.
        self.clearance = min(
            float((tally.counts * z).sum()) / math.sqrt(max(variance * tally.people, 1e-18))
            for z, variance in ((z_yes, at_0), (z_no, at_1))
        )
        # V(0) = at_0 and V(1) = at_1. These forms of V's roots stay exact when either is zero.
        tilt = at_1 - at_0
        root = math.sqrt((1 + tilt) ** 2 + 4 * at_0)
        self._below = 2 * at_0 / (root + 1 + tilt) if at_0 else 0.0
        self._above = 2 * at_1 / (root + 1 - tilt) if at_1 else 0.0
        self._width = 1 + self._below + self._above
        self._hits = (z_yes + self._below * (z_yes + z_no)) / self._width
        self._misses = (z_no + self._above * (z_yes + z_no)) / self._width
        self.is_small = matrix.rows * len(matrix.names) <= _MAX_KEPT_CELLS
        self._kept = list(self._make_blocks()) if self.is_small else None

    def _make_blocks(self) -> Iterator[_Block]:
        for numbers, basis in self._matrix.blocks():
            rows = self._rows.where(numbers)
            cell = rows.level, rows.outcome
            yield _Block(basis, rows.count, self._hits[cell], self._misses[cell])

    def _blocks(self) -> Iterable[_Block]:
        return self._kept or self._make_blocks()

    def _terms(self, block: _Block, place: Floats) -> RowTerms:
        log_odds = block.basis @ place
        against = np.exp(-np.minimum(np.maximum(log_odds, -300), 300))
        m = 1 / (1 + against)
        rest = against * m
        yes, no = m + self._below, rest + self._above
        up, down = m * rest / yes, m * rest / no
        score = block.hits * up - block.misses * down
        return RowTerms(
            log_odds,
            block.hits * np.log(yes / self._width) + block.misses * np.log(no / self._width),
            score,
            block.hits * up**2 + block.misses * down**2 - score * (rest - m),
            self.answered * up * down,
        )

    def at(self, place: Floats) -> Point:
        height, saturated = 0.0, False
        gradient, information = np.zeros(len(place)), np.zeros((len(place), len(place)))
        for block in self._blocks():
            terms, weighted = self._terms(block, place), block.basis.T * block.count
            height += float(block.count @ terms.height)
            gradient += weighted @ terms.score
            information += (weighted * terms.observed) @ block.basis
            saturated |= bool(np.abs(terms.log_odds).max() >= SATURATED)
        return Point(place, height, gradient, information, saturated)

    def gram(self, place: Floats, weight: Callable[[RowTerms], Floats]) -> Floats:
        """Return the sum over people of their `weight` times x x', where x is their basis row."""
        total = np.zeros((len(place), len(place)))
        for block in self._blocks():
            weights = block.count * weight(self._terms(block, place))
            total += (block.basis.T * weights) @ block.basis
        return total

    def stride(self, place: Floats, step: Floats) -> tuple[float, float]:
        """Return how far `step` moves any log-odds: relatively, and absolutely within ±10."""
        relative = absolute = 0.0
        for block in self._blocks():
            log_odds, change = block.basis @ place, block.basis @ step
            inside = np.minimum(np.maximum([log_odds + change, log_odds], -10), 10)
            relative = max(relative, (np.abs(change) / (1 + np.abs(log_odds))).max())
            absolute = max(absolute, np.abs(inside[0] - inside[1]).max())
        return relative, absolute
