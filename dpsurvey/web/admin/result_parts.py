"""Dividing the organiser's longest pages of results into parts.

The parts follow only from what the pages show, so they tell nothing that a seal withholds.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from dpsurvey.analysis.breakdown import ALL_PAIRS_UP_TO
from dpsurvey.model.comparisons import Breakdown, MergedDifference
from dpsurvey.model.merges import shortened
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Selection
from dpsurvey.model.survey import Survey
from dpsurvey.model.trends import Trend
from dpsurvey.web import paging
from dpsurvey.web.charts import labels, questions, sizes
from dpsurvey.web.paging import Paging

# A shortened breakdown lists no more clear differences than this.
MOST_LISTED = 50


def _span(names: Sequence[str]) -> str:
    return shortened(names[0]) + (f" to {shortened(names[-1])}" if names[1:] else "")


def of_breakdown(survey: Survey, found: Breakdown) -> dict[str, Any]:
    """Divide a breakdown by its answers. An answer's chart and its comparisons stay together."""
    question, by = survey.question(found.question), survey.question(found.by)
    names = {own.value: own.label or labels.answer(by, own.value) for own in found.subgroups}
    shown = [names[own.value] for own in found.subgroups if own.responses and not own.withheld]
    charted = questions.answers_charted(survey, question, found.everybody)
    captions, places = list(charted.values()), {frozenset(a): n for n, a in enumerate(charted)}
    each, gaps = sizes.of_split(survey, question, captions, shown), defaultdict(list)
    for gap in found.all_differences:
        answers = gap.answers if isinstance(gap, MergedDifference) else [str(gap.value)]
        place = places.get(frozenset(answers), 0)
        each[place] += sizes.ROW + sizes.of_phrases([names[gap.first], names[gap.second]])
        each[place] += sizes.of_text([captions[place]])
        gaps[place].append(gap)
    parts = paging.ranges(each)
    contents = [
        _span(own) if (own := captions[part.start : part.stop]) else "Of everybody in each subgroup"
        for part in parts
    ]
    shown_part = Paging.of_request(contents)
    if not parts[1:]:
        return {"paging": shown_part, "part": None}
    pieces = parts[shown_part.number - 1]
    part = BreakdownPart(pieces, [gap for place in pieces for gap in gaps[place]])
    return {"paging": shown_part, "part": part}


@dataclass(frozen=True)
class BreakdownPart:
    pieces: range  # as `findings.subgroups` takes them
    differences: Sequence[object] = ()
    most_listed: int = MOST_LISTED


def _wave_charts(subgroups: Sequence[str], waves: int) -> list[int]:
    return [sizes.of_chart([""] * waves) + 2 * sizes.of_text([own]) for own in subgroups]


def _trend_summary(survey: Survey, question: Question, subgroups: Sequence[str], waves: int) -> int:
    """Measure a trend, less the chart that each subgroup has of its own."""
    whole = 2 * sizes.of_chart([""] * waves) + sizes.of_phrases(
        sizes.answer_names(survey, question)
    )
    return whole + (2 * sizes.of_chart(subgroups) if subgroups else 0)


def of_trend(survey: Survey, found: Trend) -> dict[str, Any]:
    """Divide a trend by the charts of its subgroups. Its summary is in the first part."""
    question, waves = survey.question(found.question), len(found.waves)
    names = [own.label for own in found.by or ()] if waves > 1 else []
    each = _wave_charts(names, waves) or [0]
    each[0] += _trend_summary(survey, question, names, waves)
    parts = paging.ranges(each)
    shown = Paging.of_request([_span(names[own.start : own.stop] or [""]) for own in parts])
    return {"paging": shown, "part": parts[shown.number - 1] if parts[1:] else None}


@dataclass(frozen=True)
class ReportPart:
    paging: Paging
    questions: list[Question]
    links: dict[str, str]  # the address of each question's results, in whichever part
    shortened: set[str]  # the questions whose splits are too long to be given in full


def _breakdown_size(survey: Survey, question: Question, shown: Sequence[str], every: bool) -> int:
    """Measure a brief breakdown, with `every` chart and clear difference or with only a few."""
    answers = sizes.answer_names(survey, question) or [""]
    one_chart = not every or question.main_answer or survey.headline_of(question.id)
    count = len(shown)
    gaps = len(answers) * (count * (count - 1) // 2 if count <= ALL_PAIRS_UP_TO else count)
    longest = [max(own, key=len, default="") for own in (answers, shown, shown)]
    listed = (gaps if every else min(gaps, MOST_LISTED)) * (sizes.PHRASE + sizes.of_text(longest))
    return (1 if one_chart else len(answers)) * sizes.of_chart([longest[0], *shown]) + listed


def of_report(survey: Survey, selection: Selection, shown: Sequence[str], waves: int) -> ReportPart:
    """Divide the internal report by its questions.

    `shown` names the subgroups that have results, and `waves` counts those that it follows.
    """
    names = [own.label for own in selection.subgroups(survey)]

    def size(question: Question, in_full: bool) -> int:
        total = sizes.of_summary(survey, question)
        if selection.by and question.id not in selection.splitting:
            total += _breakdown_size(survey, question, shown, in_full)
        if waves > 1:
            total += _trend_summary(survey, question, names, waves)
            total += sum(_wave_charts(names, waves)) if in_full else 0
        return total

    asked = survey.stored_questions
    whole = {own.id: size(own, True) for own in asked}
    is_long = bool(selection.by) and sum(whole.values()) > paging.PART_BYTES
    too_long = {name for name, own in whole.items() if is_long and own > paging.PART_BYTES // 4}
    parts = paging.cut((q, size(q, False) if q.id in too_long else whole[q.id]) for q in asked)
    numbers = [[str(survey.number(own.id)) for own in part] for part in parts]
    this = Paging.of_request([f"Question{'s' * bool(own[1:])} {_span(own)}" for own in numbers])
    links = {
        own.id: this.address(number, f"question-{own.id}")
        for number, part in enumerate(parts, 1)
        for own in part
    }
    return ReportPart(this, parts[this.number - 1], links, too_long)
