"""The chance of finding a gap between two separate groups of people, before there are data."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri

from dpsurvey.analysis.breakdown import LEAST_TO_TEST
from dpsurvey.analysis.gaps import gap_between
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Z95, Design, Estimate, Tally


@dataclass(frozen=True)
class Side:
    """One of the two groups, and how its question is randomized."""

    part: float  # of all people
    asked: float  # the share of the group who are asked; the others' outcome is the last
    epsilons: tuple[float | None, ...]
    mix: tuple[float, ...]
    answers: int
    outcomes: int

    def expected(self, people: int, share: float) -> Estimate | None:
        """Return the first answer's estimate, if every count came out just as expected."""
        held = np.zeros(self.outcomes)
        held[: self.answers] = self.asked * (1 - share) / (self.answers - 1)
        held[0] = self.asked * share
        held[-1] += 1 - self.asked
        design = Design.of_epsilons(self.epsilons, self.outcomes)
        sizes = people * self.part * np.array(self.mix)
        tally = Tally(sizes[:, None] * (design.floor + design.slope[:, None] * held), design)
        if tally.people * self.asked < LEAST_TO_TEST:
            return None
        if self.outcomes == self.answers:
            return estimate_shares(tally)[0]
        found = NoisyHolders.of_tally(tally).shares(self.answers)
        return found[0] if found else None


def gap_power(
    first: Side, second: Side, people: int, shares: tuple[float, float], alpha: float
) -> float:
    """Return the chance that a two-sided test at `alpha` tells the sides' true shares apart."""
    one, other = first.expected(people, shares[0]), second.expected(people, shares[1])
    if one is None or other is None:
        return 0.0
    gap = gap_between(one, other)
    towards_zero = gap.estimate - gap.low if gap.estimate > 0 else gap.high - gap.estimate
    needed = towards_zero * float(ndtri(1 - alpha / 2)) / Z95
    return float(ndtr((abs(gap.estimate) - needed) / max(gap.se, 1e-12)))
