"""Exporting estimates, breakdowns, associations and regressions, with their warnings.

A table ends with two columns: `warning`, about the row, and `notice`, about the whole file. Every
row has the notice, so that it stays with rows that are filtered or copied.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from dpsurvey.model.accounts import Actor, Token
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.comparisons import Association, Breakdown, MergedDifference, Regression
from dpsurvey.model.estimates import Estimates, Interval, MergedShare, Share, Subgroup, Summary
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import log
from dpsurvey.service.results.exports import caveats, xlsx
from dpsurvey.service.results.exports.tables import CellRun, Chunks, ExportTable, write_csv
from dpsurvey.store import Store

Analysis = Estimates | Breakdown | Association | Regression
_Rows = tuple[list[str], list[CellRun]]  # a header, and rows that have their warning after that

_NUMBERS = ["estimate", "se", "low", "high"]
_ESTIMATES = ["question", "text", "by", "subgroup", "responses", "measure", "value", "label"]
_DIFFERENCES = ("difference", "merged_difference")
# These kinds of warning go only on the rows of some measures. The others go on every row.
_MEASURES = {
    "pooled": ("pooled_share",),
    "merged": ("merged_share", "merged_share_of_answered", "merged_difference"),
    "withheld_levels": (),  # Groups of levels are only in the JSON.
    **dict.fromkeys(("no_clear_difference", "not_tested", "many_differences"), _DIFFERENCES),
}
_OF_EVERYBODY = ("withheld", "levels_disagree")


def _joined(warnings: Iterable[Caveat]) -> str | None:
    return " ".join(warning.message for warning in warnings) or None


def _warned(
    rows: Iterable[CellRun], warnings: Sequence[Caveat], subgroup: Subgroup | None = None
) -> Iterator[CellRun]:
    """End each row, which starts with its measure, with those of the warnings that apply to it."""
    left_out = ["withheld_subgroups"] * (not (subgroup and subgroup.withheld))
    left_out += _OF_EVERYBODY if subgroup else ()
    own = [warning for warning in warnings if warning.kind not in left_out]
    for row in rows:
        yield *row, _joined(w for w in own if row[0] in _MEASURES.get(w.kind, row[:1]))


def _numbers(found: Interval) -> CellRun:
    return found.estimate, found.se, found.low, found.high


def _label(question: Question, value: Value) -> str:
    return next(row.label for row in question.rows if row.value == value)


def _shares(question: Question, measure: str, shares: list[Share] | None) -> Iterator[CellRun]:
    for share in shares or ():
        yield measure, share.value, _label(question, share.value), *_numbers(share), share.wording


def _merged(measure: str, shares: list[MergedShare] | None) -> Iterator[CellRun]:
    for share in shares or ():
        yield measure, None, share.label, *_numbers(share), share.wording


def _summary(question: Question, found: Summary) -> Iterator[CellRun]:
    if found.mean:
        yield "mean", None, None, *_numbers(found.mean), found.mean.wording
    else:
        yield from _shares(question, "share", found.shares)
        yield from _shares(question, "share_of_answered", found.answered)
        yield from _merged("merged_share", found.merged)
        yield from _merged("merged_share_of_answered", found.merged_answered)


def _subgroups(
    question: Question, by: Question, found: list[Subgroup], warnings: Sequence[Caveat]
) -> Iterator[CellRun]:
    for subgroup in found:
        start = question.id, question.text, by.id, _label(by, subgroup.value), subgroup.responses
        rows = _warned(_summary(question, subgroup), warnings, subgroup)
        yield from (start + rest for rest in rows)


def _estimates(
    survey: Survey, found: Estimates, by: str | None, warnings: Sequence[Caveat]
) -> _Rows:
    rows: list[CellRun] = []
    about = defaultdict[str | None, list[Caveat]](list)
    for warning in warnings:
        about[warning.question].append(warning)
    for question in survey.stored_questions:
        own = found.questions[question.id]
        start = question.id, question.text, None, None, found.responses
        pooled = _shares(question, "pooled_share", None if own.mean else own.pooled)
        measured = _warned((*_summary(question, own), *pooled), about[question.id])
        rows += [start + rest for rest in measured]
        if by and own.by and by != question.id:
            rows += _subgroups(question, survey.question(by), own.by, about[question.id])
    return [*_ESTIMATES, *_NUMBERS, "wording"], rows


def _breakdown(survey: Survey, found: Breakdown, warnings: Sequence[Caveat]) -> _Rows:
    question, by = survey.question(found.question), survey.question(found.by)
    rows = [
        (*row, None, wording, warning)
        for *row, wording, warning in _subgroups(question, by, found.subgroups, warnings)
    ]
    for d in found.all_differences:
        pair = f"{_label(by, d.first)} minus {_label(by, d.second)}"
        if isinstance(d, MergedDifference):
            what: CellRun = "merged_difference", None, d.label
        else:
            what = (
                "difference",
                d.value,
                _label(question, d.value) if question.categorical else None,
            )
        (rest,) = _warned([(*what, *_numbers(d), d.p, d.wording)], warnings)
        rows.append((question.id, question.text, by.id, pair, None, *rest))
    return [*_ESTIMATES, *_NUMBERS, "p", "wording"], rows


def _association(survey: Survey, found: Association, warning: str | None) -> _Rows:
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


def _regression(found: Regression, warning: str | None) -> _Rows:
    rows: list[CellRun] = []
    for term in found.terms:
        odds = term.odds_ratio
        ratio = (odds.estimate, odds.low, odds.high) if odds else (None,) * 3
        start = found.question, found.value, found.responses, term.name, term.label
        rows.append((*start, *_numbers(term), term.p, *ratio, term.wording, warning))
    header = ["question", "value", "responses", "term", "label", *_NUMBERS, "p"]
    header += ["odds_ratio", "odds_ratio_low", "odds_ratio_high", "wording"]
    return header, rows


def _caveats(survey: Survey, found: Analysis) -> list[Caveat]:
    match found:
        case Estimates():
            return list(caveats.of_estimates(survey, found))
        case Breakdown():
            return list(caveats.of_breakdown(survey, found))
        case Association():
            return caveats.of_association(survey, found)
        case Regression():
            return caveats.of_regression(survey, found)


def _rows(survey: Survey, found: Analysis, by: str | None, warnings: Sequence[Caveat]) -> _Rows:
    match found:
        case Estimates():
            return _estimates(survey, found, by, warnings)
        case Breakdown():
            return _breakdown(survey, found, warnings)
        case Association():
            return _association(survey, found, _joined(warnings))
        case Regression():
            return _regression(found, _joined(warnings))


def _about(survey: Survey, notices: Sequence[Caveat]) -> ExportTable:
    notes = [
        survey.title,
        *(notice.message for notice in notices),
        "The columns low and high are the interval. An empty cell could not be estimated, or is "
        "withheld. Read the column called warning before you use a row.",
        "The column called wording says how to quote a row. For firm, quote the estimate; for "
        "range, only the interval; and for at_most, only high. A row that is too_few says nothing, "
        "and one that is unclear may be chance.",
        *(f"{q.id}: {q.explanation}" for q in survey.stored_questions if q.combined),
    ]
    return ExportTable.of("About", ["about"], [(note,) for note in notes])


def export(
    store: Store, stored: StoredSurvey, found: Analysis, kind: str, by: str | None, actor: Actor
) -> Analysis | Chunks:
    """Return an analysis as `json`, `csv` or `xlsx`. `by` is what split the estimates."""
    survey, name = stored.survey, type(found).__name__.lower()
    notices, warnings = caveats.of_any_analysis(stored), _caveats(survey, found)
    content: Analysis | Chunks = found.model_copy(update={"warnings": notices + warnings})
    if kind != "json":
        (header, rows), notice = _rows(survey, found, by, warnings), _joined(notices)
        table = ExportTable.of(
            name.capitalize(), [*header, "warning", "notice"], ((*row, notice) for row in rows)
        )
        if kind == "csv":
            content = write_csv(table)
        else:
            content = xlsx.write_xlsx([xlsx.fitted(table), xlsx.fitted(_about(survey, notices))])
    subject = survey.slug if isinstance(actor, Token) else f"{survey.slug} {name}"
    log.add_download(store, actor, "export analysis", subject, by_token=f"get {name}")
    return content
