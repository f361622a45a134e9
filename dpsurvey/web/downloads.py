"""Analyses and exports, which the pages and the API both give from the same query string."""

from collections.abc import Callable

from flask import Response, jsonify, request

from dpsurvey.errors import InvalidInput
from dpsurvey.model.accounts import Actor
from dpsurvey.model.base import Frozen
from dpsurvey.model.comparisons import Association, Breakdown, Regression
from dpsurvey.model.estimates import Estimates
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import compare, estimate, regress
from dpsurvey.service.results.exports import analyses, reports, xlsx
from dpsurvey.service.results.exports.tables import Chunks
from dpsurvey.web.context import actor, store

MEDIA_TYPES = {"json": "application/json", "csv": "text/csv", "xlsx": xlsx.MEDIA_TYPE}


def _required(name: str) -> str:
    if not (value := request.args.get(name)):
        raise InvalidInput.at(name, "is required")
    return value


def estimates(stored: StoredSurvey) -> Estimates:
    return estimate.estimates(store(), stored, request.args.get("by") or None)


def breakdown(stored: StoredSurvey) -> Breakdown:
    return compare.breakdown(store(), stored, _required("question"), _required("by"))


def association(stored: StoredSurvey) -> Association:
    return compare.association(store(), stored, _required("first"), _required("second"))


def predictors() -> list[str]:
    names = (
        name.strip() for text in request.args.getlist("predictors") for name in text.split(",")
    )
    return list(filter(None, names))


def references() -> dict[str, str]:
    pairs = [text.partition("=") for text in request.args.getlist("reference") if text]
    if not all(option for _, _, option in pairs):
        raise InvalidInput.at("reference", "must be QUESTION=OPTION")
    return {name: option for name, _, option in pairs}


def regression(stored: StoredSurvey) -> Regression:
    value = request.args.get("value") or None
    return regress.regression(
        store(), stored, _required("question"), predictors(), value, references()
    )


def _format() -> str:
    kind = request.args.get("format") or "json"
    if kind not in MEDIA_TYPES:
        raise InvalidInput.at("format", f"must be one of {', '.join(MEDIA_TYPES)}")
    return kind


def _downloader() -> Actor:
    """Return whom to log for this download, or None for a script that only reads JSON."""
    return None if request.blueprint == "api" and "format" not in request.args else actor()


def _file(stored: StoredSurvey, name: str, content: Frozen | Chunks) -> Response:
    kind = _format()
    if isinstance(content, Frozen):
        response = jsonify(content.model_dump(mode="json", exclude_unset=True))
    else:
        response = Response(content, mimetype=MEDIA_TYPES[kind])
    if "format" in request.args:
        filename = f"{stored.survey.slug}-{name}.{kind}"
        response.headers.set("Content-Disposition", "attachment", filename=filename)
    return response


ANALYSES: dict[str, Callable[[StoredSurvey], analyses.Analysis]] = {
    "estimates": estimates,
    "breakdown": breakdown,
    "association": association,
    "regression": regression,
}


def analysis_file(stored: StoredSurvey, name: str) -> Response:
    kind, found = _format(), ANALYSES[name](stored)
    by = request.args.get("by")
    return _file(stored, name, analyses.export(store(), stored, found, kind, by, _downloader()))


def reports_file(stored: StoredSurvey) -> Response:
    return _file(stored, "reports", reports.export(store(), stored, _format(), actor()))


def codebook_file(stored: StoredSurvey) -> Response:
    return _file(stored, "codebook", reports.codebook(store(), stored, _format(), _downloader()))
