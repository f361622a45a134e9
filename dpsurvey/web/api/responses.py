"""Sending and counting responses."""

from typing import Any

from flask import Response, after_this_request
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Forbidden
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import collect, invitations, life_cycle
from dpsurvey.web.api.shapes import json_body
from dpsurvey.web.context import store, survey_at
from dpsurvey.web.respondent import sizes
from dpsurvey.web.respondent.completion import last_page_url


def _point_to_last_page(stored: StoredSurvey, body: Any) -> None:
    """Where a real invitation is refused as used, name the page that has the completion code."""

    def add_location(response: Response) -> Response:
        ending = collect.ending_sent(stored.survey, body)
        response.location = last_page_url(stored, ending, is_link_used=True)
        return response

    if invitations.admits(store(), stored, body.get("invitation") or ""):
        after_this_request(add_location)


def reply_to_counted(stored: StoredSurvey, counted: collect.Counted) -> ResponseReturnValue:
    return {"next": last_page_url(stored, counted.ending)}, 201 if counted.is_new else 200


def submit_response(slug: str) -> ResponseReturnValue:
    """Send a response. The reply is 201 once it is on disk, or 200 if it was counted before."""
    sizes.limit_body(slug, is_form=False)
    body = json_body()
    stored = life_cycle.get_public(store(), slug)
    try:
        counted = collect.submit(store(), stored, body)
    except Forbidden:
        _point_to_last_page(stored, body)
        raise
    return reply_to_counted(stored, counted)


def count_responses(slug: str) -> ResponseReturnValue:
    """Count the responses and the invitations. This works for a sealed survey too."""
    stored = survey_at(slug)
    made, spent = invitations.count(store(), stored)
    responses = life_cycle.count_responses(store(), stored)
    return {"responses": responses, "invitations": made, "invitations_spent": spent}
