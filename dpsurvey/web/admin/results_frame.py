"""What the pages of private results share: the filter, and what stands in for the results."""

from collections.abc import Callable
from typing import Any

from flask import redirect, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.selection import Selection
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import queries
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import store
from dpsurvey.web.http.problems import status_of


def instead_of_results(stored: StoredSurvey) -> ResponseReturnValue | None:
    """Return what stands in for the results of a survey that cannot show any yet."""
    if stored.state == "draft":
        return redirect(url_for(".edit_survey", slug=stored.survey.slug))
    if stored.under_seal:
        return survey_page("sealed", stored, responses=life_cycle.count_responses(store(), stored))
    return None


def results_page(
    template: str,
    stored: StoredSurvey,
    results: Callable[[Selection], dict[str, Any]],
    **values: Any,
) -> ResponseReturnValue:
    """Render the results that the query string selects, or else the page with the refusal."""
    status = 200
    try:
        values |= results(queries.selection(stored.survey))
    except (InvalidInput, Conflict) as refusal:
        values["refusal"], status = refusal, status_of(refusal)
    return survey_page(template, stored, **values), status
