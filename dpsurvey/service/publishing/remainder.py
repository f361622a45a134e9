"""What can still be spent of a survey's budget. It is exact, and is always written rounded down."""

from collections.abc import Mapping
from dataclasses import dataclass
from decimal import ROUND_DOWN, Context
from fractions import Fraction
from typing import Self

from dpsurvey.model.releases import MIN_SHARE
from dpsurvey.privacy.accounting import as_decimal

# A request's share is a float, which keeps any decimal of this many digits as it was written.
_FLOAT_DIGITS = 15
# So a request for all that is left can leave a trace, which is always smaller than this.
TRACE = Fraction(1, 10**14)


def as_percent(share: Fraction, digits: int, rounding: str = ROUND_DOWN) -> str:
    """Write a share in per cent, without the sign, to so many significant figures."""
    rounded = Context(digits, rounding).divide(100 * share.numerator, share.denominator)
    return f"{rounded.normalize():f}"


@dataclass(frozen=True)
class Remainder:
    """The share that every level can still pay.

    A release charges every level that has people, so what some have beyond this cannot be spent.
    """

    share: Fraction

    @classmethod
    def after(cls, spent: Mapping[int, Fraction]) -> Self:
        return cls(max(1 - max(spent.values(), default=Fraction()), Fraction()))

    @property
    def usable(self) -> bool:
        return self.share >= as_decimal(MIN_SHARE)

    @property
    def percent(self) -> str:
        """The figure that pages show. Typed into a form, it is never too much."""
        return as_percent(self.share, 3)

    def percent_for_each(self, requests: int) -> str:
        """Return the percentage at which so many requests together spend all of it."""
        return as_percent(self.share / requests, _FLOAT_DIGITS)
