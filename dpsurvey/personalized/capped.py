"""A count from one noisy weighted sum, in which each row's weight is its epsilon, up to a cap.

Replacing row i moves the sum by at most u_i = min(epsilon_i, cap), and the Laplace noise has scale
1, so the row pays u_i. The cap and the sum of the weights depend only on the epsilons.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from dpsurvey.personalized.columns import Floats, epsilon_column, flags, same_length
from dpsurvey.privacy import noise

_WEIGHT_BITS = 24


def best_cap(epsilons: Floats) -> float:
    """Return the cap that minimises (sum u**2 / (sum u)**2 - 1 / n) / 4 + 2 / (sum u)**2.

    That is the worst squared error of the share, if values do not depend on epsilons. Between two
    consecutive epsilons it has one minimum, which is known in closed form.
    """
    ascending = np.sort(epsilons)
    below, squares = np.cumsum(ascending), np.cumsum(ascending**2)
    caps = np.clip((squares + 8) / below, ascending, np.append(ascending[1:], ascending[-1]))
    capped = np.arange(len(ascending))[::-1]
    return float(caps[np.argmin((squares + capped * caps**2 + 8) / (below + capped * caps) ** 2)])


def capped_count(values: ArrayLike, epsilons: ArrayLike) -> float:
    """Estimate how many of `values` are 1. Noise may put the result below 0 or above the total."""
    own, ones = epsilon_column(epsilons), flags("values", values)
    same_length("values", len(ones), len(own))
    cap = best_cap(own)
    # Scaling by a power of two is exact, so rounding down is the only change to a weight.
    unit = 2.0 ** (_WEIGHT_BITS - math.frexp(cap)[1])
    weights = np.floor(np.minimum(own, cap) * unit).astype(np.int64)
    (noisy,) = noise.laplace([int(weights[ones].sum())], unit)
    return len(own) * noisy / int(weights.sum())
