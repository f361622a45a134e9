"""The charts of a question's headline over the waves of a survey."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from dpsurvey.model import headlines, trends
from dpsurvey.model.headlines import Headline
from dpsurvey.model.public_trend import ReleasedTrend
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.model.trends import Change, Gap, Wave
from dpsurvey.web.charts import labels, questions
from dpsurvey.web.charts.layout import Chart
from dpsurvey.web.charts.numbers import Written, written_gap
from dpsurvey.web.results_language import say


@dataclass(frozen=True)
class Move:
    """How a headline differs between two results."""

    gap: Gap
    size: Written  # with its sign, in percentage points or in the number's own unit

    @property
    def direction(self) -> str:
        """Return "up" or "down" for a real change, and otherwise "unclear" or "too_few"."""
        if not self.gap.real:
            return self.gap.wording
        return "up" if (self.gap.estimate or 0) > 0 else "down"


def move(top: Headline, question: Question, gaps: Sequence[Gap]) -> Move | None:
    if (gap := trends.gap_of(top, question, gaps)) is None:
        return None
    return Move(gap, written_gap(gap, gap.wording, not question.bounds, ""))


def move_into(
    top: Headline, question: Question, wave: Wave, changes: Sequence[Change]
) -> Move | None:
    return move(top, question, [own for own in changes if own.later == wave.slug])


def latest_headline(survey: Survey, question: Question, waves: Sequence[Wave]) -> Headline | None:
    """Choose the answers to follow, which are the headline of the last wave that has figures."""
    known = [own for own in waves if trends.has_figures(question, own)]
    return headlines.headline(survey, question, known[-1]) if known else None


def caption(survey: Survey, question: Question, top: Headline) -> str:
    named = labels.headline(survey, question, top) if top.answers else say("Mean")
    return questions.among(question, named)


def over_waves(
    survey: Survey,
    question: Question,
    top: Headline,
    waves: Sequence[Wave],
    changes: Sequence[Change],
    chosen_in: str = "",
) -> Chart:
    """Chart the headline in each wave, oldest first, and say beside each whether it changed.

    The wave at the slug `chosen_in` has the headline's own interval, which is wider for a leader.
    """
    named = [
        (
            say("Wave %(number)s", number=own.wave),
            top.figure if own.slug == chosen_in else headlines.figure_like(top, question, own),
        )
        for own in waves
    ]
    rows, axis = questions.laid_out(named, question.bounds)
    words = {"up": say("up"), "down": say("down"), "unclear": say("no clear change")}
    for place, wave in enumerate(waves):
        found = move_into(top, question, wave, changes)
        figure = Written("withheld") if wave.withheld else rows[place].figure
        hint = words.get(found.direction, "") if found else ""
        rows[place] = replace(rows[place], figure=figure, hint=hint)
    return Chart(labels.text(question), caption(survey, question, top), say("Wave"), rows, axis)


def released(survey: Survey, question: Question, top: Headline, trend: ReleasedTrend) -> Chart:
    """Chart a public trend, in which the wave that is being read stands out."""
    chart = over_waves(survey, question, top, trend.waves, trend.changes, survey.slug)
    pairs = zip(chart.rows, trend.waves, strict=True)
    rows = [replace(row, stands_out=wave.slug == survey.slug) for row, wave in pairs]
    weighting = (
        [questions.weighted_by(survey.by_id[trend.weighted_by])] if trend.weighted_by else []
    )
    return replace(chart, rows=rows, caption=" · ".join([chart.caption, *weighting]))


def reason(english: str) -> str:
    """Put the reason why a wave is not compared into the reader's language."""
    return {
        "it was not asked": say("it was not asked"),
        "its wording differs": say("its wording differs"),
        "its answers differ": say("its answers differ"),
        "it is randomized in only one of them": say("it is randomized in only one of them"),
        "it can be skipped in only one of them": say("it can be skipped in only one of them"),
        "its skip logic differs": say("its skip logic differs"),
        "it is worked out in another way": say("it is worked out in another way"),
        "its translation differs": say("its translation differs"),
        "a question that it depends on differs": say("a question that it depends on differs"),
        "no figure for everybody was published": say("no figure for everybody was published"),
    }.get(english, english)
