"""The mean of a plain number."""

import math
from dataclasses import dataclass

from scipy.special import stdtrit

from dpsurvey.analysis.tally import Z95, Estimate


@dataclass
class Sums:
    """Running sums of whole numbers and of their squares, which stay exact however large."""

    people: int = 0
    total: int = 0
    squares: int = 0

    def add(self, value: int, count: int) -> None:
        self.people += count
        self.total += count * value
        self.squares += count * value * value


def estimate_mean(sums: Sums, span: int) -> Estimate | None:
    """Estimate the mean of values from 0 to `span` as a share of it, with Student's interval."""
    people = sums.people
    if not people:
        return None
    mean, spread = sums.total / (people * span), people * sums.squares - sums.total**2
    if not spread:
        # All answers agree, but at 95% confidence this share of people could still differ.
        unseen = 1 - 0.05 ** (1 / people)
        low, high = mean - unseen * mean, mean + unseen * (1 - mean)
        return Estimate(mean, (high - low) / (2 * Z95), low, high)
    se = math.sqrt(spread / (people - 1)) / (people * span)
    margin = float(stdtrit(people - 1, 0.975)) * se
    return Estimate(mean, se, max(mean - margin, 0), min(mean + margin, 1))
