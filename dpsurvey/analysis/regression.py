"""Logistic regression of a randomized yes/no answer on plain predictors.

With z the debiased yes, t the debiased "yes or no" (1 when there is no other outcome) and m
the logistic mean, the fit solves  sum x m(1 - m) / V(m) (z - t m) = 0,  where
V(m) = m(1 - m) + A + B m. A and B are averaged over everyone, not taken from each person's
level, so the fit stays consistent when the choice of level depends on the answer. With extra
outcomes, such as a skip, m is the chance of a yes among those whose true answer is yes or no.

V factors as (m + below)(1 - m + above), which gives the equation an objective to climb. With one
design and two outcomes that objective is the log-likelihood.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

from dpsurvey.analysis.predictors import ModelMatrix, Predictor, model_matrix, no_fit
from dpsurvey.analysis.rows import Rows
from dpsurvey.analysis.tally import Z95, Floats

_MOST_STEPS = 200
# Beyond these log-odds a fitted chance is 0 or 1 for all purposes.
_SATURATED = 18


@dataclass(frozen=True)
class OddsRatio:
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Term:
    """A coefficient in log-odds, with its 95% Wald interval and two-sided p-value."""

    name: str
    estimate: float
    se: float
    low: float
    high: float
    p: float

    @property
    def odds_ratio(self) -> OddsRatio | None:
        """For the intercept, the baseline odds. None if it is too large for a float."""
        if self.high > 700:
            return None
        return OddsRatio(math.exp(self.estimate), math.exp(self.low), math.exp(self.high))


@dataclass(frozen=True)
class Regression:
    """`references` gives each categorical predictor's reference group.

    `log_likelihood` is there when the fit is the maximum-likelihood one, whose errors come from
    the observed information. Where it is None they are sandwich errors.
    """

    responses: int
    missing: int
    terms: list[Term]
    references: dict[str, str]
    log_likelihood: float | None


class _Objective:
    def __init__(self, rows: Rows, yes: int, no: int) -> None:
        self.count = rows.count
        z_yes, z_no = rows.debiased(yes), rows.debiased(no)
        self.answered = float(self.count @ (z_yes + z_no) / self.count.sum())
        noise = rows.design.square_terms()[0][rows.level]
        at_0, at_1 = (float(self.count @ noise[:, v] / self.count.sum()) for v in (yes, no))
        # V(0) = at_0 and V(1) = at_1; these forms of its roots are exact when either is zero.
        tilt = at_1 - at_0
        self.width = math.sqrt((1 + tilt) ** 2 + 4 * at_0)
        self.below = 2 * at_0 / (self.width + 1 + tilt) if at_0 else 0.0
        self.above = 2 * at_1 / (self.width + 1 - tilt) if at_1 else 0.0
        self.width = 1 + self.below + self.above
        self.hits = (z_yes + self.below * (z_yes + z_no)) / self.width
        self.misses = (z_no + self.above * (z_yes + z_no)) / self.width

    @staticmethod
    def _chances(odds: Floats) -> tuple[Floats, Floats]:
        bounded = np.clip(odds, -300, 300)
        return expit(bounded), expit(-bounded)

    def at(self, odds: Floats) -> float:
        m, rest = self._chances(odds)
        up, down = (m + self.below) / self.width, (rest + self.above) / self.width
        return float(self.count @ (self.hits * np.log(up) + self.misses * np.log(down)))

    def derivatives(self, odds: Floats) -> tuple[Floats, Floats, Floats]:
        """For one person of each row: the score, and the observed and expected information."""
        m, rest = self._chances(odds)
        up, down = m * rest / (m + self.below), m * rest / (rest + self.above)
        score = self.hits * up - self.misses * down
        observed = self.hits * up**2 + self.misses * down**2 - score * (rest - m)
        return score, observed, self.answered * up * down


def _gram(basis: Floats, weights: Floats) -> Floats:
    return (basis.T * weights) @ basis


def _refuse_separation(matrix: ModelMatrix, odds: Floats, count: Floats) -> None:
    """Refuse if the rows with a chance inside (0, 1) no longer determine the coefficients."""
    inside = np.abs(odds) < _SATURATED
    if inside.all():
        return
    values, vectors = np.linalg.eigh(_gram(matrix.basis, inside * count / count.sum()))
    if values[0] > 1e-13:
        return
    if inside.any():
        free = vectors[:, values <= 1e-13].T
        terms = dict.fromkeys(name for direction in free for name in matrix.involved(direction))
        who = f"a group marked out by {', '.join(terms)}"
    else:
        who = "everyone"
    raise no_fit(
        "separation",
        f"separation: the reports put the share of yes at 0 or 1 for {who}, so there is no "
        "finite odds ratio. Merge small groups, drop a predictor, or collect more responses",
    )


def _solve(matrix: ModelMatrix, objective: _Objective) -> Floats:
    """Newton's method, with Fisher scoring wherever the objective is not concave."""
    basis, count = matrix.basis, objective.count
    found, odds = np.zeros(basis.shape[1]), np.zeros(len(count))
    height = objective.at(odds)
    for _ in range(_MOST_STEPS):
        score, observed, expected = objective.derivatives(odds)
        values, vectors = np.linalg.eigh(_gram(basis, count * observed))
        concave = values[0] > 0
        if not concave:
            values, vectors = np.linalg.eigh(_gram(basis, count * expected))
            values = np.maximum(values, 1e-15 * values[-1] + 1e-200)
        step = vectors @ ((count * score) @ basis @ vectors / values)
        change = basis @ step
        if concave and (np.abs(change) < 1e-6 * (1 + np.abs(odds))).all():
            return np.asarray(found + step)
        for _ in range(200):
            # A long stride could land on the flat far side of a maximum and pass for separation.
            stride = np.abs(np.clip(odds + change, -10, 10) - np.clip(odds, -10, 10)).max()
            if stride <= 3 and (new := objective.at(odds + change)) >= height - 1e-13 * abs(height):
                break
            step, change = step / 2, change / 2
        else:
            break
        found, odds, height = found + step, odds + change, new
        _refuse_separation(matrix, odds, count)
    raise no_fit(
        "no_convergence",
        "the fit did not converge: the reports are too noisy for this many terms. Use fewer "
        "predictors, or collect more responses",
    )


