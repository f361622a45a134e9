"""What a plan of releases costs under basic, advanced, zCDP and Renyi composition.

Each figure is a valid epsilon at the given delta if the plan is fixed in advance. The ledger lets a
release depend on earlier ones, so it uses only basic composition or zCDP.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import checks
from dpsurvey.privacy.accounting import Concentration

Floats = NDArray[np.float64]

# Every Renyi order gives a valid bound, so a grid can only err on the safe side. Up to 63
# these are the usual orders, so that figures agree with other accountants'.
_ORDERS: Floats = np.concatenate(
    [np.arange(11, 110) / 10, np.arange(11, 64), np.geomspace(64, 2**24, 433)]
)
# These limits keep every figure finite.
MAX_COUNT, MAX_EPSILON, MIN_SIGMA = 10**9, 100, 1e-3


def _check_count(count: int) -> None:
    checks.whole("count", count)
    if count > MAX_COUNT:
        raise InvalidInput.at("count", f"must be at most {MAX_COUNT:,}")


@dataclass(frozen=True)
class Laplace:
    """`count` releases that are each epsilon-DP: Laplace noise, or any other pure mechanism."""

    count: int
    epsilon: float

    def __post_init__(self) -> None:
        _check_count(self.count)
        checks.positive("epsilon", self.epsilon)
        if self.epsilon > MAX_EPSILON:
            raise InvalidInput.at("epsilon", f"must be at most {MAX_EPSILON}")

    @property
    def rho(self) -> float:
        return self.epsilon**2 / Concentration.PURE.value

    def divergences(self) -> Floats:
        """Return the largest Renyi divergence that any epsilon-DP step can have, at each order."""
        # This is the formula for randomized response. Discrete Laplace noise reaches it too.
        e = self.epsilon
        moment = np.logaddexp(_ORDERS * e, (1 - _ORDERS) * e) - np.logaddexp(0, e)
        return np.asarray(np.maximum(moment, 0) / (_ORDERS - 1))


@dataclass(frozen=True)
class Exponential(Laplace):
    """`count` choices by the exponential mechanism, whose bounded range quarters its rho."""

    @property
    def rho(self) -> float:
        return self.epsilon**2 / Concentration.BOUNDED_RANGE.value

    def divergences(self) -> Floats:
        return np.minimum(super().divergences(), _ORDERS * self.rho)


@dataclass(frozen=True)
class Gaussian:
    """`count` releases with Gaussian noise of `sigma` times their L2 sensitivity."""

    count: int
    sigma: float

    def __post_init__(self) -> None:
        _check_count(self.count)
        checks.positive("sigma", self.sigma)
        if self.sigma < MIN_SIGMA:
            raise InvalidInput.at("sigma", f"must be at least {MIN_SIGMA}")

    @property
    def rho(self) -> float:
        return 0.5 / self.sigma / self.sigma

    def divergences(self) -> Floats:
        return _ORDERS * self.rho


PlannedStep = Laplace | Exponential | Gaussian


@dataclass(frozen=True)
class Composition:
    """A plan's epsilon at `delta` by each method; None where the method does not apply."""

    delta: float
    basic: float | None
    advanced: float | None = None
    zcdp: float | None = None
    renyi: float | None = None
    # This is only for comparing with other accountants: the app's Laplace noise is discrete.
    renyi_continuous: float | None = None

    @property
    def best(self) -> str:
        """The name of the least figure that holds for the app's own noise."""
        figures = {name: getattr(self, name) for name in ("basic", "advanced", "zcdp", "renyi")}
        return min((name for name in figures if figures[name] is not None), key=figures.__getitem__)


def _continuous_divergences(step: PlannedStep) -> Floats:
    """Return the Renyi divergence at each order if Laplace noise were continuous."""
    if type(step) is not Laplace:
        return step.divergences()
    e, both = step.epsilon, 2 * _ORDERS - 1
    up, down = np.log(_ORDERS / both), np.log((_ORDERS - 1) / both)
    moment = np.logaddexp(up + (_ORDERS - 1) * e, down - _ORDERS * e)
    return np.asarray(np.maximum(moment, 0) / (_ORDERS - 1))


def _renyi_epsilon(
    plan: Sequence[PlannedStep], curve: Callable[[PlannedStep], Floats], delta: float
) -> float:
    total = np.sum([step.count * curve(step) for step in plan], axis=0)
    to_epsilon = np.log1p(-1 / _ORDERS) - (math.log(delta) + np.log(_ORDERS)) / (_ORDERS - 1)
    return max(float(np.min(total + to_epsilon)), 0.0)


def compose(plan: Sequence[PlannedStep], delta: float) -> Composition:
    """Add up a plan. Only basic works with delta = 0; only zCDP and Renyi take Gaussian steps."""
    checks.delta(delta)
    if not plan:
        raise InvalidInput.at("plan", "must have at least one release")
    pure = [step for step in plan if isinstance(step, Laplace)]
    all_pure = len(pure) == len(plan)
    basic = math.fsum(step.count * step.epsilon for step in pure) if all_pure else None
    if not delta:
        if not all_pure:
            raise InvalidInput.at("delta", "must be above 0 for Gaussian noise")
        return Composition(delta, basic)
    log = -math.log(delta)
    squares = sum(step.count * step.epsilon**2 for step in pure)
    drift = sum(step.count * step.epsilon * math.expm1(step.epsilon) for step in pure)
    rho = sum(step.count * step.rho for step in plan)
    return Composition(
        delta,
        basic,
        advanced=math.sqrt(2 * log * squares) + drift if all_pure else None,
        zcdp=rho + 2 * math.sqrt(rho * log),
        renyi=_renyi_epsilon(plan, lambda step: step.divergences(), delta),
        renyi_continuous=_renyi_epsilon(plan, _continuous_divergences, delta),
    )
