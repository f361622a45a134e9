"""Template filters that put differences, odds ratios and p-values into words and on an axis."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from flask import Flask

from dpsurvey.analysis.breakdown import ALL_PAIRS_UP_TO, LEAST_TO_TEST
from dpsurvey.analysis.p_values import format_p
from dpsurvey.model.survey import MIN_SEALED_SUBGROUP

_RATIO_AXES = (2, 5, 10, 20, 50, 100)


def axis_end(ends: Iterable[float]) -> float:
    """Return the least of 1, 2, 5, 10 and so on that is as far from zero as all of these."""
    furthest = max(1e-6, *map(abs, ends))
    unit = 10.0 ** math.floor(math.log10(furthest))
    return next(step * unit for step in (1, 2, 5, 10) if step * unit >= furthest)


def ratio_axis_end(ratios: Iterable[Mapping[str, Any] | None]) -> float:
    """Choose an axis, from 1 / end to end, that holds the odds ratios' intervals if one can."""
    ends = [ratio[name] for ratio in ratios if ratio for name in ("estimate", "low", "high")]
    furthest = max((max(end, 1 / end) for end in ends if end), default=1)
    return next((end for end in _RATIO_AXES if end >= furthest), _RATIO_AXES[-1])


def on_ratio_axis(ratio: float | None, end: float) -> float:
    """Place a ratio from -1 to 1 on a log scale. None is an upper end with no limit."""
    if ratio is None:
        return 1
    return math.log(min(max(ratio, 1 / end), end), end)


def odds(ratio: float | None, term: Mapping[str, Any]) -> str:
    """Write an odds ratio with enough decimals to show the width of its interval."""
    if ratio is None:
        return "no limit"
    if ratio and not 0.005 <= ratio < 1000:
        return f"{ratio:.2g}"
    width = max((term["high"] or math.inf) - term["low"], 1e-6)
    decimals = 2 if width > 0.1 else math.ceil(-math.log10(width)) + 1
    return f"{ratio:.{decimals if ratio < 10 else 1}f}" if ratio else "0"


def install(app: Flask) -> None:
    app.jinja_env.filters.update(p_value=format_p, axis_end=axis_end, odds=odds)
    app.jinja_env.filters.update(ratio_axis_end=ratio_axis_end, on_ratio_axis=on_ratio_axis)
    app.jinja_env.globals.update(ALL_PAIRS_UP_TO=ALL_PAIRS_UP_TO, LEAST_TO_TEST=LEAST_TO_TEST)
    app.jinja_env.globals.update(MIN_SEALED_SUBGROUP=MIN_SEALED_SUBGROUP)
