"""Sending and counting responses."""

from flask.typing import ResponseReturnValue

from dpsurvey.service.surveys import collect, invitations, life_cycle
from dpsurvey.web.api.shapes import json_body
from dpsurvey.web.context import store, survey_at
from dpsurvey.web.respondent import sizes
from dpsurvey.web.respondent.completion import last_page_url


def submit_response(slug: str) -> ResponseReturnValue:
    """Send a response. The reply is 201 once it is on disk, or 200 if it was counted before."""
    sizes.limit_body(slug, is_form=False)
    stored, is_new = collect.submit_to(store(), slug, json_body())
    return {"next": last_page_url(stored)}, 201 if is_new else 200


def count_responses(slug: str) -> ResponseReturnValue:
    """Count the responses and the invitations. This works for a sealed survey too."""
    stored = survey_at(slug)
    made, spent = invitations.count(store(), stored)
    responses = life_cycle.count_responses(store(), stored)
    return {"responses": responses, "invitations": made, "invitations_spent": spent}
