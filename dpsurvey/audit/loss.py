"""A lower confidence bound on a mechanism's privacy loss, from runs on two neighbours.

A first batch of runs picks the event (a set of outputs) that best tells the neighbours apart. A
second, independent batch bounds that event's chance under each (Clopper-Pearson). So a poor pick
can make the bound weak, but never wrong.
"""

import math
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy.special import betaincinv

FALSE_ALARM = 1e-6

Unit = Literal["epsilon", "rho"]

_ORDERS = 1 + np.geomspace(1e-2, 1e2, 60)


@dataclass(frozen=True)
class Case:
    """A claim to test. `observe` runs the mechanism and reduces its output to a few values."""

    mechanism: str
    claimed: float
    observe: Callable[[Any], Hashable]
    neighbours: tuple[Any, Any]
    unit: Unit = "epsilon"
    effort: int = 1  # multiplies the number of runs, for a mechanism that is quick


@dataclass(frozen=True)
class Loss:
    mechanism: str
    unit: Unit
    claimed: float
    lower_bound: float
    runs: int  # on each neighbour; 0 if the loss was calculated

    @property
    def passed(self) -> bool:
        return self.lower_bound <= self.claimed


def lower_bound(often: int, seldom: int, runs: int, unit: Unit, false_alarm: float) -> float:
    """Bound the loss, given an event seen `often` times on one neighbour, `seldom` on the other."""
    if often <= seldom:
        return 0.0
    p = float(betaincinv(often, runs - often + 1, false_alarm / 2))
    q = 1 - float(betaincinv(runs - seldom, seldom + 1, false_alarm / 2))
    if p <= q:
        return 0.0
    if unit == "epsilon":
        return math.log(p / q)
    # Under rho-zCDP no event's Renyi divergence of order a exceeds a x rho.
    moments = np.logaddexp(
        _ORDERS * math.log(p) + (1 - _ORDERS) * math.log(q),
        _ORDERS * math.log1p(-p) + (1 - _ORDERS) * math.log1p(-q),
    )
    return float(np.max(moments / (_ORDERS - 1) / _ORDERS))


def measure(case: Case, runs: int, false_alarm: float) -> Loss:
    """Run a case and bound its loss. The bound is too high with chance below `false_alarm`."""
    runs *= case.effort
    trial = runs // 5

    def batch(size: int) -> list[Counter[Hashable]]:
        return [Counter(case.observe(data) for _ in range(size)) for data in case.neighbours]

    def bound(seen: list[Counter[Hashable]], size: int, side: int, event: list[Hashable]) -> float:
        often, seldom = (sum(seen[at][value] for value in event) for at in (side, 1 - side))
        # The first batch is judged more leniently, as the second will be larger.
        risk = 0.01 if size == trial else false_alarm
        return lower_bound(often, seldom, size, case.unit, risk)

    first = batch(trial)
    events: list[tuple[int, list[Hashable]]] = []
    for side in (0, 1):
        ratios = {v: (first[side][v] + 1) / (first[1 - side][v] + 1) for v in first[side]}
        ranked = sorted(ratios, key=ratios.__getitem__, reverse=True)
        events += [(side, ranked[:length]) for length in range(1, len(ranked) + 1)]
    chosen = max(events, key=lambda event: bound(first, trial, *event))
    found = bound(batch(runs - trial), runs - trial, *chosen)
    return Loss(case.mechanism, case.unit, case.claimed, found, runs)
