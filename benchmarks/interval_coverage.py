"""How often the 95% intervals hold the truth. Run `python -m benchmarks.interval_coverage`.

People are simulated here, and so is the central noise, at the scale that the mechanism states.
The test suite runs the same code with fewer repeats.
"""

import itertools
import math
import sys
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from fractions import Fraction
from functools import partial

import numpy as np

from dpsurvey.analysis.released import NoisyGroup, ReleasedShares
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.tally import Design, Estimate, Floats, Tally
from dpsurvey.privacy.partition import partition
from dpsurvey.privacy.randomized_response import randomizer
from dpsurvey.privacy.weighted_counts import UNIT, LaplaceSums, integer_weight

EPSILONS = [math.log(odds) for odds in (2, 3, 9, 19)]
MIX = np.array([0.25, 0.35, 0.25, 0.15])
# The chance of each level for those who hold the outcome being estimated. The rest follow MIX.
HOLDERS_MIX = {
    "like the rest": MIX,
    "more private": np.array([0.55, 0.30, 0.10, 0.05]),
    "less private": np.array([0.10, 0.20, 0.35, 0.35]),
}

Estimator = Callable[[Tally, np.random.Generator], Estimate]


@dataclass(frozen=True)
class Case:
    share: float
    people: int
    outcomes: int
    holders: str


@dataclass(frozen=True)
class Outcome:
    coverage: float
    narrowest: float
    interior: bool  # the truth is over 0.1 and three standard errors from either end


def cases() -> Iterator[Case]:
    shares = (0, 0.02, 0.1, 0.2, 0.5, 0.8, 0.98, 1)
    for values in itertools.product(shares, (50, 300, 2000, 20000), (2, 3, 7), HOLDERS_MIX):
        yield Case(*values)


def headline(tally: Tally, rng: np.random.Generator) -> Estimate:
    return estimate_shares(tally)[0]


def released(share: float, max_groups: int | None = None, credit: bool = False) -> Estimator:
    def estimate(tally: Tally, rng: np.random.Generator) -> Estimate:
        allowances = share * np.array(EPSILONS)
        weights, outcomes = tally.design.weight, tally.design.outcomes
        groups = []
        for levels in partition(allowances, list(map(int, tally.sizes)), max_groups=max_groups):
            mechanism = LaplaceSums(
                tuple(integer_weight(w) for w in weights[levels]),
                outcomes,
                Fraction(allowances[levels].min()),
                tuple(randomizer(EPSILONS[level], outcomes) for level in levels if credit),
            )
            noise = rng.laplace(0, mechanism.scale / UNIT, outcomes)
            if outcomes == 2:
                noise[1] = -noise[0]
            sums = weights[levels] @ tally.counts[levels] + noise
            groups.append(NoisyGroup(levels, list(sums), mechanism.variance))
        return ReleasedShares(groups, tally.sizes, tally.design).shares()[0]

    return estimate


def _chances(case: Case, design: Design) -> Floats:
    """Return the joint chance of each level and report for one person."""
    truth = np.empty((len(MIX), case.outcomes))
    truth[:, 0] = case.share * HOLDERS_MIX[case.holders]
    truth[:, 1:] = ((1 - case.share) * MIX / (case.outcomes - 1))[:, None]
    return design.floor * truth.sum(axis=1, keepdims=True) + design.slope[:, None] * truth


def measure(case: Case, estimator: Estimator, runs: int, seed: int = 0) -> Outcome:
    rng = np.random.default_rng([seed, zlib.crc32(repr(case).encode())])
    design = Design.of_epsilons(EPSILONS, case.outcomes)
    chances = _chances(case, design)
    draws = rng.multinomial(case.people, chances.ravel(), runs).reshape(runs, *chances.shape)
    found = [estimator(Tally(counts.astype(float), design), rng) for counts in draws]
    edge = min(case.share, 1 - case.share)
    return Outcome(
        coverage=float(np.mean([e.low <= case.share <= e.high for e in found])),
        narrowest=min(e.high - e.low for e in found),
        interior=bool(edge > max(0.1, 3 * np.mean([e.se for e in found]))),
    )


ESTIMATORS = {
    "headline": headline,
    "released, share 1": released(1),
    "released, share 0.1": released(0.1),
    "released, share 1, one group": released(1, max_groups=1),
    "released, share 0.1, one group": released(0.1, max_groups=1),
    "released with credit, share 1": released(1, credit=True),
    "released with credit, share 0.1": released(0.1, credit=True),
}


def _measure(name: str, runs: int, seed: int, case: Case) -> Outcome:
    return measure(case, ESTIMATORS[name], runs, seed)


def main(runs: int) -> None:
    grid = list(cases())
    print("| Interval | Runs | Lowest coverage | Highest, away from the ends |\n|---|---|---|---|")
    with ProcessPoolExecutor() as pool:
        for name in ESTIMATORS:
            count = 4 * runs if name == "headline" else runs
            found = dict(zip(grid, pool.map(partial(_measure, name, count, 0), grid), strict=True))
            ranked = sorted(grid, key=lambda case: found[case].coverage)
            interior = [case for case in ranked if found[case].interior]
            # The extremes of many noisy figures are mostly noise, so they are measured afresh.
            lowest, highest = (
                [o.coverage for o in pool.map(partial(_measure, name, 10 * count, 1), extremes)]
                for extremes in (ranked[:6], interior[-6:])
            )
            print(f"| {name} | {count:,} | {min(lowest):.1%} | {max(highest):.1%} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1000)
