"""How much less a pool of waves is worth if the same people answer in each.

The randomizing is drawn afresh each time, so it averages out over the waves. Who is in the sample
does not. The worst case is that the same people give the same true answers in every wave.
"""

from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.tally import Tally
from dpsurvey.analysis.weighted import WeightedSample


def part_from_sampling(tally: Tally, answers: int, sets: Sequence[Sequence[int]]) -> float:
    """Return the largest part of any share's variance that can be from who is in the sample.

    The shares are those of each outcome and of the `sets`, among all and among the first `answers`.
    """
    holders, parts = NoisyHolders.of_tally(tally), [0.0]
    for among in {answers, tally.design.outcomes}:
        figures = holders.shares(among) or []
        for own in sets:
            figures += (holders.merged([own, sorted({*range(among)} - {*own})], among) or [])[:1]
        for figure in figures:
            share = min(max(0.5, figure.low), figure.high)
            parts.append(share * (1 - share) / holders.counts[:among].sum() / figure.se**2)
    return min(float(max(parts)), 1.0)


def worst_divisor(waves: Sequence[WeightedSample], sampling: float) -> float:
    """Return the most that repeats can multiply a variance, of which `sampling` is not noise."""
    squares = np.array([own.count @ own.weight**2 for own in waves])
    return float(1 + sampling * (np.sqrt(squares).sum() ** 2 / squares.sum() - 1))
