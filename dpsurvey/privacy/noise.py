"""All the noise in releases. It is drawn exactly, as whole numbers, by OpenDP or `secrets`."""

import math
import secrets
from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache, partial

import numpy as np
from numpy.typing import NDArray
from opendp.domains import atom_domain, vector_domain
from opendp.measurements import make_gaussian, make_laplace, make_noisy_max
from opendp.measures import zero_concentrated_divergence
from opendp.metrics import l1_distance, l2_distance, linf_distance
from opendp.mod import Measurement, Metric, enable_features

from dpsurvey.errors import InvalidInput

enable_features("contrib")

# Beyond this, noise could overflow OpenDP's 64-bit integers.
MAX_SCALE = 2.0**55

_INTEGERS = vector_domain(atom_domain(T="i64"))
# Under the zCDP measure OpenDP runs the exponential mechanism; under pure DP, permute-and-flip.
_make_exponential = partial(make_noisy_max, output_measure=zero_concentrated_divergence())


def checked_scale(scale: float | Fraction) -> float:
    """Return `scale` as a float, or refuse it. At 0, OpenDP would add no noise at all."""
    if not 0 < scale <= MAX_SCALE:
        raise InvalidInput.at(
            "epsilon", "is out of range: the scale of the noise must be positive and below 2**55"
        )
    return float(scale)


def rounded_up(scale: Fraction) -> float:
    """Return the least float that is no smaller than `scale`, so rounding only adds noise."""
    nearest = checked_scale(scale)
    return nearest if nearest >= scale else math.nextafter(nearest, math.inf)


def root_rounded_up(variance: Fraction) -> float:
    """Return the square root of `variance`, rounded up to a float."""
    grid = 1 << 80
    return rounded_up(Fraction(math.isqrt(math.ceil(variance * grid**2)) + 1, grid))


# Building a measurement takes longer than a draw. It holds no random state, so reuse is safe.
@lru_cache(maxsize=768)
def _measurement(
    make: Callable[..., Measurement], metric: Callable[..., Metric], scale: float
) -> Measurement:
    return make(_INTEGERS, metric(T="i64"), scale=scale)


def _with_noise(values: Sequence[int], measurement: Measurement) -> list[int]:
    # OpenDP adds its noise to zeros, because the values themselves may not fit in 64 bits.
    draws = measurement([0] * len(values))
    return [int(value) + draw for value, draw in zip(values, draws, strict=True)]


def laplace(values: Sequence[int], scale: float) -> list[int]:
    """Add discrete Laplace noise to each value. This is (L1 sensitivity / scale)-DP."""
    return _with_noise(values, _measurement(make_laplace, l1_distance, checked_scale(scale)))


def geometric(count: int, scale: float) -> list[int]:
    """Draw whole numbers from 0 up, each with a chance proportional to exp(-number / scale)."""
    kept: list[int] = []
    while len(kept) < count:
        kept += [n for n in laplace([0] * (2 * (count - len(kept)) + 4), scale) if n >= 0]
    return kept[:count]


def gaussian(values: Sequence[int], scale: float) -> list[int]:
    """Add discrete Gaussian noise to each value, for rho = (L2 sensitivity / scale)**2 / 2."""
    return _with_noise(values, _measurement(make_gaussian, l2_distance, checked_scale(scale)))


def exponential(scores: Sequence[int], scale: float) -> int:
    """Pick an index with chance proportional to exp(score / scale).

    This is (2 x sensitivity / scale)-DP if no score moves by more than the sensitivity.
    """
    pick = _measurement(_make_exponential, linf_distance, checked_scale(scale))
    return int(pick([int(score) for score in scores]))


def coins(chances: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Toss an independent coin for each chance, rounded down to a multiple of 2**-53."""
    draws = np.frombuffer(secrets.token_bytes(8 * len(chances)), dtype=np.uint64) >> np.uint64(11)
    return np.asarray(draws < np.floor(chances * 2.0**53).astype(np.uint64))
