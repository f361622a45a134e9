"""The dashboard, which shows a survey's estimates."""

from flask import redirect, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.service.results import estimate, seal
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import store, survey_at


def dashboard(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if stored.state == "draft":
        return redirect(url_for(".edit_survey", slug=slug))
    if stored.under_seal:
        return survey_page("sealed", stored, responses=life_cycle.count_responses(store(), stored))
    found = estimate.estimates(store(), stored)
    return survey_page(
        "dashboard",
        stored,
        estimates=found,
        splitting=list(filter(seal.can_split_by, stored.survey.stored_questions)),
        disagreement=estimate.DISAGREEMENT_P,
    )
