"""One item's reports row by row, for the analyses that need more than a tally."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from dpsurvey.analysis.designs import Scheme
from dpsurvey.analysis.tally import Design, Floats, Tally

Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Rows:
    """Reports in which row i stands for `count[i]` people at `level[i]` who gave `outcome[i]`."""

    design: Design
    level: Integers
    outcome: Integers
    count: Floats

    @classmethod
    def of_scheme(cls, reports: Integers, scheme: Scheme, count: Floats) -> "Rows":
        """Make rows with one level for each distinct design. Of two outcomes, 1 is yes."""
        a, b = scheme.a, scheme.b
        # Where a true yes makes a reported yes less likely (a < b), swap the two reports.
        flipped = a < b
        if flipped.any():
            reports = np.where(flipped, 1 - reports, reports)
            a, b = np.where(flipped, 1 - a, a), np.where(flipped, 1 - b, b)
        if a.ndim:
            # Rounding lets 1 - 0.8 and 0.2 be one level.
            key = np.round(a, 12) + 1j * np.round(b, 12)
            _, first, level = np.unique(key, return_index=True, return_inverse=True)
            a, b = a[first], b[first]
        else:
            a, b, level = a[None], b[None], np.broadcast_to(np.intp(0), reports.shape)
        floor = np.column_stack([1 - a, b] if scheme.outcomes == 2 else [b] * scheme.outcomes)
        return cls(Design(floor, a - b), level, reports, count)

    def where(self, chosen: Mask | Integers) -> "Rows":
        return Rows(self.design, self.level[chosen], self.outcome[chosen], self.count[chosen])

    def tally(self) -> Tally:
        shape = self.design.floor.shape
        cell = self.outcome if shape[0] == 1 else self.level * shape[1] + self.outcome
        counts = np.bincount(cell, self.count, math.prod(shape))
        return Tally(counts.reshape(shape).astype(float), self.design)

    def tallies(self, group: Integers, groups: int) -> list[Tally]:
        """Tally each subgroup, over only the levels that it uses. Rows of group -1 are left out."""
        order = np.argsort(group, kind="stable")
        starts = np.searchsorted(group[order], np.arange(groups + 1))
        found = []
        for number in range(groups):
            part = self.where(order[starts[number] : starts[number + 1]])
            used, level = np.unique(part.level, return_inverse=True)
            found.append(Rows(self.design.select(used), level, part.outcome, part.count).tally())
        return found
