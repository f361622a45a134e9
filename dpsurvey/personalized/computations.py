"""Computations for a `Plan`.

Each is epsilon-DP when a row is replaced and, as it divides by the public `size` and never by
len(rows), also when one is added or removed. So each may run under `sample`.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import minimize
from scipy.special import expit

from dpsurvey.errors import InvalidInput
from dpsurvey.personalized.columns import Floats, flags, numbers
from dpsurvey.privacy import checks, noise

# The optimiser stops with a gradient shorter than this, over `size`.
_TOLERANCE = 1e-3
# Coefficients are rounded to a grid with this many steps to the sensitivity, for each feature.
_STEPS = 1024
_MIN_REGULARIZATION = 1e-6


@dataclass(frozen=True)
class Count:
    """How many rows are 1, scaled to a table of `out_of` rows. `Count(1)` gives the share.

    A row moves the count by at most 1. The result is not brought into range, as that would bias
    the combination of groups.
    """

    out_of: float

    def __post_init__(self) -> None:
        checks.positive("out_of", self.out_of)

    def check(self, rows: ArrayLike) -> None:
        flags("rows", rows)

    def __call__(self, rows: ArrayLike, epsilon: float, size: float) -> float:
        checks.positive("epsilon", epsilon)
        checks.positive("size", size)
        ones = int(flags("rows", rows).sum())
        (noisy,) = noise.laplace([ones], noise.rounded_up(1 / Fraction(float(epsilon))))
        return noisy * self.out_of / size


def _signed_features(rows: ArrayLike) -> Floats:
    """Each row's features, shortened to length 1 if longer, and negated where the label is 0."""
    table = numbers("rows", rows, dimensions=2)
    if table.shape[1] < 2:
        raise InvalidInput.at("rows", "must have at least one feature, then the label")
    signs = np.where(flags("labels", table[:, -1]), 1.0, -1.0)
    # Dividing by the largest entry first keeps the squares from overflowing.
    features = table[:, :-1] / np.maximum(np.abs(table[:, :-1]).max(axis=1, keepdims=True), 1)
    lengths = np.maximum(np.linalg.norm(features, axis=1), 1)
    return np.asarray(features * (signs / lengths)[:, None])


@dataclass(frozen=True)
class _LinearClassifier(ABC):
    """Output perturbation (Chaudhuri, Monteleoni and Sarwate 2011), with exact noise.

    The objective, sum of losses / size + regularization x |w|**2 / 2, is strongly convex, and a
    row's gradient is no longer than 1. So a neighbour moves the minimum by at most
    2 / (size x regularization) in L2, and each of the two fits is within its gradient's length
    over the regularization of that minimum. The fit is rounded to a grid and gets discrete
    Laplace noise for sqrt(features) times that distance, plus one step a feature for the rounding.
    """

    regularization: float = 0.01

    def __post_init__(self) -> None:
        checks.positive("regularization", self.regularization)
        if self.regularization < _MIN_REGULARIZATION:
            raise InvalidInput.at("regularization", f"must be at least {_MIN_REGULARIZATION:g}")

    @abstractmethod
    def _loss(self, margins: Floats) -> tuple[Floats, Floats]:
        """Convex losses and their slopes. Slopes are from -1 to 0 and curvature is at most 1."""

    def _fit(self, signed: Floats, size: float) -> Floats:
        def objective(w: Floats) -> tuple[float, Floats]:
            losses, slopes = self._loss(signed @ w)
            value = losses.sum() / size + self.regularization * (w @ w) / 2
            return float(value), slopes @ signed / size + self.regularization * w

        # The other half of the tolerance is left for floating-point error.
        enough, features = _TOLERANCE / size / 2, signed.shape[1]
        w: Floats = minimize(
            objective,
            np.zeros(features),
            jac=True,
            method="L-BFGS-B",
            options={"gtol": enough / math.sqrt(features), "ftol": 0},
        ).x
        # L-BFGS may stop short, and failing on some tables would tell them apart. These steps
        # always converge.
        step = 1 / (len(signed) / size + self.regularization)
        while np.linalg.norm(gradient := objective(w)[1]) > enough:
            w = w - step * gradient
        return w

    def check(self, rows: ArrayLike) -> None:
        _signed_features(rows)

    def __call__(self, rows: ArrayLike, epsilon: float, size: float) -> Floats:
        checks.positive("epsilon", epsilon)
        checks.positive("size", size)
        signed = _signed_features(rows)
        features = signed.shape[1]
        sensitivity = 2 * (1 + _TOLERANCE) / (size * self.regularization)
        grid = sensitivity / (_STEPS * features)
        moved = math.ceil(math.sqrt(features) * _STEPS * features) + features
        steps = [round(value) for value in (self._fit(signed, size) / grid).tolist()]
        noisy = noise.laplace(steps, noise.rounded_up(moved / Fraction(float(epsilon))))
        return np.asarray(np.array(noisy, dtype=float) * grid)


@dataclass(frozen=True)
class LogisticRegression(_LinearClassifier):
    """Coefficients w, from rows of features followed by a 0 or 1 label. Predict `x @ w > 0`.

    Features longer than 1 are shortened to 1, row by row. For an intercept add a constant feature.
    """

    def _loss(self, margins: Floats) -> tuple[Floats, Floats]:
        return np.logaddexp(0, -margins), -expit(-margins)


@dataclass(frozen=True)
class LinearSVM(_LinearClassifier):
    """Like `LogisticRegression`, with the hinge loss, rounded off between margins 0.5 and 1.5.

    The rounding (Huber's) gives the loss a gradient, by which the fit is known to be close enough.
    """

    def _loss(self, margins: Floats) -> tuple[Floats, Floats]:
        short = np.clip(1.5 - margins, 0, 1)
        return short**2 / 2 + np.maximum(0.5 - margins, 0), -short
