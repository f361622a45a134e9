"""Credit for the randomizing: what a release that is c-DP in the reports loses of the answers.

It holds for a block of randomized items with the noise of `k_norm`, and for any mechanism on one
randomized item. With A = e^c - 1, the loss is the greatest ln((1 + A P) / (1 + A Q)) over the pairs
(P, Q) of `_chances`. docs/releases.md has the proof.

It protects against a reader of releases who does not have the reports. Losses add up only if no
item is credited twice, which the ledger sees to.
"""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from dpsurvey.privacy.randomized_response import DRAW_RANGE, Randomizer

Floats = NDArray[np.float64]

# Results are moved by this fraction towards more noise. That is far more than floating point's
# error, which is below 1e-11 here even for an epsilon of 0.01.
ROUNDING = 1e-9
# A level may need no noise at all. It then runs at this, with noise of a fraction of one report.
MAX_EPSILON = 500.0
MAX_ITEMS = 40


@lru_cache(maxsize=4096)
def _chances(randomizer: Randomizer, items: int) -> tuple[Floats, Floats]:
    """Return the chances, P and Q under two sets of answers, of the events that tell them apart.

    In such an event, i reports equal the first set's answers, and j differ from the second set's.
    """
    q = randomizer.slot / DRAW_RANGE
    miss = (randomizer.outcomes - 1) * q
    i, reach = np.triu_indices(items + 1)
    j = reach - i
    first, second = (1 - miss) ** i * (1 - q) ** j, q**i * miss**j
    # An event cannot be the worst if another has a larger P and a smaller Q.
    order = np.lexsort((second, -first))
    first, second = first[order], second[order]
    worth_trying = second <= np.minimum.accumulate(second)
    return first[worth_trying], second[worth_trying]


def loss_in_answers(epsilon: float, randomizer: Randomizer, items: int) -> float:
    """Return the loss in the answers, rounded up, of a block that is `epsilon`-DP in reports."""
    first, second = _chances(randomizer, items)
    # Past this the loss is the randomizer's own, which a larger power would only overflow to show.
    inverse = 1 / np.expm1(epsilon) if epsilon <= 700 else 0.0
    worst = np.max((first - second) / (inverse + second))
    return float(np.log1p(worst)) * (1 + ROUNDING)


def epsilon_in_reports(loss: float, randomizer: Randomizer, items: int) -> float:
    """Return the epsilon in the reports, rounded down, that keeps the answers' loss to `loss`."""
    first, second = _chances(randomizer, items)
    allowed = np.expm1(loss * (1 - ROUNDING))
    gap = float(np.max(first - second - allowed * second))
    return min(float(np.log1p(allowed / gap)), MAX_EPSILON) if gap > 0 else MAX_EPSILON
