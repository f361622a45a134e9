"""What a share of a budget allows, and what a mechanism costs, in exact fractions.

With delta = 0, epsilons add up. With delta > 0, the budget is converted to a rho of
zero-concentrated DP (zCDP), and rhos add up. Both hold even if earlier releases guide later ones.
"""

import math
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal, localcontext
from enum import Enum
from fractions import Fraction
from functools import cached_property

from dpsurvey.errors import InvalidInput
from dpsurvey.privacy import checks

_GRID = 10**30
MAX_ROUNDS = 20
# This grid holds exactly any share of up to 24 decimals, even when divided among its rounds.
_COST_GRID = math.lcm(*range(1, MAX_ROUNDS + 1)) * 10**24


def as_decimal(number: float) -> Fraction:
    """Return the decimal that was typed, not its binary float, so ten times 0.1 is exactly 1."""
    if not math.isfinite(number):
        raise InvalidInput.at("number", "must be finite")
    return Fraction(repr(float(number)))


def as_charged(cost: Fraction) -> Fraction:
    """Round `cost` up, by less than 1e-32, to a denominator that all charges share.

    Otherwise the ledger's exact sum would grow by dozens of digits with each release.
    """
    return Fraction(math.ceil(cost * _COST_GRID), _COST_GRID)


class Concentration(Enum):
    """How a mechanism's epsilon converts to zCDP: rho = epsilon**2 / this value."""

    PURE = 2  # any epsilon-DP mechanism (Bun and Steinke 2016)
    BOUNDED_RANGE = 8  # the exponential mechanism (Cesar and Rogers 2021)


@dataclass(frozen=True)
class Budget:
    """The (epsilon, delta)-DP that one level is promised for all releases together."""

    epsilon: Fraction
    delta: float = 0.0

    def __post_init__(self) -> None:
        checks.positive("epsilon", self.epsilon)
        checks.delta(self.delta)

    @cached_property
    def rho(self) -> Fraction:
        """The largest rho with rho + 2 sqrt(rho ln(1/delta)) <= epsilon, rounded down."""
        if not self.delta:
            raise InvalidInput.at("delta", "must be above 0 for Gaussian noise and zCDP")
        with localcontext(prec=60):
            log = -Decimal(self.delta).ln()
            epsilon = Decimal(self.epsilon.numerator) / self.epsilon.denominator
            exact = ((log + epsilon).sqrt() - log.sqrt()) ** 2
            return Fraction(int((exact * _GRID).to_integral_value(ROUND_FLOOR)), _GRID)

    def allowance(self, share: Fraction, kind: Concentration = Concentration.PURE) -> Fraction:
        """Return the epsilon that `share` of the budget pays for, rounded down."""
        if not self.delta:
            return share * self.epsilon
        return Fraction(math.isqrt(int(kind.value * share * self.rho * _GRID**2)), _GRID)

    def cost(
        self, epsilon: Fraction, share: Fraction, kind: Concentration = Concentration.PURE
    ) -> Fraction:
        """Return the fraction of the budget spent by running at `epsilon` on an offered `share`."""
        used = epsilon / self.allowance(share, kind)
        return share * (used**2 if self.delta else used)

    def rho_allowance(self, share: Fraction) -> Fraction:
        """Return the rho at which a Gaussian mechanism may run for `share` of the budget."""
        checks.positive("share", share)
        return share * self.rho

    def rho_cost(self, rho: Fraction) -> Fraction:
        """Return the fraction of the budget spent by a Gaussian mechanism that runs at `rho`."""
        return rho / self.rho

    def epsilon_of(self, rho: Fraction) -> float:
        """Return the epsilon that rho-zCDP amounts to at this budget's delta."""
        return float(rho) + 2 * math.sqrt(float(rho) * -math.log(self.delta))
