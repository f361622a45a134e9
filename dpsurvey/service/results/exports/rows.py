"""The rows of each analysis's table. A row ends with the warnings that are about it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter

from dpsurvey.model.caveats import Caveat
from dpsurvey.model.comparisons import Association, Breakdown, MergedDifference, Regression
from dpsurvey.model.estimates import (
    Estimates,
    Figure,
    Interval,
    MergedShare,
    Share,
    Subgroup,
    Summary,
)
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.model.trends import Gap, Series, Trend, Versions
from dpsurvey.service.results.estimate import EstimatesInTurn, QuestionInTurn
from dpsurvey.service.results.exports import caveats
from dpsurvey.service.results.exports.tables import CellRun

Rows = tuple[list[str], Iterable[CellRun]]  # a header, and rows that end with their warning

_NUMBERS = ["estimate", "se", "low", "high"]
_ESTIMATES = ["question", "text", "by", "subgroup", "responses", "measure", "value", "label"]
_DIFFERENCES = ("difference", "merged_difference")
# These kinds of warning go only on the rows of some measures. The others go on every row.
_MEASURES = {
    **dict.fromkeys(("pooled", "levels_unweighted"), ("pooled_share",)),
    "merged": ("merged_share", "merged_share_of_answered", "merged_difference"),
    "withheld_levels": (),  # Groups of levels are only in the JSON.
    **dict.fromkeys(("no_clear_difference", "not_tested", "many_differences"), _DIFFERENCES),
}
_OF_EVERYBODY = ("withheld", "levels_disagree")


def joined(warnings: Iterable[Caveat]) -> str | None:
    return " ".join(warning.message for warning in warnings) or None


def _warned(
    rows: Iterable[CellRun], warnings: Sequence[Caveat], subgroup: Subgroup | None = None
) -> Iterator[CellRun]:
    """End each row, which starts with its measure, with those of the warnings that apply to it."""
    left_out = ["withheld_subgroups"] * (not (subgroup and subgroup.withheld))
    left_out += _OF_EVERYBODY if subgroup else ()
    own = [warning for warning in warnings if warning.kind not in left_out]
    for measure, alike in groupby(rows, itemgetter(0)):
        warning = joined(w for w in own if measure in _MEASURES.get(w.kind, [measure]))
        yield from ((*row, warning) for row in alike)


def _numbers(found: Interval) -> CellRun:
    return found.estimate, found.se, found.low, found.high


def _label(question: Question, value: Value) -> str:
    return next(row.label for row in question.rows if row.value == value)


def _figure(measure: str, value: Value, label: str | None, found: Figure) -> Iterator[CellRun]:
    yield measure, value, label, *_numbers(found), found.wording
    if found.unweighted:
        yield from _figure(f"unweighted_{measure}", value, label, found.unweighted)


def _shares(question: Question, measure: str, shares: list[Share] | None) -> Iterator[CellRun]:
    labels = {row.value: row.label for row in question.rows}
    for share in shares or ():
        yield from _figure(measure, share.value, labels[share.value], share)


def _merged(measure: str, shares: list[MergedShare] | None) -> Iterator[CellRun]:
    for share in shares or ():
        yield from _figure(measure, None, share.label, share)


def _summary(question: Question, found: Summary) -> Iterator[CellRun]:
    if found.mean:
        yield from _figure("mean", None, None, found.mean)
    else:
        yield from _shares(question, "share", found.shares)
        yield from _shares(question, "share_of_answered", found.answered)
        yield from _merged("merged_share", found.merged)
        yield from _merged("merged_share_of_answered", found.merged_answered)
    for measure in ("design_effect", "effective_size") if found.design_effect else ():
        yield measure, None, None, getattr(found, measure), *[None] * len(_NUMBERS)


def _names(survey: Survey, by: str, found: Sequence[Subgroup]) -> dict[Value, str]:
    return {own.value: own.label or _label(survey.question(by), own.value) for own in found}


def _subgroups(
    survey: Survey,
    question: Question,
    by: str,
    found: Iterable[Subgroup],
    warnings: Sequence[Caveat],
) -> Iterator[CellRun]:
    for subgroup in found:
        name = subgroup.label or _label(survey.question(by), subgroup.value)
        start = question.id, question.text, by, name, subgroup.responses
        rows = _warned(_summary(question, subgroup), warnings, subgroup)
        yield from (start + rest for rest in rows)


def _of_question(
    survey: Survey, frame: Estimates, own: QuestionInTurn, by: str
) -> Iterator[CellRun]:
    question, found = own.question, own.unsplit
    warnings = list(caveats.of_estimates(survey, frame, own))
    start = question.id, question.text, None, None, frame.responses
    pooled = _shares(question, "pooled_share", None if found.mean else found.pooled)
    yield from (start + rest for rest in _warned((*_summary(question, found), *pooled), warnings))
    if by and own.subgroups and by != question.id:
        yield from _subgroups(survey, question, by, own.subgroups, warnings)


def of_estimates(survey: Survey, found: EstimatesInTurn, by: str) -> Rows:
    """Return rows that are worked out only as they are read, and can be read only once."""
    rows = (row for own in found for row in _of_question(survey, found.frame, own, by))
    return [*_ESTIMATES, *_NUMBERS, "wording"], rows


def of_breakdown(survey: Survey, found: Breakdown, by: str, warnings: Sequence[Caveat]) -> Rows:
    question, names = survey.question(found.question), _names(survey, by, found.subgroups)
    rows = [
        (*row, None, wording, warning)
        for *row, wording, warning in _subgroups(survey, question, by, found.subgroups, warnings)
    ]
    for d in found.all_differences:
        pair = f"{names[d.first]} minus {names[d.second]}"
        if isinstance(d, MergedDifference):
            what: CellRun = "merged_difference", None, d.label
        else:
            what = (
                "difference",
                d.value,
                _label(question, d.value) if question.categorical else None,
            )
        (rest,) = _warned([(*what, *_numbers(d), d.p, d.wording)], warnings)
        rows.append((question.id, question.text, by, pair, None, *rest))
    return [*_ESTIMATES, *_NUMBERS, "p", "wording"], rows


def of_association(survey: Survey, found: Association, warning: str | None) -> Rows:
    first, second = survey.question(found.first), survey.question(found.second)
    rows: list[CellRun] = []
    for pair in found.pairs:
        answers = first.id, _label(first, pair.first), second.id, _label(second, pair.second)
        for measure, interval in (("joint_share", pair.joint), ("correlation", pair.correlation)):
            rows.append(
                (
                    *answers,
                    found.responses,
                    measure,
                    *_numbers(interval),
                    found.p,
                    interval.wording,
                    warning,
                )
            )
    header = ["first", "first_answer", "second", "second_answer", "responses", "measure"]
    return [*header, *_NUMBERS, "independence_p", "wording"], rows


def of_regression(found: Regression, warning: str | None) -> Rows:
    rows: list[CellRun] = []
    for term in found.terms:
        odds = term.odds_ratio
        ratio = (odds.estimate, odds.low, odds.high) if odds else (None,) * 3
        start = found.question, found.value, found.responses, term.name, term.label
        rows.append((*start, *_numbers(term), term.p, *ratio, term.wording, warning))
    header = ["question", "value", "responses", "term", "label", *_NUMBERS, "p"]
    header += ["odds_ratio", "odds_ratio_low", "odds_ratio_high", "wording"]
    return header, rows


def _without_p(rows: Iterable[CellRun]) -> Iterator[CellRun]:
    return ((*row, None, wording) for *row, wording in rows)


def _gap(question: Question, measure: str, gap: Gap) -> CellRun:
    label = gap.label or (_label(question, gap.value) if gap.value else None)
    return measure, gap.value, label, *_numbers(gap), gap.p, gap.wording


def _series(question: Question, found: Series) -> Iterator[CellRun]:
    """Yield rows that start with their wave and their number of responses."""
    for wave in found.waves:
        yield from (
            (wave.slug, wave.responses, *row) for row in _without_p(_summary(question, wave))
        )
    for change in found.changes:
        yield f"{change.later} minus {change.earlier}", None, *_gap(question, "change", change)
    if (pool := found.pooled) and pool.slugs[1:]:
        start = " and ".join(pool.slugs), pool.responses
        yield from ((*start, *row) for row in _without_p(_summary(question, pool)))


def of_trend(survey: Survey, found: Trend, by: str, warning: str | None) -> Rows:
    question = survey.question(found.question)
    parts = [(None, None, found), *((by, own.label, own) for own in found.by or ())]
    rows: list[CellRun] = [
        (question.id, question.text, split, label, *row, warning)
        for split, label, series in parts
        for row in _series(question, series)
    ]
    return [*_ESTIMATES[:4], "wave", *_ESTIMATES[4:], *_NUMBERS, "p", "wording"], rows


def of_versions(survey: Survey, found: Versions, warning: str | None) -> Rows:
    rows: list[CellRun] = []
    for own in (found.first, found.second):
        question = survey.question(own.question)
        start = question.id, question.text, own.responses
        rows += [(*start, *row, warning) for row in _without_p(_summary(question, own))]
    pair, question = (
        f"{found.first.question} minus {question.id}",
        survey.question(found.first.question),
    )
    rows += [
        (pair, None, None, *_gap(question, "difference", own), warning) for own in found.differences
    ]
    return [*_ESTIMATES[:2], *_ESTIMATES[4:], *_NUMBERS, "p", "wording"], rows
