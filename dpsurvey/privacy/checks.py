"""Checks that refuse parameters under which a privacy guarantee would mean nothing."""

import math
from collections.abc import Sequence, Sized
from fractions import Fraction
from numbers import Integral, Real

from dpsurvey.errors import InvalidInput


def positive(field: str, *values: float | Fraction) -> None:
    """Require at least one value, and that each is a finite number above 0."""
    if not values:
        raise InvalidInput.at(field, "must not be empty")
    for value in values:
        if isinstance(value, bool) or not isinstance(value, Real) or not 0 < value < math.inf:
            raise InvalidInput.at(field, "must be a finite number above 0")


def whole(field: str, *values: object, least: int = 1) -> None:
    """Require at least one value, and that each is a whole number of `least` or more."""
    if not values:
        raise InvalidInput.at(field, "must not be empty")
    for value in values:
        if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
            raise InvalidInput.at(field, f"must be a whole number of {least} or more")


def delta(value: float) -> None:
    if not isinstance(value, Real) or not 0 <= value < 1:
        raise InvalidInput.at("delta", "must be from 0 to below 1")


def one_for_each_level(field: str, values: Sized, levels: int) -> None:
    if len(values) != levels:
        raise InvalidInput.at(field, f"must have one entry for each of the {levels} levels")


def shape(counts: Sequence[Sequence[int]], levels: int, outcomes: int | None = None) -> None:
    one_for_each_level("counts", counts, levels)
    if any(len(row) != (outcomes or len(counts[0])) for row in counts):
        raise InvalidInput.at("counts", "must have one count for each outcome")


def table(counts: Sequence[Sequence[int]], levels: int, outcomes: int | None = None) -> None:
    """Refuse all-zero counts. Use it only if everybody is counted, so that the total is public."""
    shape(counts, levels, outcomes)
    if not any(any(row) for row in counts):
        raise InvalidInput.at("counts", "there are no rows")


def cube(
    counts: Sequence[Sequence[Sequence[int]]], levels: int, outcomes: int | None = None
) -> None:
    """Require counts of level x subgroup x outcome that are not all zero."""
    one_for_each_level("counts", counts, levels)
    subgroups = len(counts[0])
    if any(len(level) != subgroups for level in counts):
        raise InvalidInput.at("counts", "must list every subgroup at every level")
    table([row for level in counts for row in level], levels * subgroups, outcomes)
