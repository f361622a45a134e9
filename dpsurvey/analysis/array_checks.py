"""Checking the columns that are passed to the Python API, and making NumPy arrays of them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.analysis.rows import Integers, Mask
from dpsurvey.analysis.tally import Floats
from dpsurvey.errors import InvalidInput


def column(field: str, values: ArrayLike, length: int | None = None) -> NDArray[Any]:
    try:
        array = np.asarray(values)
        if array.dtype.kind in "US":
            # Among strings, NumPy would turn a NaN into the text "nan".
            array = np.asarray(values, dtype=object)
    except ValueError:
        raise InvalidInput.at(field, "must be a flat sequence") from None
    if array.ndim != 1:
        raise InvalidInput.at(field, "must be a flat sequence")
    if length is not None and len(array) != length:
        raise InvalidInput.at(field, f"has {len(array):,} rows, but there are {length:,} reports")
    return array


def _is_missing(value: Any) -> bool:
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value
        return True


def floats(field: str, array: NDArray[Any]) -> Floats:
    """Return the values as numbers, with NaN for a missing one."""
    try:
        if array.dtype == object:
            array = np.array([np.nan if _is_missing(value) else value for value in array])
        return array.astype(float)
    except (TypeError, ValueError):
        raise InvalidInput.at(field, "must hold numbers") from None


def categories(field: str, array: NDArray[Any]) -> tuple[list[Any], Integers]:
    """Return the sorted values, and each row's index among them or -1."""
    values = array.tolist()
    try:
        labels = sorted(value for value in set(values) if not _is_missing(value))
    except TypeError:
        raise InvalidInput.at(field, "must be all text or all numbers") from None
    index = {label: code for code, label in enumerate(labels)}
    return labels, np.array([index.get(value, -1) for value in values], dtype=np.intp)


def people(counts: ArrayLike | None, length: int) -> Floats:
    """Return how many people each row stands for."""
    if counts is None:
        return np.ones(length)
    count = floats("counts", column("counts", counts, length))
    if not (np.isfinite(count) & (count >= 0) & (count == np.floor(count))).all():
        raise InvalidInput.at("counts", "must be whole numbers of people, none negative")
    return count


def chosen(where: ArrayLike | None, length: int) -> Mask:
    """Mark the rows that `where` keeps. A missing value does not keep its row."""
    if where is None:
        return np.ones(length, dtype=bool)
    array = column("where", where, length)
    if array.dtype != bool:
        if not all(_is_missing(value) or value in (0, 1) for value in array.tolist()):
            raise InvalidInput.at("where", "must be True or False for each row")
        array = floats("where", array) == 1
    if length and not array.any():
        raise InvalidInput.at("where", "is true for no row", "empty")
    return array
