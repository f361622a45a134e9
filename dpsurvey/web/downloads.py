"""Analyses and exports, which the pages and the API both give from the same query string."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flask import Response, jsonify, request

from dpsurvey.errors import InvalidInput
from dpsurvey.model.accounts import Actor
from dpsurvey.model.base import Frozen
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.comparisons import Association, Breakdown, Regression
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.model.trends import Trend, Versions
from dpsurvey.service.results import associate, compare, estimate, regress, trend, versions
from dpsurvey.service.results.exports import analyses, reports, xlsx
from dpsurvey.service.results.exports.long_json import EstimatesJson
from dpsurvey.service.results.exports.tables import Chunks
from dpsurvey.web import queries
from dpsurvey.web.context import actor, store
from dpsurvey.web.queries import required

MEDIA_TYPES = {"json": "application/json", "csv": "text/csv", "xlsx": xlsx.MEDIA_TYPE}

# These name the parameters that each route reads, and describe them for the API's document.
FORMAT = {"format": "`json` (the default), `csv` or `xlsx`."}
_WHERE = {
    "where": "QUESTION=OPTION: count only those who gave this plain answer. It may be repeated, "
    "and several options of one question mean any of them."
}
_SELECTION = _WHERE | {
    "by": "A plain question to split by.",
    "then_by": "A second plain question, which splits each of those subgroups.",
    "merged": "`true` makes one subgroup of each of a splitting question's merges.",
    "weighted": "`true` weights the figures to the survey's population counts.",
}


def _estimates(stored: StoredSurvey) -> estimate.EstimatesInTurn:
    return estimate.EstimatesInTurn(store(), stored, queries.selection(stored.survey))


def _breakdown(stored: StoredSurvey) -> Breakdown:
    question, _ = required("question"), required("by")
    return compare.breakdown(store(), stored, question, queries.selection(stored.survey))


def _association(stored: StoredSurvey) -> Association:
    return associate.association(store(), stored, required("first"), required("second"))


def _regression(stored: StoredSurvey) -> Regression:
    question, value = required("question"), request.args.get("value") or None
    return regress.regression(
        store(), stored, question, queries.predictors(), value, queries.references()
    )


def trend_of(stored: StoredSurvey) -> Trend:
    selection, same_people = queries.selection(stored.survey), not queries.is_on("different_people")
    question = compare.split_question(stored, required("question"), selection)
    return trend.trends_of(store(), stored, [question], selection, same_people)[0]


def _versions(stored: StoredSurvey) -> Versions:
    first, second = required("first"), required("second")
    return versions.versions(store(), stored, first, second, queries.where(stored.survey))


class Kind(NamedTuple):
    make: Callable[[StoredSurvey], analyses.Analysis | estimate.EstimatesInTurn]
    query: dict[str, str]

    def sent(self) -> dict[str, list[str]]:
        """Return this request's parameters for the analysis, to put in the links to its files."""
        return {name: request.args.getlist(name) for name in self.query if name not in FORMAT}


_QUESTION = {"question": "Required: any stored question."}
ANALYSES = {
    "estimates": Kind(_estimates, _SELECTION | FORMAT),
    "breakdown": Kind(
        _breakdown, _QUESTION | _SELECTION | {"by": "Required: a plain question."} | FORMAT
    ),
    "association": Kind(
        _association,
        {"first": "Required: a randomized question.", "second": "Required: another one."} | FORMAT,
    ),
    "regression": Kind(
        _regression,
        {
            "question": "Required: any stored question but a number.",
            "predictors": "Required: plain questions, with commas between them.",
            "value": "The option whose odds are modelled; `yes` for a yes/no question.",
            "reference": "QUESTION=OPTION: a predictor's baseline. It may be repeated.",
        }
        | FORMAT,
    ),
    "trend": Kind(
        trend_of,
        _QUESTION
        | _SELECTION
        | {"different_people": "`true` pools the waves as if nobody answered twice."}
        | FORMAT,
    ),
    "versions": Kind(
        _versions,
        {
            "first": "Required: a question that only some were asked.",
            "second": "Required: one with the same answers, which only others were asked.",
        }
        | _WHERE
        | FORMAT,
    ),
}


def _format() -> str:
    kind = request.args.get("format") or "json"
    if kind not in MEDIA_TYPES:
        raise InvalidInput.at("format", f"must be one of {', '.join(MEDIA_TYPES)}")
    return kind


def _downloader() -> Actor:
    """Return whom to log for this download, or None for a script that only reads JSON."""
    return None if request.blueprint == "api" and "format" not in request.args else actor()


def _file(
    stored: StoredSurvey,
    name: str,
    content: Frozen | Chunks | EstimatesJson,
    ignored: Sequence[Caveat],
) -> Response:
    kind = _format()
    if isinstance(content, Frozen):
        response = jsonify(content.model_dump(mode="json", exclude_unset=True))
    else:
        response = Response(content, mimetype=MEDIA_TYPES[kind])
    if isinstance(content, EstimatesJson):
        response.content_length = content.length
    if "format" in request.args:
        filename = f"{stored.survey.slug}-{name}.{kind}"
        response.headers.set("Content-Disposition", "attachment", filename=filename)
    for warning in ignored:
        response.headers.add("Dpsurvey-Warning", warning.message.encode("unicode_escape").decode())
    return response


def analysis_file(stored: StoredSurvey, name: str) -> Response:
    kind, analysis = _format(), ANALYSES[name]
    ignored, found = queries.ignored(analysis.query, stored.survey), analysis.make(stored)
    by = " & ".join(filter(None, map(request.args.get, ("by", "then_by"))))
    content = analyses.export(store(), stored, found, kind, by, _downloader(), ignored)
    return _file(stored, name, content, ignored)


def reports_file(stored: StoredSurvey) -> Response:
    ignored = queries.ignored(FORMAT, stored.survey)
    return _file(stored, "reports", reports.export(store(), stored, _format(), actor()), ignored)


def codebook_file(stored: StoredSurvey) -> Response:
    content = reports.codebook(store(), stored, _format(), _downloader())
    return _file(stored, "codebook", content, queries.ignored(FORMAT, stored.survey))
