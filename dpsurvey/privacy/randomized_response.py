"""Randomized response, which turns the true outcome of one item into a report.

The guarantee is epsilon-local-DP. Any two true outcomes are neighbours: no report is more than
e^epsilon times as likely under one as under the other. No sensitivity is involved.
"""

import math
import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext
from functools import lru_cache

# A draw is a whole number below 2**48, which a browser's numbers also hold exactly.
DRAW_BITS = 48
DRAW_RANGE = 1 << DRAW_BITS


def keep_rate(epsilon: float, outcomes: int) -> float:
    """Return p, the chance that the report is the true outcome."""
    return 1 / (1 + (outcomes - 1) * math.exp(-epsilon))


def other_rate(epsilon: float, outcomes: int) -> float:
    """Return q, the chance that the report is one given outcome other than the true one."""
    return keep_rate(epsilon, outcomes) * math.exp(-epsilon)


@dataclass(frozen=True)
class Randomizer:
    """A rule that gives each other outcome `slot` of the possible draws, and the truth the rest."""

    outcomes: int
    slot: int

    def report(self, truth: int) -> int:
        """Randomize `truth` with the operating system's generator, which nothing can seed."""
        return self._report(truth, secrets.randbits(DRAW_BITS))

    def _report(self, truth: int, draw: int) -> int:
        if not 0 <= truth < self.outcomes:
            raise ValueError("the outcome is not one of this item's")
        step = draw // self.slot + 1
        return (truth + step) % self.outcomes if step < self.outcomes else truth


def report_each(items: Sequence[tuple[Randomizer, int]]) -> list[int]:
    """Randomize several items independently, with one system call for all their random bits."""
    bits, reports = secrets.randbits(DRAW_BITS * len(items)), []
    for item, truth in items:
        reports.append(item._report(truth, bits & (DRAW_RANGE - 1)))
        bits >>= DRAW_BITS
    return reports


@lru_cache(maxsize=4096)
def randomizer(epsilon: float, outcomes: int) -> Randomizer:
    """Build the randomizer for `epsilon`, rounding q up so that p / q never exceeds e^epsilon."""
    if not 0 < epsilon < math.inf or outcomes < 2:
        raise ValueError("randomized response needs a positive epsilon and two outcomes or more")
    with localcontext(prec=50):
        exact = DRAW_RANGE / (Decimal(epsilon).exp() + outcomes - 1)
    # One spare draw covers the gap between a float and the decimal that was meant.
    return Randomizer(outcomes, math.ceil(exact) + 1)


def round_at_random(position: int, span: int) -> bool:
    """Return True with chance position / span, to round a number to a bound without bias."""
    if not 0 <= position <= span:
        raise ValueError("the number is outside its bounds")
    return secrets.randbelow(span) < position
