"""Every operation of the API, and the guard in front of them."""

from collections.abc import Callable
from functools import partial

from flask import Blueprint, g, request
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from dpsurvey.errors import Forbidden
from dpsurvey.model.base import Frozen
from dpsurvey.model.comparisons import Association, Breakdown, Regression
from dpsurvey.model.estimates import Estimates
from dpsurvey.model.outline import Outline
from dpsurvey.model.plan import Plan
from dpsurvey.model.releases import (
    Balances,
    Batch,
    BatchRequest,
    JointRequest,
    Release,
    ReleaseRequest,
)
from dpsurvey.model.responses import MAX_RESPONSE_BYTES, Submission
from dpsurvey.model.study import Cuts, Study, Weights
from dpsurvey.model.survey import Survey
from dpsurvey.model.trends import Trend, Versions
from dpsurvey.service.access import offices, tokens
from dpsurvey.service.planning.advice import Review
from dpsurvey.service.results.exports.reports import Codebook, Reports
from dpsurvey.service.surveys.invitations import InvitationRequest
from dpsurvey.web.api import (
    estimates,
    merges,
    openapi,
    outlines,
    releases,
    responses,
    shapes,
    studies,
    surveys,
)
from dpsurvey.web.api.openapi import Operation
from dpsurvey.web.api.releases import BatchPreview, JointPreview, ReleasePreview
from dpsurvey.web.api.shapes import ClosingDate, Invitations, SurveyWithState
from dpsurvey.web.context import enter_survey, store
from dpsurvey.web.downloads import ANALYSES, FORMAT, MEDIA_TYPES
from dpsurvey.web.http import rate_limits


def get_openapi() -> ResponseReturnValue:
    """Get this document."""
    return openapi.document(OPERATIONS) | {"servers": [{"url": request.script_root or "/"}]}


_ONE, _MADE = "/surveys/<slug>", (201,)
_REPEAT = {"Idempotency-Key": "A repeat with the same key gives what the first request gave."}
_table = partial(Operation, "GET", media_types=(MEDIA_TYPES["csv"], MEDIA_TYPES["xlsx"]))


def _analysis(
    name: str, view: Callable[[str], ResponseReturnValue], reply: type[Frozen]
) -> Operation:
    return _table(f"{_ONE}/{name}", view, reply, query=ANALYSES[name].query)


OPERATIONS = (
    Operation("GET", "/openapi.json", get_openapi, public=True),
    Operation("POST", "/surveys", surveys.create_survey, SurveyWithState, Survey, _MADE),
    Operation("GET", "/surveys", surveys.list_surveys, shapes.SurveyList),
    Operation("GET", _ONE, surveys.get_survey, SurveyWithState),
    Operation("PUT", _ONE, surveys.replace_survey, SurveyWithState, Survey),
    Operation("DELETE", _ONE, surveys.delete_survey, statuses=(204,)),
    Operation("POST", f"{_ONE}/plan", surveys.plan_survey, Review, Plan),
    Operation("POST", f"{_ONE}/design", surveys.apply_design, SurveyWithState, Plan),
    Operation("POST", f"{_ONE}/open", surveys.open_survey, SurveyWithState),
    Operation("POST", f"{_ONE}/close", surveys.close_survey, SurveyWithState),
    Operation(
        "PUT", f"{_ONE}/closing-date", surveys.set_closing_date, SurveyWithState, ClosingDate
    ),
    Operation("PUT", f"{_ONE}/merges", merges.set_merges, SurveyWithState, shapes.MergeList),
    Operation("POST", f"{_ONE}/waves", studies.create_wave, SurveyWithState, shapes.NewWave, _MADE),
    Operation("GET", f"{_ONE}/study", studies.get_study, Study),
    Operation("PUT", f"{_ONE}/weights", studies.set_weights, Study, Weights),
    Operation("DELETE", f"{_ONE}/weights", studies.remove_weights, statuses=(204,)),
    Operation("PUT", f"{_ONE}/cuts", studies.set_cuts, Study, Cuts),
    Operation("GET", f"{_ONE}/outline", outlines.get_outline, Outline),
    Operation("PUT", f"{_ONE}/outline", outlines.set_outline, Outline, Outline),
    Operation(
        "POST",
        f"{_ONE}/invitations",
        surveys.create_invitations,
        Invitations,
        InvitationRequest,
        _MADE,
    ),
    Operation(
        "POST",
        f"{_ONE}/responses",
        responses.submit_response,
        shapes.Counted,
        Submission,
        (201, 200),
        public=True,
        max_bytes=MAX_RESPONSE_BYTES,
    ),
    Operation("GET", f"{_ONE}/count", responses.count_responses, shapes.ResponseCount),
    _analysis("estimates", estimates.get_estimates, Estimates),
    _analysis("breakdown", estimates.get_breakdown, Breakdown),
    _analysis("association", estimates.get_association, Association),
    _analysis("regression", estimates.get_regression, Regression),
    _analysis("trend", estimates.get_trend, Trend),
    _analysis("versions", estimates.get_versions, Versions),
    _table(
        f"{_ONE}/reports", estimates.get_reports, Reports, query=FORMAT, hidden_from_viewers=True
    ),
    _table(f"{_ONE}/codebook", estimates.get_codebook, Codebook, query=FORMAT),
    Operation("GET", f"{_ONE}/budget", releases.get_budget, Balances),
    Operation(
        "POST", f"{_ONE}/releases/preview", releases.preview_release, ReleasePreview, ReleaseRequest
    ),
    Operation(
        "POST", f"{_ONE}/releases", releases.create_release, Release, ReleaseRequest, _MADE, _REPEAT
    ),
    Operation(
        "POST", f"{_ONE}/releases/batch/preview", releases.preview_batch, BatchPreview, BatchRequest
    ),
    Operation(
        "POST", f"{_ONE}/releases/batch", releases.create_batch, Batch, BatchRequest, _MADE, _REPEAT
    ),
    Operation(
        "POST", f"{_ONE}/releases/joint/preview", releases.preview_joint, JointPreview, JointRequest
    ),
    Operation(
        "POST", f"{_ONE}/releases/joint", releases.create_joint, Batch, JointRequest, _MADE, _REPEAT
    ),
)
_BY_ENDPOINT = {f"api.{operation.view.__name__}": operation for operation in OPERATIONS}


def _guard() -> None:
    operation = _BY_ENDPOINT[request.endpoint or ""]
    request.max_content_length = operation.max_bytes
    if operation.is_rate_limited and request.method != "OPTIONS":
        rate_limits.count("responses")
    if operation.public:
        return
    given = request.authorization
    secret = given.token if given and given.type == "bearer" else None
    g.actor = tokens.find(store(), secret) if secret else None
    if g.actor is None:
        raise Unauthorized(
            "Authorization: send a token from `dpsurvey token create` as a Bearer token",
            www_authenticate=WWWAuthenticate("Bearer"),
        )
    slug = (request.view_args or {}).get("slug")
    if slug is not None and not enter_survey(slug) and operation.needs_owner:
        raise Forbidden(offices.ONLY_AN_OWNER)


blueprint = Blueprint("api", __name__, url_prefix="/api/v1")
blueprint.before_request(_guard)
for operation in OPERATIONS:
    blueprint.route(operation.path, methods=[operation.method])(operation.view)
