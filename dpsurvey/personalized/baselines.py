"""Minimum, Threshold and Sample (Jorgensen, Yu and Cormode, ICDE 2015).

The paper adds or removes a row. Here a row is replaced and keeps its epsilon, because the least
epsilon and the sizes that scale a result up to the table are read from the epsilons.
"""

import numpy as np
from numpy.typing import ArrayLike

from dpsurvey.errors import InvalidInput
from dpsurvey.personalized.columns import epsilon_column
from dpsurvey.personalized.plan import Group, Plan
from dpsurvey.privacy import checks

# Far more than the rounding in a chance, which may then only err towards dropping the row.
_SAFETY = 1 - 1e-9


def minimum(epsilons: ArrayLike) -> Plan:
    """Every row, at the least epsilon."""
    own = epsilon_column(epsilons)
    return threshold(own, float(own.min()))


def threshold(epsilons: ArrayLike, t: float) -> Plan:
    """Only the rows whose epsilon is at least `t`, at `t`. The others pay nothing."""
    own = epsilon_column(epsilons)
    checks.positive("t", t)
    t = float(t)
    rows = np.flatnonzero(own >= t)
    if not rows.size:
        raise InvalidInput.at("t", "no row has so large an epsilon")
    return Plan((Group(rows, t, len(rows)),), np.where(own >= t, t, 0.0))


def sample(epsilons: ArrayLike, t: float) -> Plan:
    """Keep each row with chance min(1, (e^epsilon - 1) / (e^t - 1)), then run at `t`.

    Row i pays min(epsilon_i, t), but only while the sample stays secret and the computation is
    t-DP both when a row is replaced and when one is added or removed. One that uses len(rows)
    is not: it must use `size`, the expected number of rows, and accept an empty sample. `Count`
    and the classifiers do. Each run draws a new sample.
    """
    own = epsilon_column(epsilons)
    checks.positive("t", t)
    t = float(t)
    spent = np.minimum(own, t)
    # The same ratio, in a form that cannot overflow.
    ratio = np.exp(spent - t) * np.expm1(-spent) / np.expm1(-t)
    chances = np.where(own >= t, 1.0, ratio * _SAFETY)
    size = float(chances.sum())
    if size < 1:
        raise InvalidInput.at("t", "is so large that not even one row is expected in the sample")
    return Plan((Group(np.arange(len(own)), t, size, chances=chances),), spent)
