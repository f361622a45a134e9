"""Exporting estimates, breakdowns, associations and regressions as tables."""

from collections.abc import Iterator

from dpsurvey.model.accounts import Actor, Token
from dpsurvey.model.comparisons import Association, Breakdown, MergedDifference, Regression
from dpsurvey.model.estimates import Estimates, Interval, MergedShare, Share, Subgroup, Summary
from dpsurvey.model.items import Value
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import log
from dpsurvey.service.results.exports.tables import CellRun, Chunks, ExportTable, write_csv
from dpsurvey.service.results.exports.xlsx import write_xlsx
from dpsurvey.store import Store

Analysis = Estimates | Breakdown | Association | Regression

_NUMBERS = ["estimate", "se", "low", "high"]
_ESTIMATES = ["question", "text", "by", "subgroup", "responses", "measure", "value", "label"]


def _numbers(found: Interval) -> CellRun:
    return found.estimate, found.se, found.low, found.high


def _label(question: Question, value: Value) -> str:
    return next(row.label for row in question.rows if row.value == value)


def _shares(question: Question, measure: str, shares: list[Share] | None) -> Iterator[CellRun]:
    for share in shares or ():
        yield measure, share.value, _label(question, share.value), *_numbers(share)


def _merged(measure: str, shares: list[MergedShare] | None) -> Iterator[CellRun]:
    for share in shares or ():
        yield measure, None, share.label, *_numbers(share)


def _summary(question: Question, found: Summary) -> Iterator[CellRun]:
    if found.mean:
        yield "mean", None, None, *_numbers(found.mean)
    else:
        yield from _shares(question, "share", found.shares)
        yield from _shares(question, "share_of_answered", found.answered)
        yield from _merged("merged_share", found.merged)
        yield from _merged("merged_share_of_answered", found.merged_answered)


def _subgroups(question: Question, by: Question, subgroups: list[Subgroup]) -> Iterator[CellRun]:
    for subgroup in subgroups:
        start = question.id, question.text, by.id, _label(by, subgroup.value), subgroup.responses
        yield from (start + rest for rest in _summary(question, subgroup))


def _estimates(survey: Survey, found: Estimates, by: str | None) -> ExportTable:
    rows: list[CellRun] = []
    for question in survey.stored_questions:
        own = found.questions[question.id]
        start = question.id, question.text, None, None, found.responses
        pooled = _shares(question, "pooled_share", None if own.mean else own.pooled)
        rows += [start + rest for rest in (*_summary(question, own), *pooled)]
        if by and own.by and by != question.id:
            rows += _subgroups(question, survey.question(by), own.by)
    return ExportTable.of("Estimates", _ESTIMATES + _NUMBERS, rows)


def _breakdown(survey: Survey, found: Breakdown) -> ExportTable:
    question, by = survey.question(found.question), survey.question(found.by)
    rows = [(*row, None) for row in _subgroups(question, by, found.subgroups)]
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
        rows.append((question.id, question.text, by.id, pair, None, *what, *_numbers(d), d.p))
    return ExportTable.of("Breakdown", [*_ESTIMATES, *_NUMBERS, "p"], rows)


def _association(survey: Survey, found: Association) -> ExportTable:
    first, second = survey.question(found.first), survey.question(found.second)
    rows: list[CellRun] = []
    for pair in found.pairs:
        answers = first.id, _label(first, pair.first), second.id, _label(second, pair.second)
        for measure, interval in (("joint_share", pair.joint), ("correlation", pair.correlation)):
            rows.append((*answers, found.responses, measure, *_numbers(interval), found.p))
    header = ["first", "first_answer", "second", "second_answer", "responses", "measure"]
    return ExportTable.of("Association", [*header, *_NUMBERS, "independence_p"], rows)


def _regression(found: Regression) -> ExportTable:
    rows: list[CellRun] = []
    for term in found.terms:
        odds = term.odds_ratio
        ratio = (odds.estimate, odds.low, odds.high) if odds else (None,) * 3
        start = found.question, found.value, found.responses, term.name, term.label
        rows.append((*start, *_numbers(term), term.p, *ratio))
    header = ["question", "value", "responses", "term", "label", *_NUMBERS, "p"]
    header += ["odds_ratio", "odds_ratio_low", "odds_ratio_high"]
    return ExportTable.of("Regression", header, rows)


def _about(stored: StoredSurvey) -> ExportTable:
    notes = [
        stored.survey.title,
        "Internal: not covered by the publication promise.",
        "The columns low and high are a 95% interval. It covers sampling and randomization, not "
        "misreporting or who took part. An empty cell could not be estimated, or is withheld.",
        *(f"{q.id}: {q.explanation}" for q in stored.survey.stored_questions if q.combined),
        *["This is a demo. Its respondents are simulated."] * stored.simulated,
    ]
    return ExportTable.of("About", ["about"], [(note,) for note in notes])


def export(
    store: Store, stored: StoredSurvey, found: Analysis, kind: str, by: str | None, actor: Actor
) -> Analysis | Chunks:
    """Return an analysis as `json`, `csv` or `xlsx`. `by` is what split the estimates."""
    slug, name = stored.survey.slug, type(found).__name__.lower()
    subject = slug if isinstance(actor, Token) else f"{slug} {name}"
    log.add_download(store, actor, "export analysis", subject, by_token=f"get {name}")
    if kind == "json":
        return found
    match found:
        case Estimates():
            table = _estimates(stored.survey, found, by)
        case Breakdown():
            table = _breakdown(stored.survey, found)
        case Association():
            table = _association(stored.survey, found)
        case Regression():
            table = _regression(found)
    return write_csv(table) if kind == "csv" else write_xlsx([table, _about(stored)])
