"""The charts of differences, correlations and odds ratios, which are read against a centre line."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dpsurvey.analysis.breakdown import LEAST_TO_TEST
from dpsurvey.analysis.p_values import format_p
from dpsurvey.model import wording
from dpsurvey.web.charts import layout
from dpsurvey.web.charts.layout import Axis, Chart, Row
from dpsurvey.web.charts.numbers import Numbers, Written, written_gap

_RATIO_ENDS = (2, 5, 10, 20, 50, 100)


@dataclass(frozen=True)
class Gap:
    """The subgroup `first` minus the subgroup `second`, for one answer or for a mean."""

    first: str
    second: str
    found: Numbers
    p: float | None
    answer: str = ""

    @property
    def is_clear(self) -> bool:
        return self.p is not None and self.p < wording.CLEAR_P

    @property
    def higher_and_lower(self) -> tuple[str, str]:
        return (
            (self.first, self.second)
            if (self.found.estimate or 0) > 0
            else (self.second, self.first)
        )


def gaps(title: str, caption: str, found: Sequence[Gap], width: float | None = None) -> Chart:
    """Chart differences between shares or, given the `width` of a number's range, its means."""
    end = max(abs(own or 0) for gap in found for own in (gap.found.low, gap.found.high))
    axis, rows = layout.number_axis(-end, end, 1 if width else 100), []
    for gap in found:
        numbers = (gap.found.estimate, gap.found.low, gap.found.high)
        estimate, low, high = ((own or 0) / (width or 1) for own in numbers)
        word = wording.of_gap(estimate, low, high, gap.p)
        figure = written_gap(gap.found, word, not width, "no clear difference")
        label = f"{gap.first} minus {gap.second}"
        test = f"not tested: under {LEAST_TO_TEST} people" if gap.p is None else format_p(gap.p)
        hint = f"“{gap.answer}”, {test}" if gap.answer else test
        rows.append(replace(layout.dot_row(label, gap.found, figure, axis), hint=hint))
    return Chart(title, caption, "Subgroups", rows, axis, axis.place(0))


def correlations(title: str, named: Sequence[tuple[str, Any]]) -> Chart:
    axis = layout.number_axis(-1, 1)
    rows = [
        layout.dot_row(label, own, written_gap(own, own.wording, False, "no clear link"), axis)
        for label, own in named
    ]
    caption = "Correlation, corrected for the noise in both"
    return Chart(title, caption, "Answers", rows, axis, axis.place(0))


def _odds(ratio: float | None, decimals: int) -> str:
    if ratio is None:
        return "no limit"
    if ratio and not 0.005 <= ratio < 1000:
        return f"{ratio:.2g}"
    return f"{ratio:.{decimals if ratio < 10 else 1}f}" if ratio else "0"


def _odds_row(term: Mapping[str, Any], axis: Axis) -> Row:
    label, ratio = term.get("label") or term["name"], term["odds_ratio"]
    hint = format_p(term["p"])
    if not ratio:
        return Row(label, Written("unclear", unclear="too large to write"), hint=hint)
    numbers = [ratio[name] for name in ("estimate", "low", "high")]
    width = max((ratio["high"] or math.inf) - ratio["low"], 1e-6)
    decimals = 2 if width > 0.1 else math.ceil(-math.log10(width)) + 1
    estimate, low, high = (_odds(own, decimals) for own in numbers)
    figure = Written(term["wording"], estimate, low, high, "no clear link")
    middle, start, end = (
        axis.place(math.inf if own is None else math.log(own or 1e-300)) for own in numbers
    )
    return Row(label, figure, [(start, end)], dot=middle if figure.is_drawn else None, hint=hint)


def odds_ratios(title: str, caption: str, terms: Sequence[Mapping[str, Any]]) -> Chart:
    """Chart a regression's terms, as its JSON has them, on a logarithmic axis."""
    ratios = [term["odds_ratio"] for term in terms if term["odds_ratio"]]
    ends = [ratio[name] for ratio in ratios for name in ("estimate", "low", "high")]
    furthest = max((max(end, 1 / end) for end in ends if end), default=1)
    end = next((own for own in _RATIO_ENDS if own >= furthest), _RATIO_ENDS[-1])
    reach = math.log(end)
    axis = Axis(-reach, reach, [(-reach, f"{1 / end:g}"), (0, "1"), (reach, f"{end}")])
    return Chart(title, caption, "Predictor", [_odds_row(t, axis) for t in terms], axis, 50)
