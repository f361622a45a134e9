"""Writing an estimate and its interval, with no more digits than the interval's width deserves."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

from dpsurvey.model import wording
from dpsurvey.model.items import Bounds
from dpsurvey.web.results_language import say
from dpsurvey.web.typography import local, per_cent

_SMALL = 0.15


class Numbers(Protocol):
    @property
    def estimate(self) -> float | None: ...
    @property
    def low(self) -> float | None: ...
    @property
    def high(self) -> float | None: ...


@dataclass(frozen=True)
class Written:
    """A number as text. The ends are rounded outwards, and are empty if there is no interval."""

    wording: str
    estimate: str = ""
    low: str = ""
    high: str = ""
    unclear: str = "no clear difference"
    is_small: bool = False  # even the upper end is a share that a reader would call small
    unweighted: "Written | None" = None

    @property
    def lead(self) -> str:
        """Return what the rule for wording says to quote."""
        if self.wording == "range":
            return say("%(low)s to %(high)s", low=self.low, high=self.high)
        if self.wording == "at_most":
            return say("at most %(high)s", high=self.high)
        if self.wording == "too_few":
            return say("too few to tell")
        others = {"firm": self.estimate, "unclear": self.unclear, "withheld": "withheld"}
        return others[self.wording]

    @property
    def is_drawn(self) -> bool:
        """Return whether a chart marks the estimate. Otherwise it draws only the interval."""
        return self.wording in ("firm", "range")

    @property
    def interval(self) -> str:
        """Return the interval in brackets, unless `lead` has already given it."""
        if self.wording in ("range", "at_most") or not self.low:
            return ""
        return say("(%(low)s to %(high)s)", low=self.low, high=self.high)

    @property
    def beside(self) -> str:
        """Return the words for the unweighted figure, if this one is weighted."""
        if self.unweighted is None:
            return ""
        return say("unweighted: %(figure)s", figure=self.unweighted.lead)


def rounded(value: float, decimals: int, direction: Callable[[float], int] = round) -> str:
    whole = direction(round(value * 10.0**decimals, 6))
    return local(f"{whole / 10.0**decimals:,.{max(decimals, 0)}f}".replace("-", "\N{MINUS SIGN}"))


def decimals_for(width: float) -> int:
    """Return the decimals that leave an interval of this width 4 to 40 steps wide."""
    return math.ceil(-math.log10(max(width, 1e-4) / 4))


def _texts(found: Numbers, scale: float, decimals: int) -> list[str]:
    estimate, low, high = (scale * (own or 0) for own in (found.estimate, found.low, found.high))
    ends = rounded(low, decimals, math.floor), rounded(high, decimals, math.ceil)
    return [rounded(estimate, decimals), *ends]


def written(found: Numbers | None, bounds: Bounds | None = None) -> Written:
    """Write a share, or with `bounds` a mean in its own unit."""
    plain = getattr(found, "unweighted", None)
    return replace(_alone(found, bounds), unweighted=plain and _alone(plain, bounds))


def _alone(found: Numbers | None, bounds: Bounds | None) -> Written:
    if found is None or found.estimate is None or found.low is None or found.high is None:
        return Written("too_few")
    numbers = found.estimate, found.low, found.high
    if bounds is None:
        estimate, low, high = map(per_cent, _texts(found, 100, wording.share_decimals(found.high)))
        return Written(
            wording.of_share(*numbers), estimate, low, high, is_small=found.high <= _SMALL
        )
    decimals = decimals_for(found.high - found.low)
    # Rounding outwards must not pass the question's own bounds.
    if min(found.low - bounds.low, bounds.high - found.high) < 10.0**-decimals:
        ends = bounds.low, bounds.high
        exact = (n for n in range(decimals, 2) if all(round(end, n) == end for end in ends))
        decimals = next(exact, max(decimals, 2))
    estimate, low, high = _texts(found, 1, decimals)
    return Written(wording.of_mean(*map(bounds.place, numbers)), estimate, low, high)


def written_gap(found: Numbers, word: str, in_points: bool, unclear: str) -> Written:
    """Write a difference or a correlation, in percentage points or in its own unit."""
    if found.low is None or found.high is None:
        return Written("too_few")
    decimals = 0 if in_points else decimals_for(found.high - found.low)
    estimate, low, high = _texts(found, 100 if in_points else 1, decimals)
    return Written(word, estimate, low, high, unclear)
