"""All central noise. It comes from OpenDP's exact samplers, which work on whole numbers."""

import math
from collections.abc import Sequence
from fractions import Fraction

from opendp.domains import atom_domain, vector_domain
from opendp.measurements import make_laplace, make_noisy_max
from opendp.measures import zero_concentrated_divergence
from opendp.metrics import l1_distance, linf_distance
from opendp.mod import enable_features

enable_features("contrib")

# Beyond this, noise could overflow OpenDP's 64-bit integers.
MAX_SCALE = 2.0**55


def rounded_up(scale: Fraction) -> float:
    """The least float that is no smaller than `scale`: rounding may only add noise."""
    nearest = float(scale)
    return nearest if nearest >= scale else math.nextafter(nearest, math.inf)


def _checked(scale: float) -> float:
    # At scale 0 OpenDP hands the data back unchanged.
    if not 0 < scale <= MAX_SCALE:
        raise ValueError("the scale of the noise must be positive and below 2**55")
    return scale


def laplace(values: Sequence[int], scale: float) -> list[int]:
    """Add discrete Laplace noise to each value: (L1 sensitivity / scale)-DP."""
    integers = vector_domain(atom_domain(T="i64"))
    measurement = make_laplace(integers, l1_distance(T="i64"), scale=_checked(scale))
    return list(measurement([int(value) for value in values]))


def exponential(scores: Sequence[int], scale: float) -> int:
    """Pick an index with chance proportional to exp(score / scale).

    (2 x sensitivity / scale)-DP, where no score moves by more than the sensitivity. OpenDP runs
    the exponential mechanism under the zCDP measure; under pure DP it runs permute-and-flip.
    """
    integers = vector_domain(atom_domain(T="i64"))
    measurement = make_noisy_max(
        integers, linf_distance(T="i64"), zero_concentrated_divergence(), scale=_checked(scale)
    )
    return int(measurement([int(score) for score in scores]))
