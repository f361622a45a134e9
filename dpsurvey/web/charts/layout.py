"""A chart as rows of text and marks. Places are per cents of the width, so it fits any screen."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from dpsurvey.web.charts.numbers import Numbers, Written, decimals_for, rounded
from dpsurvey.web.typography import per_cent

Stretch = tuple[float, float]  # from one place to another
_SHARE_ENDS = (0.04, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.8, 1)


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    labels: Sequence[tuple[float, str]]  # the value and the text of each tick

    def place(self, value: float) -> float:
        return round(100 * min(max((value - self.low) / (self.high - self.low), 0), 1), 2)

    def stretch(self, one: float, other: float) -> Stretch:
        return self.place(min(one, other)), self.place(max(one, other))

    @property
    def ticks(self) -> list[tuple[float, str]]:
        return [(self.place(value), text) for value, text in self.labels]


def share_end(highs: Iterable[float]) -> float:
    """Return the least round share that is no less than any of these."""
    most = max(highs, default=1)
    return next((end for end in _SHARE_ENDS if end >= most), 1)


def share_axis(right: float, left: float = 0) -> Axis:
    """Make an axis from zero to the share `right`, which with `left` also runs the other way."""
    values = (-left, 0, right) if left else (0, right / 2, right)
    # A tick for zero that is close to an end would run into that end's label.
    kept = [v for v in values if not v or abs(v) >= (left + right) / 6]
    return Axis(-left, right, [(value, per_cent(f"{abs(100 * value):.0f}")) for value in kept])


def round_step(least: float) -> float:
    """Return the least of 1, 2, 5, 10 and so on, or a tenth of those, that is `least` or more."""
    unit = 10.0 ** math.floor(math.log10(max(least, 1e-6)))
    return next(step * unit for step in (1, 2, 5, 10) if step * unit >= least)


def number_axis(low: float, high: float, scale: float = 1) -> Axis:
    """Make an axis with round ends that holds this stretch. Labels are multiplied by `scale`."""
    step = round_step(scale * (high - low) / 4) / scale
    low, high = step * math.floor(low / step), step * max(math.ceil(high / step), low // step + 1)
    values = (low, 0, high) if min(-low, high) >= (high - low) / 5 else (low, high)
    decimals = decimals_for(4 * scale * step)
    return Axis(low, high, [(value, rounded(scale * value, decimals)) for value in values])


@dataclass(frozen=True)
class Row:
    """One line of a chart. How its marks are drawn follows from the wording of its figure."""

    label: str
    figure: Written
    whiskers: Sequence[Stretch] = ()
    bar: Stretch | None = None
    dot: float | None = None
    hint: str = ""
    stands_out: bool = False  # it is the whole, or the answers that matter


@dataclass(frozen=True)
class Chart:
    title: str  # the question, which a page has as its heading but a file needs too
    caption: str
    head: str  # what the rows are
    rows: Sequence[Row]
    axis: Axis
    line: float | None = None  # the place of zero, or of everybody's estimate

    @property
    def has_too_few(self) -> bool:
        return any(row.figure.wording == "too_few" for row in self.rows)


def bar_row(label: str, found: Numbers | None, figure: Written, axis: Axis, side: int = 1) -> Row:
    """Draw a share from zero to the right, to the left (-1), or half to each side (0)."""
    if found is None or found.estimate is None or found.low is None or found.high is None:
        return Row(label, figure)
    parts = (side,) if side else (-0.5, 0.5)
    whiskers = [axis.stretch(part * found.low, part * found.high) for part in parts]
    ends = [0, *(part * found.estimate for part in parts)]
    return Row(
        label, figure, whiskers, axis.stretch(min(ends), max(ends)) if figure.is_drawn else None
    )


def dot_row(label: str, found: Numbers | None, figure: Written, axis: Axis) -> Row:
    """Draw a number whose distance from the axis's start means nothing, such as a mean."""
    if found is None or found.estimate is None or found.low is None or found.high is None:
        return Row(label, figure)
    dot = axis.place(found.estimate) if figure.is_drawn else None
    return Row(label, figure, [axis.stretch(found.low, found.high)], dot=dot)


def fitted(found: Iterable[tuple[Numbers | None, Written]]) -> list[Stretch]:
    """List the intervals that an axis must hold. One that says nothing may run off its end."""
    known = [(n.low or 0, n.high or 0, w) for n, w in found if n and n.estimate is not None]
    telling = [(low, high) for low, high, w in known if w.wording != "too_few"]
    return telling or [(low, high) for low, high, _ in known]
