"""Each mechanism that the app uses, with the neighbours that are worst for it.

The neighbours and what is observed are written out here rather than worked out from a
mechanism's own sensitivity or scale, which are under test.
"""

import math
from collections.abc import Callable, Hashable, Iterator
from fractions import Fraction
from typing import Any

import numpy as np

from dpsurvey.privacy.cells import GaussianCells, LaplaceCells
from dpsurvey.privacy.clipped_mean import ClippedMean, ClippedSum
from dpsurvey.privacy.randomized_response import randomizer, round_at_random
from dpsurvey.privacy.sparse_vector import AboveThreshold, SparseVector
from dpsurvey.privacy.weighted_counts import UNIT, GaussianSums, LaplaceSums, Median, MostCommon
from dpsurvey.service.audit.loss import Case

# Large enough that a few thousand runs tell the neighbours apart.
EPSILON, RHO = Fraction(2), Fraction(1)
# A level whose reports count three times, and one whose reports count twice.
WEIGHTS = (3 * UNIT, 2 * UNIT)


def _randomized_response() -> Iterator[Case]:
    epsilon = math.log(3)
    for name, outcomes in (("yes/no", 2), ("7 options", 7)):
        report = randomizer(epsilon, outcomes).report
        yield Case(f"randomized response, {name}", epsilon, report, (0, 1), effort=15)

    def number(position: int) -> int:
        return randomizer(epsilon, 2).report(round_at_random(position, 100))

    yield Case("randomized response, number", epsilon, number, (0, 100), effort=15)


def _lean(release: Callable[[Any], Any], direction: list[int], step: float) -> Callable[[Any], int]:
    """How far an output lies along `direction`, in steps, up to 12 either way."""

    def observe(data: Any) -> int:
        distance = float(np.ravel(release(data)) @ direction)
        return max(-12, min(12, math.floor(distance / step)))

    return observe


def _past(release: Callable[[Any], Any], first: float, second: float) -> Callable[[Any], Hashable]:
    """Whether the first output is at least `first`, and the last at most `second`."""

    def observe(data: Any) -> Hashable:
        output = np.ravel(release(data))
        return output[0] >= first, output[-1] <= second

    return observe


def _sums() -> Iterator[Case]:
    """A person at the heavier level moves from the first outcome to the last."""
    for name, rest in (("yes/no", []), ("histogram", [0])):
        other = [1, *rest, 1]
        pair = ([[1, *rest, 0], other], [[0, *rest, 1], other])
        direction = [1, *rest, -1]
        laplace = LaplaceSums(WEIGHTS, len(other), EPSILON)
        observe = _past(laplace.release, 3 + 2, 2)
        yield Case(f"Laplace sums, {name}", float(laplace.epsilon), observe, pair)
        gaussian = GaussianSums(WEIGHTS, len(other), RHO)
        observe = _lean(gaussian.release, direction, 1.5)
        yield Case(f"Gaussian sums, {name}", float(gaussian.rho), observe, pair, "rho")


def _cells() -> Iterator[Case]:
    """A person changes both subgroup and report."""
    pair = ([[[1, 0], [0, 0]]], [[[0, 0], [0, 1]]])
    laplace, gaussian = LaplaceCells((EPSILON,)), GaussianCells((RHO,))
    yield Case("Laplace cells", float(laplace.epsilons[0]), _past(laplace.release, 1, 0), pair)
    observe = _lean(gaussian.release, [1, 0, 0, -1], 1)
    yield Case("Gaussian cells", float(gaussian.rhos[0]), observe, pair, "rho")


def _choices() -> Iterator[Case]:
    """A person moves from the leader to its rival, lowering one score and raising the other."""
    common = MostCommon(WEIGHTS, (EPSILON, EPSILON))
    pair = ([[2, 0], [1, 1]], [[1, 1], [1, 1]])
    yield Case("most common answer", float(common.epsilons[0]), common.release, pair, effort=2)
    pair = ([[1, 1], [2, 0]], [[1, 1], [1, 1]])
    yield Case(
        "most common answer, lighter level",
        float(common.epsilons[1]),
        common.release,
        pair,
        effort=2,
    )
    median = Median(WEIGHTS, (EPSILON, EPSILON), options=2)
    pair = ([[4, 2, 1], [1, 1, 0]], [[3, 3, 1], [1, 1, 0]])
    yield Case("median", float(median.epsilons[0]), median.release, pair, effort=2)


def _sparse_vector() -> Iterator[Case]:
    # The worst case in general: every query rises but the last, which falls.
    alone = SparseVector(UNIT, EPSILON)
    queries = ([-UNIT] * 6 + [UNIT], [0] * 7)
    yield Case("sparse vector", float(alone.epsilon), alone.release, queries)
    # The worst that a survey allows: one subgroup's query rises and the next one's falls.
    above = AboveThreshold((UNIT,), (EPSILON,), outcomes=2, value=0, threshold=Fraction(0))
    pair = ([[[0, 0], [1, 0]]], [[[1, 0], [0, 0]]])
    yield Case("subgroups above t", float(above.round_epsilons[0]), above.release, pair)


def _mean() -> Iterator[Case]:
    """A person moves from 0 to far up, among just enough others to keep the search undecided."""
    mean = ClippedMean(span=32, epsilon=2 * EPSILON)
    crowd = {32: mean.tolerated}
    pair = ([crowd, {0: 1}], [crowd, {16: 1}])
    yield Case("mean, its bound", float(mean.search.epsilon), mean.find_bound, pair)

    def corner(found: ClippedSum, others: int) -> Hashable:
        rest = found.answered * found.bound - found.total
        return found.total >= (others + 1) * found.bound, rest <= 0

    def sums(counts: Any) -> Hashable:
        return corner(mean.noisy_sum(counts, 32), 0)

    yield Case("mean, its sums", float(mean.sum_epsilon), sums, ([{0: 1}], [{32: 1}]))

    def whole(counts: Any) -> Hashable:
        found = mean.release(counts)
        return found.bound == 32, corner(found, mean.tolerated)

    yield Case("mean", float(mean.epsilon), whole, ([crowd, {0: 1}], [crowd, {32: 1}]))


def cases() -> list[Case]:
    kinds = (_randomized_response, _sums, _cells, _choices, _sparse_vector, _mean)
    return [case for kind in kinds for case in kind()]
