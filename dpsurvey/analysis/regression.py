"""Logistic regression of a randomized yes/no answer on plain predictors."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from scipy.special import ndtr

from dpsurvey.analysis.objective import SATURATED, Objective, Point
from dpsurvey.analysis.predictors import ModelMatrix, Predictor, no_fit
from dpsurvey.analysis.profile import Profile
from dpsurvey.analysis.raking import design_effect
from dpsurvey.analysis.rows import Mask, Rows
from dpsurvey.analysis.tally import Z95, Floats

_MAX_STEPS = 200
# Wald's intervals, which R gives too, are used while the fitted log-odds have at most this standard
# error in every direction. The objective is then close to a parabola, so they cover as they should.
_WALD_UP_TO = 0.12
_MAX_PROFILED_TERMS = 30
# A weak fit's profile allows up to this much more variance, to hold given that there is a fit.
_MOST_DOUBT = 0.4


@dataclass(frozen=True)
class OddsRatio:
    estimate: float
    low: float
    high: float


@dataclass(frozen=True)
class Term:
    """A coefficient in log-odds, its two-sided p, and a 95% interval that may be unbounded."""

    name: str
    estimate: float
    se: float
    low: float
    high: float
    p: float

    @property
    def odds_ratio(self) -> OddsRatio | None:
        """The odds ratio (for the intercept, the baseline odds), or None if it would overflow."""
        if (self.high if self.high < math.inf else self.estimate) > 700:
            return None
        return OddsRatio(math.exp(self.estimate), math.exp(self.low), math.exp(self.high))

    def as_json(self) -> dict[str, Any]:
        """Return the term's fields for JSON, with null in place of an infinite end."""
        ratio = self.odds_ratio
        return _finite(asdict(self)) | {"odds_ratio": ratio and _finite(asdict(ratio))}


def _finite(fields: dict[str, Any]) -> dict[str, Any]:
    return {name: None if v in (math.inf, -math.inf) else v for name, v in fields.items()}


@dataclass(frozen=True)
class Regression:
    """A fitted regression. `references` names each categorical predictor's reference category.

    A maximum-likelihood fit has a `log_likelihood`, and errors from the observed information. Any
    other has None, and sandwich errors. `intervals` is "wald" or "profile", as are the p-values.
    """

    responses: int
    missing: int
    terms: list[Term]
    references: dict[str, str]
    log_likelihood: float | None
    intervals: str


def _refuse_separation(matrix: ModelMatrix, objective: Objective, place: Floats) -> None:
    """Refuse the fit if the rows whose chance is not 0 or 1 leave a coefficient undetermined."""
    inside = objective.gram(place, lambda row: np.where(abs(row.log_odds) < SATURATED, 1.0, 0))
    values, vectors = np.linalg.eigh(inside / matrix.people)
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


def _solve(matrix: ModelMatrix, objective: Objective) -> Point:
    """Find the maximum by Newton's method, or Fisher scoring where the objective is not concave."""
    point = objective.at(np.zeros(len(matrix.names)))
    for _ in range(_MAX_STEPS):
        values, vectors = np.linalg.eigh(point.information)
        concave = values[0] > 0
        if not concave:
            expected = objective.gram(point.place, lambda row: row.expected)
            values, vectors = np.linalg.eigh(expected)
            values = np.maximum(values, 1e-15 * values[-1] + 1e-200)
        step = vectors @ (point.gradient @ vectors / values)
        relative, stride = objective.stride(point.place, step)
        if concave and relative < 1e-6:
            return objective.at(point.place + step)
        least = point.height - 1e-13 * abs(point.height)
        for _ in range(200):
            # A long stride could land on the flat far side of a maximum and pass for separation.
            if stride <= 3 and (new := objective.at(point.place + step)).height >= least:
                break
            step = step / 2
            _, stride = objective.stride(point.place, step)
        else:
            break
        point = new
        if point.saturated:
            _refuse_separation(matrix, objective, point.place)
    raise no_fit(
        "no_convergence",
        "the fit did not converge: the reports are too noisy for this many terms. Use fewer "
        "predictors, or collect more responses",
    )


