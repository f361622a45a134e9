"""A count and two classifiers that a `Plan` can run.

Each is epsilon-DP when a row is replaced. Each divides by the public `size` and never by len(rows),
so it is also epsilon-DP when a row is added or removed, as `sample` requires.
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

# The optimiser stops once the gradient is shorter than this divided by `size`.
_TOLERANCE = 1e-3
# Coefficients are rounded to multiples of the sensitivity / (_STEPS x the number of features).
_STEPS = 1024
_MIN_REGULARIZATION = 1e-6


@dataclass(frozen=True)
class Count:
    """A noisy count of the rows that are 1, scaled to `out_of` rows. `Count(1)` gives the share.

    The sensitivity is 1. The result may be out of range: clipping it would bias the groups' mean.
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
    """Return each row's features, shortened to length 1 if longer, and negated for label 0."""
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
    """A classifier with noise on its fitted coefficients (Chaudhuri, Monteleoni and Sarwate 2011).

    The objective, sum of losses / size + regularization x |w|**2 / 2, is strongly convex, and a
    row's gradient is no longer than 1. So a neighbour moves the minimum by at most
    2 / (size x regularization) in L2, and each of the two fits is within its gradient's length
    over the regularization of its minimum. The fit is rounded to a grid and gets discrete Laplace
    noise. Its L1 sensitivity is sqrt(features) times the sum of those three distances, plus one
    grid step a feature for the rounding.
    """

    regularization: float = 0.01

    def __post_init__(self) -> None:
        checks.positive("regularization", self.regularization)
        if self.regularization < _MIN_REGULARIZATION:
            raise InvalidInput.at("regularization", f"must be at least {_MIN_REGULARIZATION:g}")

    @abstractmethod
    def _loss(self, margins: Floats) -> tuple[Floats, Floats]:
        """Return the losses and their slopes. Slopes must be from -1 to 0, curvature 0 to 1."""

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
        # L-BFGS may stop short, and an error on only some tables would reveal something of them.
        # So finish with gradient descent, which always converges at this step size.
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
    """A private logistic regression on rows that hold features and then a label of 0 or 1.

    It returns coefficients w; predict with `x @ w > 0`. For an intercept, add a constant feature. A
    row whose features are longer than 1 is shortened to 1.
    """

    def _loss(self, margins: Floats) -> tuple[Floats, Floats]:
        return np.logaddexp(0, -margins), -expit(-margins)


@dataclass(frozen=True)
class LinearSVM(_LinearClassifier):
    """A private support vector machine, which is used in the same way as `LogisticRegression`.

    The hinge loss is smoothed (Huber) for margins of 0.5 to 1.5, as the stopping rule needs slopes.
    """

    def _loss(self, margins: Floats) -> tuple[Floats, Floats]:
        short = np.clip(1.5 - margins, 0, 1)
        return short**2 / 2 + np.maximum(0.5 - margins, 0), -short
