"""The functions of the public Python API, which check arrays and pass them to the estimators."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.analysis.association import Association, check_size, estimate_association
from dpsurvey.analysis.breakdown import MAX_SUBGROUPS, Breakdown, break_down
from dpsurvey.analysis.designs import Scheme, scheme_of
from dpsurvey.analysis.predictors import Categorical, Numeric, Predictor
from dpsurvey.analysis.regression import Regression, fit_logistic
from dpsurvey.analysis.rows import Integers, Mask, Rows
from dpsurvey.analysis.shares import estimate_shares
from dpsurvey.analysis.summary import Summary
from dpsurvey.errors import InvalidInput


@dataclass(frozen=True)
class Comparison(Breakdown):
    """A breakdown with the value of each subgroup, in `groups`, and the people left out."""

    groups: list[Any]
    missing: int


def _column(field: str, values: ArrayLike, length: int | None = None) -> NDArray[Any]:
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


def _floats(field: str, array: NDArray[Any]) -> NDArray[np.float64]:
    try:
        if array.dtype == object:
            array = np.array([np.nan if _is_missing(value) else value for value in array])
        return array.astype(float)
    except (TypeError, ValueError):
        raise InvalidInput.at(field, "must hold numbers") from None


def _reports(field: str, reports: ArrayLike, scheme: Scheme) -> tuple[Integers, Mask]:
    """Return the reports as whole numbers, and which rows have both a report and a design."""
    if not isinstance(scheme, Scheme):
        raise InvalidInput.at("design", "must be made by dpsurvey.design()")
    array = _column(field, reports)
    known, whole = np.ones(len(array), dtype=bool), True
    if array.dtype.kind not in "biu":
        array = _floats(field, array)
        known = ~np.isnan(array)
        array = np.where(known, array, 0)
        whole = bool((array == np.floor(array)).all())
    if len(array) and not (whole and array.min() >= 0 and array.max() < scheme.outcomes):
        raise InvalidInput.at(field, f"must be whole numbers from 0 to {scheme.outcomes - 1}")
    if scheme.a.ndim:
        known &= ~np.isnan(_column("design", scheme.a + scheme.b, len(array)))
    return array.astype(np.intp, copy=False), known


def _known_rows(
    reports: Integers, scheme: Scheme, known: Mask, counts: ArrayLike | None
) -> tuple[Rows, int]:
    """Return the rows that are `known`, and how many people the other rows stand for."""
    if counts is None:
        count = np.ones(len(reports))
    else:
        count = _floats("counts", _column("counts", counts, len(reports)))
        if not (np.isfinite(count) & (count >= 0) & (count == np.floor(count))).all():
            raise InvalidInput.at("counts", "must be whole numbers of people, none negative")
    missing = 0
    if not known.all():
        missing, reports, count = round(float(count[~known].sum())), reports[known], count[known]
        if scheme.a.ndim:
            scheme = Scheme(scheme.a[known], scheme.b[known], scheme.outcomes)
    if not count.any():
        raise InvalidInput.at("reports", "there are none")
    return Rows.of_scheme(reports, scheme, count), missing


def _categories(field: str, array: NDArray[Any]) -> tuple[list[Any], Integers]:
    values = array.tolist()
    try:
        labels = sorted(value for value in set(values) if not _is_missing(value))
    except TypeError:
        raise InvalidInput.at(field, "must be all text or all numbers") from None
    index = {label: code for code, label in enumerate(labels)}
    return labels, np.array([index.get(value, -1) for value in values], dtype=np.intp)


def _predictor(name: str, array: NDArray[Any]) -> Predictor:
    if array.dtype == object and any(isinstance(value, str) for value in array):
        labels, codes = _categories(name, array)
        return Categorical(name, codes, labels)
    return Numeric(name, _floats(name, array))


def design(name: str | None = None, *, outcomes: int = 2, **parameters: ArrayLike) -> Scheme:
    """Describe how reports were randomized.

    Give a classic design's name with its parameters, or `epsilon` (with `outcomes` if there are
    more than two), or `p_yes_if_yes` and `p_yes_if_no`. Each may have one value for each row.
    """
    return scheme_of(name, parameters, outcomes)


def estimate(reports: ArrayLike, design: Scheme, *, counts: ArrayLike | None = None) -> Summary:
    """Estimate each outcome's true share, with a 95% interval. Of two outcomes, 1 is yes."""
    values, known = _reports("reports", reports, design)
    rows, missing = _known_rows(values, design, known, counts)
    tally = rows.tally()
    return Summary(tally.people, missing, estimate_shares(tally), tally)


def compare(
    reports: ArrayLike, design: Scheme, by: ArrayLike, *, counts: ArrayLike | None = None
) -> Comparison:
    """Estimate the shares in each subgroup of `by`, and test their differences (Holm's method)."""
    values, known = _reports("reports", reports, design)
    labels, codes = _categories("by", _column("by", by, len(values)))
    if len(labels) > MAX_SUBGROUPS:
        raise InvalidInput.at("by", f"has {len(labels):,} groups; the limit is {MAX_SUBGROUPS}")
    known &= codes >= 0
    rows, missing = _known_rows(values, design, known, counts)
    found = break_down(rows.tallies(codes[known], len(labels)), yes=1)
    return Comparison(found.responses, found.shares, found.differences, labels, missing)


def associate(
    first: ArrayLike,
    first_design: Scheme,
    second: ArrayLike,
    second_design: Scheme,
    *,
    counts: ArrayLike | None = None,
) -> Association:
    """Estimate how two answers of the same people go together, each randomized on its own."""
    x, x_known = _reports("first", first, first_design)
    y, y_known = _reports("second", _column("second", second, len(x)), second_design)
    check_size(first_design.outcomes, second_design.outcomes)
    one, _ = _known_rows(x, first_design, x_known & y_known, counts)
    other, _ = _known_rows(y, second_design, x_known & y_known, counts)
    width = len(other.design.slope)
    pairs, level = np.unique(one.level * width + other.level, return_inverse=True)
    table = np.zeros((len(pairs), first_design.outcomes, second_design.outcomes))
    np.add.at(table, (level, one.outcome, other.outcome), one.count)
    return estimate_association(
        table, one.design.select(pairs // width), other.design.select(pairs % width)
    )


def regress(
    reports: ArrayLike,
    design: Scheme,
    predictors: Mapping[str, ArrayLike],
    *,
    counts: ArrayLike | None = None,
) -> Regression:
    """Fit a logistic regression of a true 1 against a true 0. Strings are read as categories."""
    values, known = _reports("reports", reports, design)
    rows, missing = _known_rows(values, design, known, counts)
    if not hasattr(predictors, "items"):
        raise InvalidInput.at("predictors", "must map each predictor's name to its values")
    columns = [
        _predictor(name, _column(name, column, len(values))[known])
        for name, column in predictors.items()
    ]
    fit = fit_logistic(rows, columns, yes=1, no=0)
    return replace(fit, missing=fit.missing + missing)
