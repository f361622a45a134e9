"""The organiser's charts over waves: every question's change, subgroups' changes, and pooling."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dpsurvey.model import headlines
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.headlines import Headline
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.model.trends import Change, Series, SubgroupSeries, Trend, WaveLeftOut
from dpsurvey.web.charts import labels, layout, questions, trends
from dpsurvey.web.charts.layout import Axis, Chart, Row
from dpsurvey.web.charts.numbers import Written, written
from dpsurvey.web.charts.trends import Move

_MINUS = "\N{MINUS SIGN}"


class _Between(Written):
    """A change that is known only roughly. "Down 16 to 42" would be read as a fall to 42."""

    @property
    def lead(self) -> str:
        return f"{self.estimate} by {self.low}\N{EN DASH}{self.high}"


def _in_words(move: Move) -> Written:
    """Write a real change with its direction in words, and any other with the signs of its ends."""
    size = move.size
    texts = size.estimate, size.low, size.high
    if not move.gap.real:
        estimate, low, high = (f"+{n}" if n.strip("0.") and _MINUS not in n else n for n in texts)
        return Written(size.wording, estimate, low, high, "no clear change")
    estimate, low, high = (own.removeprefix(_MINUS) for own in texts)
    low, high = (low, high) if move.direction == "up" else (high, low)
    if size.wording == "firm":
        return Written("firm", f"{move.direction} {estimate}", low, high)
    return _Between("range", move.direction, low, high)


def _change_row(label: str, move: Move, axis: Axis | None) -> Row:
    figure = _in_words(move)
    return layout.dot_row(label, move.gap, figure, axis) if axis else Row(label, figure)


def _axis(moves: Sequence[Move], in_points: bool) -> Axis:
    spans = layout.fitted((own.gap, own.size) for own in moves)
    end = max((abs(own) for span in spans for own in span), default=0.1)
    return layout.number_axis(-end, end, 100 if in_points else 1)


@dataclass(frozen=True)
class Step:
    """A headline's latest change, with the waves and the figures that it is between."""

    move: Move
    numbers: tuple[int, int]
    figures: tuple[Written, Written]

    @property
    def words(self) -> str:
        if any(own.wording == "too_few" for own in self.figures):
            return ""
        return f"{self.figures[0].lead}, then {self.figures[1].lead}"


def _step(top: Headline, question: Question, series: Series) -> Step | None:
    by_slug = {own.slug: own for own in series.waves}
    moves = [trends.move_into(top, question, own, series.changes) for own in series.waves]
    move = next(filter(None, reversed(moves)), None)
    if move is None or not isinstance(move.gap, Change):
        return None
    earlier, later = by_slug[move.gap.earlier], by_slug[move.gap.later]
    one, other = (headlines.figure_like(top, question, own) for own in (earlier, later))
    figures = written(one, question.bounds), written(other, question.bounds)
    return Step(move, (earlier.wave, later.wave), figures)


def _span(numbers: tuple[int, int]) -> str:
    return f"wave {numbers[0]} to wave {numbers[1]}"


def _hint(step: Step, latest: tuple[int, int], *first: str) -> str:
    span = "" if step.numbers == latest else f"({_span(step.numbers)})"
    return " ".join(filter(None, (": ".join(filter(None, (*first, step.words))), span)))


@dataclass(frozen=True)
class Summary:
    chart: Chart
    span: str
    compared: int
    changed: dict[str, str]  # "up" or "down", by the id of each question that really changed
    waves_left_out: list[WaveLeftOut]  # those that are compared for no question
    notices: list[Caveat]


def summary(survey: Survey, found: Sequence[Trend]) -> Summary:
    """Chart the latest change in each question's headline. A mean has no place on the axis."""
    asked = [survey.question(own.question) for own in found]
    tops = [trends.latest_headline(survey, q, t.waves) for q, t in zip(asked, found, strict=True)]
    steps = [
        _step(top, q, t) if top else None for top, q, t in zip(tops, asked, found, strict=True)
    ]
    latest = max((own.numbers for own in steps if own), key=lambda own: own[::-1], default=(0, 0))
    known = {q.id: s for q, s in zip(asked, steps, strict=True) if s and s.numbers == latest}
    axis = _axis([s.move for s, q in zip(steps, asked, strict=True) if s and not q.bounds], True)
    always = [own for own in found[0].not_compared if all(own in t.not_compared for t in found)]
    rows = []
    for question, trend, top, step in zip(asked, found, tops, steps, strict=True):
        if top and step:
            named = labels.headline(survey, question, top) if top.answers else "Mean"
            row = _change_row(question.text, step.move, None if question.bounds else axis)
            rows.append(replace(row, hint=_hint(step, latest, named)))
        else:
            others = [own for own in trend.not_compared if own not in always]
            hint = f"In wave {others[-1].wave}, {others[-1].reason}" if others else ""
            figure = Written("unclear", unclear="not compared")
            rows.append(Row(question.text, figure, hint=hint))
    notices = {c.message: c for own in found for c in own.warnings if c.kind != "same_people"}
    return Summary(
        Chart(survey.title, "Change, in percentage points", "Question", rows, axis, axis.place(0)),
        _span(latest),
        len(known),
        {name: s.move.direction for name, s in known.items() if s.move.gap.real},
        always,
        list(notices.values()),
    )


def changes_by_subgroup(
    survey: Survey, question: Question, top: Headline, by: Sequence[SubgroupSeries]
) -> Chart | None:
    steps = [(own.label, step) for own in by if (step := _step(top, question, own))]
    if not steps:
        return None
    latest = max((step.numbers for _, step in steps), key=lambda own: own[::-1])
    axis = _axis([step.move for _, step in steps], not question.bounds)
    rows = [replace(_change_row(n, s.move, axis), hint=_hint(s, latest)) for n, s in steps]
    unit = "" if question.bounds else ", in percentage points"
    caption = f"Change from {_span(latest)}{unit}: {trends.caption(survey, question, top)}"
    return Chart(question.text, caption, "Subgroup", rows, axis, axis.place(0))


def of_subgroup(survey: Survey, question: Question, top: Headline, own: SubgroupSeries) -> Chart:
    return replace(
        trends.over_waves(survey, question, top, own.waves, own.changes), caption=own.label
    )


def pooled(survey: Survey, question: Question, top: Headline, found: Trend) -> Chart:
    """Chart the waves together, for everybody and for each subgroup that any wave shows."""
    pools = [("Everybody", found.pooled), *((own.label, own.pooled) for own in found.by or ())]
    known = [(label, own) for label, own in pools if own]
    named = [(label, headlines.figure_like(top, question, own)) for label, own in known]
    caption = f"All waves together: {trends.caption(survey, question, top)}"
    chart = questions.against_whole(question.text, caption, named[1:], named[0][1], question.bounds)
    hints = [
        f"{own.responses:,} responses in {len(own.slugs)} wave{'s' * bool(own.slugs[1:])}"
        for _, own in known
    ]
    rows = [replace(row, hint=hint) for row, hint in zip(chart.rows, hints, strict=True)]
    return replace(chart, rows=rows)
