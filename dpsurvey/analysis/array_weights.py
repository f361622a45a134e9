"""Survey weights in the Python API: raking to population counts, and checking given weights."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from dpsurvey.analysis import array_checks as checks
from dpsurvey.analysis import raking
from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.summary import WIDEST_WEIGHTS, part_of_sample
from dpsurvey.analysis.tally import Floats
from dpsurvey.analysis.weighted import WeightedSample
from dpsurvey.errors import InvalidInput

# The standard errors need a square table with a row for each category.
_MAX_CATEGORIES = 1000
_LEAST_TRIM = 1.5


@dataclass(frozen=True, eq=False)
class RakedWeights:
    """A weight for each row, in `values`, that remembers the categories that it was raked to."""

    values: Floats
    design_effect: float
    effective_size: float
    _count: Floats = field(repr=False)
    _sample: WeightedSample = field(repr=False)  # It has the rows with a weight above 0.

    def __len__(self) -> int:
        return len(self.values)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self.values, dtype=dtype)


def checked_weights(weights: ArrayLike, count: Floats, chosen: Mask) -> Floats:
    """Return each row's weight, with 0 for a missing one."""
    values = checks.floats("weights", checks.column("weights", weights, len(count)))
    if (bad := chosen & ((values < 0) | np.isinf(values))).any():
        message = f"must be finite and not negative, but index {bad.argmax()} is {values[bad][0]:g}"
        raise InvalidInput.at("weights", message)
    positive = values[chosen & (values > 0)]
    if len(positive) and positive.max() / WIDEST_WEIGHTS > positive.min():
        message = f"the largest is over {WIDEST_WEIGHTS:g} times the smallest"
        raise InvalidInput.at("weights", message)
    if isinstance(weights, RakedWeights) and not np.array_equal(weights._count, count):
        raise InvalidInput.at("counts", "must be the same as those that were given to rake()")
    return np.where(values > 0, values, 0)


def sample_of(weights: ArrayLike, values: Floats, count: Floats, used: Mask) -> WeightedSample:
    """Return the rows `used` as a subgroup of all that have a weight. `values` are the weights."""
    if isinstance(weights, RakedWeights):
        return weights._sample.where(used[values > 0])
    return part_of_sample(count[used], values[used], float(count[~used] @ (values[~used] > 0)))


def _population(name: str, counts: Any) -> dict[Any, float]:
    if not hasattr(counts, "items"):
        raise InvalidInput.at("totals", f"must map each value of {name!r} to a count")
    found = dict(counts.items())
    if not all(isinstance(own, Real) and 0 <= float(own) < math.inf for own in found.values()):
        raise InvalidInput.at("totals", f"the counts for {name!r} must be numbers, none negative")
    if not any(found.values()):
        raise InvalidInput.at("totals", f"{name!r} needs a count above 0")
    return {value: float(own) for value, own in found.items() if own}


def _margin(
    name: str, array: NDArray[Any], count: Floats, population: dict[Any, float]
) -> tuple[Integers, Floats]:
    """Return each row's category, and the share that each category is to have."""
    labels, codes = checks.categories(name, array)
    if unknown := [label for label in labels if label not in population]:
        message = f"some rows have {unknown[0]!r} in {name!r}, which has no count above 0"
        raise InvalidInput.at("totals", message, "no_total")
    if empty := population.keys() - labels:
        first = next(value for value in population if value in empty)
        message = f"no row has {first!r} in {name!r}. Merge it with another category"
        raise InvalidInput.at("totals", message, "empty_category")
    # People with no value are a category of their own, which keeps its share of the sample.
    unstated = count[codes < 0].sum() / count.sum()
    wanted = np.array([population[label] for label in labels])
    shares = np.r_[wanted / wanted.sum() * (1 - unstated), unstated]
    return np.where(codes < 0, len(labels), codes), shares


def _populations(columns: Any, totals: Any) -> dict[str, dict[Any, float]]:
    """Check that the totals name columns, and that they all count the same population."""
    if not hasattr(columns, "keys"):
        raise InvalidInput.at("columns", "must map each column's name to its values")
    if not hasattr(totals, "items") or not len(totals):
        raise InvalidInput.at("totals", "must map one or more columns' names to their counts")
    found = {name: _population(name, counts) for name, counts in totals.items()}
    if absent := [name for name in found if name not in columns]:
        raise InvalidInput.at("columns", f"there is no column {absent[0]!r}")
    if sum(map(len, found.values())) > _MAX_CATEGORIES:
        raise InvalidInput.at("totals", f"the limit is {_MAX_CATEGORIES:,} categories in all")
    sums = {name: sum(counts.values()) for name, counts in found.items()}
    if not math.isclose(min(sums.values()), max(sums.values()), rel_tol=1e-6):
        each = ", but to ".join(f"{total:,.10g} for {name!r}" for name, total in sums.items())
        message = f"they add up to {each}. All must count the same population"
        raise InvalidInput.at("totals", message, "totals_disagree")
    return found


def rake(
    columns: Mapping[str, ArrayLike],
    totals: Mapping[str, Mapping[Any, float]],
    *,
    trim: float | None = None,
    where: ArrayLike | None = None,
    counts: ArrayLike | None = None,
) -> RakedWeights:
    """Find weights, with a mean of 1, under which the columns match their population counts.

    `totals` maps a column's name to the count for each of its values. `trim` is the largest weight
    allowed. Rows outside `where` take no part, and get the weight 0.
    """
    populations = _populations(columns, totals)
    if trim is not None and not (isinstance(trim, Real) and trim >= _LEAST_TRIM):
        raise InvalidInput.at("trim", f"must be a number of at least {_LEAST_TRIM}")
    arrays = {name: checks.column(name, columns[name]) for name in populations}
    if len(lengths := set(map(len, arrays.values()))) > 1:
        raise InvalidInput.at("columns", "must all have the same number of rows")
    count = checks.people(counts, lengths.pop())
    inside = checks.chosen(where, len(count)) & (count > 0)
    if not len(people := count[inside]):
        raise InvalidInput.at("columns", "there are no people to weight", "empty")
    found = (_margin(name, own[inside], people, populations[name]) for name, own in arrays.items())
    margins, shares = zip(*found, strict=True)
    weight = raking.rake(people, margins, shares)
    if weight is None:
        message = "no weights match all of them at once. Merge small categories, or drop a column"
        raise InvalidInput.at("totals", message, "no_convergence")
    sample, values = WeightedSample.of(people, weight, margins), np.zeros(len(count))
    if trim is not None and weight.max() > trim:
        sample = sample.trimmed_to(raking.trimmed(people, weight, trim))
    values[inside] = sample.weight
    values.flags.writeable = False
    return RakedWeights(values, sample.design_effect, sample.effective_size, count, sample)
