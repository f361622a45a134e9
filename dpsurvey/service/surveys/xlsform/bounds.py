"""Finding a number's lowest and highest value in its constraint, or in a range's parameters."""

import math

from dpsurvey.service.surveys.xlsform import expressions
from dpsurvey.service.surveys.xlsform.changes import Changes, Kind
from dpsurvey.service.surveys.xlsform.expressions import Expression
from dpsurvey.service.surveys.xlsform.sheets import Row

_LARGEST = 1e9


def _limits(expression: Expression, per_unit: int) -> tuple[float, float, bool]:
    """Return the limits that a chain of "and" sets, and whether they are all that it says."""
    low, high, is_whole = -math.inf, math.inf, True
    for part in expressions.parts(expression, "both"):
        subject, sign, value = expressions.against_literal(part) or (part, "", "")
        steps = round(expressions.as_number(value) * per_unit, 6)
        if subject.data != "itself" or sign in ("=", "!=") or not math.isfinite(steps):
            is_whole = False
        elif sign.startswith(">"):
            low = max(low, (math.floor(steps) + 1 if sign == ">" else math.ceil(steps)) / per_unit)
        else:
            own = math.ceil(steps) - 1 if sign == "<" else math.floor(steps)
            high = min(high, own / per_unit)
    return low, high, is_whole


def _stated(row: Row, constraint: str, is_integer: bool, changes: Changes) -> tuple[float, float]:
    low, high = -math.inf, math.inf
    if constraint:
        # In "(. >= 0 and . <= 20) or . = 99", the 99 means no answer, and would spoil a mean.
        cases = expressions.parts(expressions.parse(constraint), "either")
        limits = [_limits(case, 1 if is_integer else 100) for case in cases]
        ranges = [own for own in limits if own[:2] != (low, high)]
        if ranges:
            low, high = min(own[0] for own in ranges), max(own[1] for own in ranges)
        if cases[1:] or not limits[0][2]:
            changes.add(Kind.CONSTRAINT, row["name"], constraint)
    if row["type"] == "range":
        ends = sorted(round(float(row["parameters"][end]), 2) for end in ("start", "end"))
        low, high = max(low, ends[0]), min(high, ends[1])
    return low, high


def read(row: Row, constraint: str, is_integer: bool, changes: Changes) -> dict[str, float]:
    """Return `min` and `max`. Where the form gives none, they are 0 and a round number."""
    stated = low, high = _stated(row, constraint, is_integer, changes)
    if not low < high or low >= _LARGEST or high <= -_LARGEST:
        low, high = -math.inf, math.inf
    if low == -math.inf:
        low = 0 if high > 0 else -_round_above(-high)
    if high == math.inf:
        high = _round_above(low)
    low, high = max(low, -_LARGEST), min(high, _LARGEST)
    if (low, high) != stated:
        changes.add(Kind.BOUNDS, row["name"], f"from {low:,.12g} to {high:,.12g}")
    if is_integer or row["type"] == "range":
        changes.add(Kind.STEPS, row["name"])
    return {"min": float(low), "max": float(high)}


def _round_above(number: float) -> float:
    return float(10 ** math.ceil(math.log10(max(100, 2 * number))))
