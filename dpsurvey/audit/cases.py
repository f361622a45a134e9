"""Each mechanism that the app uses, with the two neighbours that are easiest to tell apart.

The neighbours and what is observed are written out here. They are not worked out from a mechanism's
own sensitivity or scale, because those are under test.
"""

import math
from collections.abc import Hashable, Iterator
from functools import partial
from typing import Any

import numpy as np

from dpsurvey.audit import from_answers
from dpsurvey.audit.in_app import BY, EPSILON, InAppRelease, choice
from dpsurvey.audit.loss import Case
from dpsurvey.privacy.clipped_mean import ClippedMean, ClippedSum
from dpsurvey.privacy.randomized_response import randomizer, report_each, round_at_random
from dpsurvey.privacy.sparse_vector import SparseVector
from dpsurvey.privacy.weighted_counts import UNIT

# There are two levels: a report counts three times at the heavier, and twice at the lighter.
WEIGHTS = (3, 2)


def _randomized_response() -> Iterator[Case]:
    epsilon = math.log(3)

    def report(outcomes: int, truth: int) -> int:
        return report_each([(randomizer(epsilon, outcomes), truth)])[0]

    for name, outcomes in (("yes/no", 2), ("7 options", 7)):
        run = partial(report, outcomes)
        yield Case(f"randomized response, {name}", epsilon, run, (0, 1), effort=15)

    def number(position: int) -> int:
        return report(2, round_at_random(position, 100))

    yield Case("randomized response, number", epsilon, number, (0, 100), effort=15)


def _steps_along(app: InAppRelease, direction: list[int], step: float, data: Any) -> int:
    """Release, and return how many steps the output lies along `direction`, from -12 to 12."""
    distance = float(np.ravel(app.measure(data)) @ direction)
    return max(-12, min(12, math.floor(distance / step)))


def _beyond(app: InAppRelease, first: float, last: float, data: Any) -> Hashable:
    """Release, and say whether the first output is at least `first` and the last at most `last`."""
    output = np.ravel(app.measure(data))
    return output[0] >= first, output[-1] <= last


def _sums() -> Iterator[Case]:
    """Yield cases in which a person at the heavier level moves from first outcome to last."""
    for name, rest in (("yes/no", []), ("histogram", [0])):
        other = [1, *rest, 1]
        pair = ([[1, *rest, 0], other], [[0, *rest, 1], other])
        app = InAppRelease("laplace", choice(len(other)), WEIGHTS, grouping="minimum")
        yield app.case(f"Laplace sums, {name}", partial(_beyond, app, 3 + 2, 2), pair)
        app = InAppRelease("gaussian", choice(len(other)), WEIGHTS, grouping="minimum")
        observe = partial(_steps_along, app, [1, *rest, -1], 1.5)
        yield app.case(f"Gaussian sums, {name}", observe, pair)


def _tick_boxes() -> Iterator[Case]:
    """Yield a case in which a person changes two tick boxes, which must share one charge."""
    app = InAppRelease("laplace", choice(2) | {"type": "multi_choice"}, WEIGHTS[:1])

    def observe(data: Any) -> Hashable:
        return tuple(bool(box[0][0] >= 3) for box in app.measure(data))

    yield app.case("Laplace sums, tick boxes", observe, ([[1, 0]], [[0, 1]]))


def _cells() -> Iterator[Case]:
    """Yield cases in which a person changes both subgroup and report."""
    pair = ([[[1, 0], [0, 0]]], [[[0, 0], [0, 1]]])
    app = InAppRelease("laplace", choice(2), WEIGHTS[:1], by=BY)
    yield app.case("Laplace cells", partial(_beyond, app, 1, 0), pair)
    app = InAppRelease("gaussian", choice(2), WEIGHTS[:1], by=BY)
    yield app.case("Gaussian cells", partial(_steps_along, app, [1, 0, 0, -1], 1), pair)


def _exponential() -> Iterator[Case]:
    """Yield cases in which a person leaves the leading option, so that two scores move apart."""
    app = InAppRelease("exponential", choice(2), WEIGHTS)
    pair = ([[2, 0], [1, 1]], [[1, 1], [1, 1]])
    yield app.case("most common answer", app.measure, pair, effort=2)
    pair = ([[1, 1], [2, 0]], [[1, 1], [1, 1]])
    yield app.case("most common answer, lighter level", app.measure, pair, level=1)
    app = InAppRelease("median", choice(2) | {"type": "scale", "optional": True}, WEIGHTS)
    pair = ([[4, 2, 1], [1, 1, 0]], [[3, 3, 1], [1, 1, 0]])
    yield app.case("median", app.measure, pair, effort=2)


def _sparse_vector() -> Iterator[Case]:
    # The worst case in general: every query rises but the last, which falls.
    alone = SparseVector(UNIT, EPSILON)
    queries = ([-UNIT] * 6 + [UNIT], [0] * 7)
    yield Case("sparse vector", float(alone.epsilon), alone.release, queries)
    # The worst that a survey allows: one subgroup's query rises and the next one's falls. Both
    # have just enough people to stand at the bar.
    plain = choice(2) | {"randomized": False}
    app = InAppRelease("above_threshold", plain, WEIGHTS[:1], by=BY, value="0", threshold=0.0)
    bar = math.ceil(app.priced.margin_people or 0)
    pair = ([[[bar, 0], [bar + 1, 0]]], [[[bar + 1, 0], [bar, 0]]])
    yield app.case("subgroups above t", app.measure, pair)


def _mean() -> Iterator[Case]:
    """Yield cases in which one answer jumps from 0, while the others keep the search undecided."""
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

    number = {"type": "number", "randomized": False, "min": 0, "max": 0.32}
    app = InAppRelease("mean", number, WEIGHTS[:1], epsilon=mean.epsilon, people=10**6)

    def whole(snapshot: Any) -> Hashable:
        (found,) = app.measure(snapshot)
        return found.bound == 32, corner(found, mean.tolerated)

    low, high = [1, *[0] * 31, mean.tolerated], [*[0] * 32, mean.tolerated + 1]
    yield app.case("mean", whole, ([low], [high]))

    few = InAppRelease("mean", number, WEIGHTS[:1])
    at_ends = [[1, *[0] * 32]], [[*[0] * 32, 1]]
    yield few.case("mean, with no search", lambda data: corner(few.measure(data)[0], 0), at_ends)


def cases() -> list[Case]:
    kinds = (_randomized_response, _sums, _tick_boxes, _cells, _exponential, _sparse_vector, _mean)
    return [case for kind in (*kinds, from_answers.cases) for case in kind()]