def _term(name: str, estimate: float, se: float, profile: Profile | None) -> Term:
    if profile:
        down, up, z = float(profile.reach(-1)), float(profile.reach(1)), profile.z_at(-estimate)
    else:
        down, up, z = Z95 * se, Z95 * se, abs(estimate) / se
    return Term(name, estimate, se, estimate - down, estimate + up, float(2 * ndtr(-z)))


def _at_effective_size(weight: Floats, count: Floats, used: Mask) -> Floats:
    """Scale weights to add up to Kish's effective size, so that the model's variance is apt."""
    count, own = count[used], weight[used]
    return np.asarray(weight * count.sum() / design_effect(count, own) / (count @ own))


def fit_logistic(
    rows: Rows, predictors: Sequence[Predictor], *, yes: int, no: int, weight: Floats | None = None
) -> Regression:
    """Fit the odds that the true outcome is `yes` rather than `no`, or raise `NoFit`.

    Rows with a missing predictor are left out and counted. With survey weights above 0 in
    `weight`, each person's equation is weighted, and the errors are sandwich ones (Binder 1983).
    """
    used = np.logical_and.reduce([rows.count > 0, *(p.known for p in predictors)])
    if not used.any():
        raise no_fit("too_few", "no row has a report and a value for every predictor")
    people, missing = (round(float(rows.count.sum(where=own))) for own in (used, ~used))
    if weight is not None:
        weight = _at_effective_size(weight, rows.count, used)
        rows = replace(rows, count=rows.count * weight)
    tally = replace(rows, count=rows.count * used).tally()
    matrix = ModelMatrix(predictors, used, rows.count)
    objective = Objective(matrix, rows, tally, yes, no)
    if objective.answered <= 1e-9:
        raise no_fit("too_few", "the reports suggest that nobody answered yes or no")

    top = _solve(matrix, objective)
    covariance = np.linalg.inv(top.information)
    is_mle = weight is None and rows.design.outcomes == 2 and np.count_nonzero(tally.sizes) == 1
    least = ((matrix.to_terms @ covariance) * matrix.to_terms).sum(axis=1)
    if not is_mle:
        if weight is None:
            scores = objective.gram(top.place, lambda row: row.score**2)
        else:
            # A person's score is weighted, so its square takes the weight twice.
            twice = Objective(matrix, replace(rows, count=rows.count * weight), tally, yes, no)
            scores = twice.gram(top.place, lambda row: row.score**2) * people / (people - 1)
        covariance = covariance @ scores @ covariance
        # A sandwich error rests on the few rows that bear on its term, and is then often too small.
        # So a profile allows at least the model's variance, times the dispersion of all the rows.
        least *= max(np.trace(scores) / np.trace(top.information), 1)
    # Where noise could account for every yes, a fit is found only if the noise makes a pattern.
    least *= 1 + np.interp(objective.clearance, (2, 5), (_MOST_DOUBT, 0))
    variances = ((matrix.to_terms @ covariance) * matrix.to_terms).sum(axis=1)
    if not (np.isfinite(variances) & (variances > 0)).all():
        raise no_fit("too_few", "there are too few responses to give standard errors")
    profiled = (
        np.linalg.eigvalsh(covariance)[-1] > _WALD_UP_TO**2
        and objective.is_small
        and len(matrix.names) <= _MAX_PROFILED_TERMS
    )
    terms = [
        _term(
            name,
            float(row @ top.place),
            math.sqrt(variance),
            Profile(objective, top, row, max(variance, floor)) if profiled else None,
        )
        for name, row, variance, floor in zip(
            matrix.names, matrix.to_terms, variances, least, strict=True
        )
    ]
    return Regression(
        responses=people,
        missing=missing,
        terms=terms,
        references=matrix.references,
        log_likelihood=top.height if is_mle else None,
        intervals="profile" if profiled else "wald",
    )
