"""Sending and counting responses."""

from flask.typing import ResponseReturnValue

from dpsurvey.model.responses import MAX_RESPONSE_BYTES, Submission
from dpsurvey.service.surveys import collect, invitations, life_cycle
from dpsurvey.web.api import shapes
from dpsurvey.web.api.operations import Operation, json_body
from dpsurvey.web.context import store
from dpsurvey.web.respondent.completion import last_page_url


@Operation(
    "POST",
    "/surveys/<slug>/responses",
    shapes.Counted,
    Submission,
    (201, 200),
    public=True,
    max_bytes=MAX_RESPONSE_BYTES,
)
def submit_response(slug: str) -> ResponseReturnValue:
    """Answer a survey: 201 once it is on disk, 200 if this submission_id was counted before."""
    stored, is_new = collect.submit_to(store(), slug, json_body())
    return {"next": last_page_url(stored)}, 201 if is_new else 200


@Operation("GET", "/surveys/<slug>/count", shapes.ResponseCount)
def count_responses(slug: str) -> ResponseReturnValue:
    """How many have answered. This works under seal too."""
    stored = life_cycle.get(store(), slug)
    made, spent = invitations.count(store(), stored)
    responses = life_cycle.count_responses(store(), stored)
    return {"responses": responses, "invitations": made, "invitations_spent": spent}
