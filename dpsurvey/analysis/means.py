"""The mean of a plain number."""

import math
from dataclasses import dataclass

from scipy.special import stdtrit

from dpsurvey.analysis.tally import Z95, Estimate


@dataclass
class Sums:
    """Running sums of values and of their squares. Whole numbers stay exact however large."""

    people: float = 0
    total: float = 0
    squares: float = 0

    def add(self, value: int, count: int) -> None:
        self.people += count
        self.total += count * value
        self.squares += count * value * value

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(
            self.people + other.people, self.total + other.total, self.squares + other.squares
        )

    @property
    def variance(self) -> float:
        """The sample variance, which is 0 for a single value."""
        people = self.people
        return max(people * self.squares - self.total**2, 0) / (people * max(people - 1, 1))


def _students(sums: Sums) -> tuple[float, float]:
    """Return the mean of two or more values, and half of Student's interval for it."""
    error = math.sqrt(sums.variance / sums.people)
    return sums.total / sums.people, float(stdtrit(sums.people - 1, 0.975)) * error


def estimate_mean(sums: Sums, span: int) -> Estimate | None:
    """Estimate the mean of values from 0 to `span`, as a share of it.

    A rare, extreme value can move the true mean and yet be missing from the sample. So the upper
    end is that of Student's interval had one more person given `span`, and the lower end, 0.
    """
    if not sums.people:
        return None
    mean = sums.total / (sums.people * span)
    (lower, down), (upper, up) = (_students(sums + Sums(1, end, end**2)) for end in (0, span))
    low, high = max((lower - down) / span, 0), min((upper + up) / span, 1)
    # If all the answers agree, the usual standard error would be zero.
    se = math.sqrt(sums.variance / sums.people) / span or (high - low) / (2 * Z95)
    return Estimate(mean, se, low, high)
