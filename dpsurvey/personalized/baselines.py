"""The Minimum, Threshold and Sample mechanisms (Jorgensen, Yu and Cormode, ICDE 2015).

The paper's neighbours add or remove a row. Here a row is replaced and keeps its epsilon, because
the least epsilon, and the sizes that scale a result up to the table, are read from the epsilons.
"""

import numpy as np
from numpy.typing import ArrayLike

from dpsurvey.errors import InvalidInput
from dpsurvey.personalized.columns import epsilon_column
from dpsurvey.personalized.plan import Group, Plan
from dpsurvey.privacy import checks

# Chances are lowered by this factor, so that rounding can only err towards dropping a row.
_SAFETY = 1 - 1e-9


def minimum(epsilons: ArrayLike) -> Plan:
    """Plan to run on every row, at the least epsilon that any row has."""
    own = epsilon_column(epsilons)
    return threshold(own, float(own.min()))


def threshold(epsilons: ArrayLike, t: float) -> Plan:
    """Plan to run at epsilon `t` on the rows that allow that much. The others pay nothing."""
    own = epsilon_column(epsilons)
    checks.positive("t", t)
    t = float(t)
    rows = np.flatnonzero(own >= t)
    if not rows.size:
        raise InvalidInput.at("t", "no row has so large an epsilon")
    return Plan((Group(rows, t, len(rows)),), np.where(own >= t, t, 0.0))


def sample(epsilons: ArrayLike, t: float) -> Plan:
    """Plan to keep each row with chance min(1, (e^epsilon - 1) / (e^t - 1)), and run at `t`.

    Each run draws a new sample. Row i pays min(epsilon_i, t) if the sample stays secret and the
    computation is t-DP whether a row is replaced, added or removed. So it must accept no rows, and
    use `size`, the expected number, in place of len(rows). `Count` and the classifiers do.
    """
    own = epsilon_column(epsilons)
    checks.positive("t", t)
    t = float(t)
    spent = np.minimum(own, t)
    # This is (e^spent - 1) / (e^t - 1), in a form that cannot overflow.
    ratio = np.exp(spent - t) * np.expm1(-spent) / np.expm1(-t)
    chances = np.where(own >= t, 1.0, ratio * _SAFETY)
    size = float(chances.sum())
    if size < 1:
        raise InvalidInput.at("t", "is so large that not even one row is expected in the sample")
    return Plan((Group(np.arange(len(own)), t, size, chances=chances),), spent)
