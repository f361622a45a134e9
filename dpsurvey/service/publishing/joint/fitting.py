"""Cutting items into blocks, and dividing an allowance among the blocks, from public facts alone.

Every item's noise is made the same multiple, the `ratio`, of its own sampling error. The blocks are
those that let this ratio be least.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from dpsurvey.analysis.tally import Floats
from dpsurvey.privacy import credit, k_norm
from dpsurvey.privacy.blocks import Block

_LOG_RATIOS = (-20.0, 40.0)
_MOST_COUNTERS = 2


@dataclass(frozen=True)
class PlacedBlock:
    block: Block
    items: tuple[int, ...]  # their numbers in the survey
    by: str | None  # the question whose answers are its rows


@dataclass(frozen=True)
class Pool:
    """Items that are alike, and so can share blocks. The first block gets the counters."""

    pattern: Block  # its number of items and its scale are not yet set
    items: tuple[int, ...]
    sampling_error: float  # of one item's count, in people
    by: str | None = None

    @property
    def cuts(self) -> list[int]:
        """List the numbers of blocks that are worth trying. Without credit, fewest is best."""
        room = (k_norm.MAX_DIMENSIONS - _MOST_COUNTERS) // (self.pattern.outcomes - 1)
        sizes = range(1, min(room, credit.MAX_ITEMS) + 1) if self.pattern.randomizers else [room]
        return sorted({math.ceil(len(self.items) / size) for size in sizes})

    def block(self, items: int, ratio: float, first: bool = True) -> Block:
        counters = self.pattern.counters if first else ()
        trial = replace(self.pattern, items=items, scale=1.0, counters=counters)
        error = math.sqrt(trial.variance(trial.outcomes)) / trial.unit
        least = max(trial.weights) / credit.MAX_EPSILON
        return replace(trial, scale=max(ratio * self.sampling_error / error, least))

    def _runs(self, cut: int, ratio: float) -> list[tuple[Block, int]]:
        """Return each distinct block with how often it occurs. Sizes differ by one at most."""
        size, larger = divmod(len(self.items), cut)
        lone = int(bool(self.pattern.counters))
        runs = [(size, lone, True), (size, cut - larger - lone, False), (size + 1, larger, False)]
        return [(self.block(items, ratio, first), times) for items, times, first in runs if times]

    def losses(self, cut: int, ratio: float) -> Floats:
        return np.asarray(sum(times * block.losses for block, times in self._runs(cut, ratio)))

    def placed(self, cut: int, ratio: float) -> list[PlacedBlock]:
        found, start = [], 0
        for block, times in self._runs(cut, ratio):
            for _ in range(times):
                found.append(PlacedBlock(block, self.items[start : start + block.items], self.by))
                start += block.items
        return found


def _least_ratio(pools: Sequence[Pool], cuts: Sequence[int], allowances: Floats) -> float:
    def excess(log_ratio: float) -> float:
        ratio = math.exp(log_ratio)
        losses = sum(pool.losses(cut, ratio) for pool, cut in zip(pools, cuts, strict=True))
        return math.log(np.max(losses / allowances))

    # With credit, the allowance may cover the reports themselves, with next to no noise.
    low, high = _LOG_RATIOS
    if excess(low) <= 0:
        return math.exp(low)
    found, step = brentq(excess, low, high, xtol=1e-11), 1e-11
    while excess(found) > 0:
        found, step = found + step, 2 * step
    return math.exp(found)


def _better_cuts(
    pools: Sequence[Pool], cuts: Sequence[int], ratio: float, allowances: Floats
) -> list[int]:
    """Cut each pool in turn so as to leave the most for the level that has the least left."""
    cuts = list(cuts)
    used = [pool.losses(cut, ratio) / allowances for pool, cut in zip(pools, cuts, strict=True)]
    for n, pool in enumerate(pools):
        others = sum(used) - used[n]
        for cut in pool.cuts:
            trial = pool.losses(cut, ratio) / allowances
            if np.max(others + trial) < np.max(others + used[n]) - 1e-6:
                cuts[n], used[n] = cut, trial
    return cuts


def fit(pools: Sequence[Pool], allowances: Floats) -> list[PlacedBlock]:
    """Return blocks for all the items, whose losses add up to no more than each allowance."""
    cuts = [pool.cuts[0] for pool in pools]
    while True:
        ratio = _least_ratio(pools, cuts, allowances)
        # Each round lowers the ratio, so no set of cuts comes twice.
        if (better := _better_cuts(pools, cuts, ratio, allowances)) == cuts:
            pairs = zip(pools, cuts, strict=True)
            return [placed for pool, cut in pairs for placed in pool.placed(cut, ratio)]
        cuts = better