def fit_logistic(rows: Rows, predictors: Sequence[Predictor], *, yes: int, no: int) -> Regression:
    """Regress "the answer is outcome `yes`, not `no`". Raises `NoFit` if there is no sound fit.

    Rows with a missing predictor are left out and counted.
    """
    used = np.logical_and.reduce([rows.count > 0, *(p.known for p in predictors)])
    if not used.any():
        raise no_fit("too_few", "no row has a report and a value for every predictor")
    missing, rows = round(float(rows.count[~used].sum())), rows.where(used)
    matrix, objective = model_matrix(predictors, used, rows.count), _Objective(rows, yes, no)
    if objective.answered <= 1e-9:
        raise no_fit("too_few", "the reports suggest that nobody answered yes or no")

    found = _solve(matrix, objective)
    odds = matrix.basis @ found
    score, observed, _ = objective.derivatives(odds)
    inverse = matrix.to_terms @ np.linalg.inv(_gram(matrix.basis, rows.count * observed))
    is_mle = rows.design.outcomes == 2 and rows.level.min() == rows.level.max()
    middle = _gram(matrix.basis, rows.count * (observed if is_mle else score**2))
    variances = ((inverse @ middle) * inverse).sum(axis=1)
    if not (np.isfinite(variances) & (variances > 0)).all():
        raise no_fit("too_few", "there are too few responses to give standard errors")
    estimates, errors = (matrix.to_terms @ found).tolist(), np.sqrt(variances).tolist()
    terms = [
        Term(name, b, se, b - Z95 * se, b + Z95 * se, float(2 * ndtr(-abs(b) / se)))
        for name, b, se in zip(matrix.names, estimates, errors, strict=True)
    ]
    likelihood = objective.at(odds) if is_mle else None
    return Regression(round(float(rows.count.sum())), missing, terms, matrix.references, likelihood)
