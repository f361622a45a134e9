"""Reading and checking the caller's columns. Values are private, so no message repeats one."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.errors import InvalidInput

Floats = NDArray[np.float64]

# Far beyond any use, and far within what the whole-number noise can hold.
MIN_EPSILON, MAX_EPSILON = 1e-9, 1e6


def numbers(field: str, values: ArrayLike, dimensions: int = 1) -> Floats:
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise InvalidInput.at(field, "must be numbers") from None
    if array.ndim != dimensions:
        shape = "one number" if dimensions == 1 else "a list of numbers"
        raise InvalidInput.at(field, f"must have {shape} for each row")
    if not np.isfinite(array).all():
        raise InvalidInput.at(field, "must be finite, with nothing missing")
    return array


def epsilon_column(epsilons: ArrayLike) -> Floats:
    column = numbers("epsilons", epsilons)
    if not column.size:
        raise InvalidInput.at("epsilons", "there are no rows")
    if column.min() < MIN_EPSILON or column.max() > MAX_EPSILON:
        raise InvalidInput.at("epsilons", f"must be from {MIN_EPSILON:g} to {MAX_EPSILON:g}")
    return column


def flags(field: str, values: ArrayLike) -> NDArray[np.bool_]:
    column = numbers(field, values)
    if ((column != 0) & (column != 1)).any():
        raise InvalidInput.at(field, "must be 0 or 1")
    return column.astype(bool)


def same_length(field: str, rows: int, epsilons: int) -> None:
    if rows != epsilons:
        raise InvalidInput.at(field, f"there are {rows} rows but {epsilons} epsilons")
