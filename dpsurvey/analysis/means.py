"""The mean of a plain number."""

import math
from dataclasses import dataclass

from scipy.special import stdtrit

from dpsurvey.analysis.tally import Z95, Estimate


@dataclass
class Sums:
    """Of whole numbers, so they are exact however many are added."""

    people: int = 0
    total: int = 0
    squares: int = 0

    def add(self, value: int, count: int) -> None:
        self.people += count
        self.total += count * value
        self.squares += count * value * value


def estimate_mean(sums: Sums, span: int) -> Estimate | None:
    """Student's interval for the mean of values from 0 to `span`, on a scale of 0 to 1."""
    people = sums.people
    if not people:
        return None
    mean, spread = sums.total / (people * span), people * sums.squares - sums.total**2
    if not spread:
        # No spread was seen, but up to this share of people could still be anywhere.
        unseen = 1 - 0.05 ** (1 / people)
        low, high = mean - unseen * mean, mean + unseen * (1 - mean)
        return Estimate(mean, (high - low) / (2 * Z95), low, high)
    se = math.sqrt(spread / (people - 1)) / (people * span)
    margin = float(stdtrit(people - 1, 0.975)) * se
    return Estimate(mean, se, max(mean - margin, 0), min(mean + margin, 1))
