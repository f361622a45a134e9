"""Exporting an analysis, with its warnings.

A table ends with two columns: `warning`, about the row, and `notice`, about the whole file. Every
row has the notice, so that it stays with rows that are filtered or copied.
"""

from collections.abc import Sequence

from dpsurvey.model.accounts import Actor, Token
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.comparisons import Association, Breakdown, Regression
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.model.trends import Trend, Versions
from dpsurvey.service.access import log
from dpsurvey.service.results.estimate import EstimatesInTurn
from dpsurvey.service.results.exports import caveats, rows, xlsx
from dpsurvey.service.results.exports.long_json import EstimatesJson
from dpsurvey.service.results.exports.rows import joined
from dpsurvey.service.results.exports.tables import Chunks, ExportTable, write_csv
from dpsurvey.store import Store

Analysis = Breakdown | Association | Regression | Trend | Versions


def _caveats(survey: Survey, found: Analysis) -> list[Caveat]:
    match found:
        case Breakdown():
            return list(caveats.of_breakdown(survey, found))
        case Association():
            return caveats.of_association(survey, found)
        case Regression():
            return caveats.of_regression(survey, found)
        case Trend():
            return caveats.of_trend(survey, found)
        case Versions():
            return caveats.of_versions(survey, found)


def _rows(survey: Survey, found: Analysis, by: str, warnings: Sequence[Caveat]) -> rows.Rows:
    match found:
        case Breakdown():
            return rows.of_breakdown(survey, found, by, warnings)
        case Association():
            return rows.of_association(survey, found, joined(warnings))
        case Regression():
            return rows.of_regression(found, joined(warnings))
        case Trend():
            return rows.of_trend(survey, found, by, joined(warnings))
        case Versions():
            return rows.of_versions(survey, found, joined(warnings))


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


def _json(survey: Survey, each: EstimatesInTurn, notices: list[Caveat]) -> EstimatesJson:
    text, warnings = EstimatesJson(), list(notices)
    for own in each:
        warnings += caveats.of_estimates(survey, each.frame, own)
        text.add(own)
    text.finish(each.frame.model_copy(update={"warnings": warnings}))
    return text


def export(
    store: Store,
    stored: StoredSurvey,
    found: Analysis | EstimatesInTurn,
    kind: str,
    by: str,
    actor: Actor,
    ignored: Sequence[Caveat] = (),
) -> Analysis | Chunks | EstimatesJson:
    """Return an analysis as `json`, `csv` or `xlsx`.

    `by` is what split the estimates, and `ignored` warns of parameters that had no effect.
    """
    frame = found.frame if isinstance(found, EstimatesInTurn) else found
    survey, name = stored.survey, type(frame).__name__.lower()
    notices = [*caveats.of_any_analysis(stored), *ignored, *frame.warnings]
    content: Analysis | Chunks | EstimatesJson
    if kind != "json":
        header, body = (
            rows.of_estimates(survey, found, by)
            if isinstance(found, EstimatesInTurn)
            else _rows(survey, found, by, _caveats(survey, found))
        )
        notice = joined(notices)
        counted = (([(*row, notice)], 1) for row in body)
        table = ExportTable(name.capitalize(), [*header, "warning", "notice"], counted)
        about = _about(survey, notices)
        content = write_csv(table) if kind == "csv" else xlsx.write_fitted(table, about)
    elif isinstance(found, EstimatesInTurn):
        content = _json(survey, found, notices)
    else:
        content = found.model_copy(update={"warnings": notices + _caveats(survey, found)})
    detail = "" if isinstance(actor, Token) else name
    log.add_download(store, actor, "export analysis", stored, f"get {name}", detail)
    return content
