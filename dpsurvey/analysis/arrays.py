"""The functions of the public Python API, which check arrays and pass them to the estimators."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from dpsurvey.analysis import array_checks as checks
from dpsurvey.analysis.array_weights import checked_weights, sample_of
from dpsurvey.analysis.association import Association, check_size, estimate_association
from dpsurvey.analysis.breakdown import MAX_SUBGROUPS
from dpsurvey.analysis.designs import Scheme, scheme_of
from dpsurvey.analysis.predictors import Categorical, Numeric, Predictor
from dpsurvey.analysis.regression import Regression, fit_logistic
from dpsurvey.analysis.rows import Integers, Mask, Rows
from dpsurvey.analysis.summary import SubgroupSummary, Summary, summarise, summarise_subgroups
from dpsurvey.analysis.weighted import WeightedSample
from dpsurvey.errors import InvalidInput


@dataclass(frozen=True)
class Comparison(SubgroupSummary):
    """A breakdown with the value of each subgroup, in `groups`, and the people left out."""

    groups: list[Any]
    missing: int


@dataclass(frozen=True)
class _UsedRows:
    """The rows that an analysis uses, which `mask` marks among all that were given.

    `missing` counts the people whom `where` chose but who lack something that is needed.
    """

    rows: Rows
    mask: Mask
    missing: int
    sample: WeightedSample | None


def _reports(field: str, reports: ArrayLike, scheme: Scheme) -> tuple[Integers, Mask]:
    """Return the reports as whole numbers, and which rows have both a report and a design."""
    if not isinstance(scheme, Scheme):
        raise InvalidInput.at("design", "must be made by dpsurvey.design()")
    array = checks.column(field, reports)
    known, whole = np.ones(len(array), dtype=bool), True
    if array.dtype.kind not in "biu":
        array = checks.floats(field, array)
        known = ~np.isnan(array)
        array = np.where(known, array, 0)
        whole = bool((array == np.floor(array)).all())
    if len(array) and not (whole and array.min() >= 0 and array.max() < scheme.outcomes):
        raise InvalidInput.at(field, f"must be whole numbers from 0 to {scheme.outcomes - 1}")
    if scheme.a.ndim:
        known &= ~np.isnan(checks.column("design", scheme.a + scheme.b, len(array)))
    return array.astype(np.intp, copy=False), known


def _used_rows(
    reports: Integers,
    scheme: Scheme,
    known: Mask,
    chosen: Mask,
    counts: ArrayLike | None,
    weights: ArrayLike | None = None,
) -> _UsedRows:
    """Keep the rows that are `known` and `chosen` and, if there are weights, have one above 0."""
    count, used, sample = checks.people(counts, len(reports)), known & chosen, None
    if not count.any(where=used):
        raise InvalidInput.at(
            "reports", "there are none" + " in the rows used" * (not chosen.all())
        )
    if weights is not None:
        values = checked_weights(weights, count, chosen)
        used &= (values > 0) & (count > 0)
        if not used.any():
            raise InvalidInput.at("weights", "no row with a report has a weight above 0", "empty")
        sample = sample_of(weights, values, count, used)
    missing = round(float(count.sum(where=chosen & ~used)))
    if not used.all():
        reports, count = reports[used], count[used]
        if scheme.a.ndim:
            scheme = Scheme(scheme.a[used], scheme.b[used], scheme.outcomes)
    return _UsedRows(Rows.of_scheme(reports, scheme, count), used, missing, sample)


def _predictor(name: str, array: NDArray[Any]) -> Predictor:
    if array.dtype == object and any(isinstance(value, str) for value in array):
        labels, codes = checks.categories(name, array)
        return Categorical(name, codes, labels)
    return Numeric(name, checks.floats(name, array))


def design(name: str | None = None, *, outcomes: int = 2, **parameters: ArrayLike) -> Scheme:
    """Describe how reports were randomized.

    Give a classic design's name with its parameters, or `epsilon` (with `outcomes` if there are
    more than two), or `p_yes_if_yes` and `p_yes_if_no`. Each may have one value for each row.
    """
    return scheme_of(name, parameters, outcomes)


def estimate(
    reports: ArrayLike,
    design: Scheme,
    *,
    counts: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Summary:
    """Estimate each outcome's true share, with a 95% interval. Of two outcomes, 1 is yes.

    `weights` are survey weights or the result of `rake`, and `where` is true for the rows to use.
    """
    values, known = _reports("reports", reports, design)
    used = _used_rows(values, design, known, checks.chosen(where, len(values)), counts, weights)
    return summarise(used.rows, used.missing, used.sample)


def compare(
    reports: ArrayLike,
    design: Scheme,
    by: ArrayLike,
    *,
    counts: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Comparison:
    """Estimate the shares in each subgroup of `by`, and test their differences (Holm's method)."""
    values, known = _reports("reports", reports, design)
    chosen, codes = checks.chosen(where, len(values)), np.full(len(values), -1, np.intp)
    labels, codes[chosen] = checks.categories("by", checks.column("by", by, len(values))[chosen])
    if len(labels) > MAX_SUBGROUPS:
        raise InvalidInput.at("by", f"has {len(labels):,} groups; the limit is {MAX_SUBGROUPS}")
    used = _used_rows(values, design, known & (codes >= 0), chosen, counts, weights)
    found = summarise_subgroups(used.rows, codes[used.mask], len(labels), used.sample)
    return Comparison(**vars(found), groups=labels, missing=used.missing)


def associate(
    first: ArrayLike,
    first_design: Scheme,
    second: ArrayLike,
    second_design: Scheme,
    *,
    counts: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Association:
    """Estimate how two answers of the same people go together, each randomized on its own."""
    x, x_known = _reports("first", first, first_design)
    y, y_known = _reports("second", checks.column("second", second, len(x)), second_design)
    check_size(first_design.outcomes, second_design.outcomes)
    known, chosen = x_known & y_known, checks.chosen(where, len(x))
    one = _used_rows(x, first_design, known, chosen, counts).rows
    other = _used_rows(y, second_design, known, chosen, counts).rows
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
    weights: ArrayLike | None = None,
    where: ArrayLike | None = None,
) -> Regression:
    """Fit a logistic regression of a true 1 against a true 0. Strings are read as categories."""
    values, known = _reports("reports", reports, design)
    used = _used_rows(values, design, known, checks.chosen(where, len(values)), counts, weights)
    if not hasattr(predictors, "items"):
        raise InvalidInput.at("predictors", "must map each predictor's name to its values")
    columns = [
        _predictor(name, checks.column(name, column, len(values))[used.mask])
        for name, column in predictors.items()
    ]
    weight = None if used.sample is None else used.sample.weight
    fit = fit_logistic(used.rows, columns, yes=1, no=0, weight=weight)
    return replace(fit, missing=fit.missing + used.missing)
