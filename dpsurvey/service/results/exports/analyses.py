"""Exporting an analysis, with its warnings.

A table ends with two columns: `warning`, about the row, and `notice`, about the whole file. Every
row has the notice, so that it stays with rows that are filtered or copied.
"""

from collections.abc import Sequence

from dpsurvey.model.accounts import Actor, Token
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.comparisons import Association, Breakdown, Regression
from dpsurvey.model.estimates import Estimates
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.model.trends import Trend, Versions
from dpsurvey.service.access import log
from dpsurvey.service.results.exports import caveats, rows, xlsx
from dpsurvey.service.results.exports.rows import joined
from dpsurvey.service.results.exports.tables import Chunks, ExportTable, write_csv
from dpsurvey.store import Store

Analysis = Estimates | Breakdown | Association | Regression | Trend | Versions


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
        case Trend():
            return caveats.of_trend(survey, found)
        case Versions():
            return caveats.of_versions(survey, found)


def _rows(survey: Survey, found: Analysis, by: str, warnings: Sequence[Caveat]) -> rows.Rows:
    match found:
        case Estimates():
            return rows.of_estimates(survey, found, by, warnings)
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


def export(
    store: Store, stored: StoredSurvey, found: Analysis, kind: str, by: str, actor: Actor
) -> Analysis | Chunks:
    """Return an analysis as `json`, `csv` or `xlsx`. `by` is what split the estimates."""
    survey, name = stored.survey, type(found).__name__.lower()
    notices, warnings = caveats.of_any_analysis(stored) + found.warnings, _caveats(survey, found)
    content: Analysis | Chunks = found.model_copy(update={"warnings": notices + warnings})
    if kind != "json":
        (header, body), notice = _rows(survey, found, by, warnings), joined(notices)
        table = ExportTable.of(
            name.capitalize(), [*header, "warning", "notice"], ((*row, notice) for row in body)
        )
        if kind == "csv":
            content = write_csv(table)
        else:
            content = xlsx.write_xlsx([xlsx.fitted(table), xlsx.fitted(_about(survey, notices))])
    detail = "" if isinstance(actor, Token) else name
    log.add_download(store, actor, "export analysis", stored, f"get {name}", detail)
    return content
