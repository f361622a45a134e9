"""Making, opening and closing surveys."""

from flask import url_for
from flask.typing import ResponseReturnValue

from dpsurvey.model.plan import Plan
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import advice
from dpsurvey.service.surveys import invitations, life_cycle
from dpsurvey.web.api import shapes
from dpsurvey.web.api.operations import Operation, json_body
from dpsurvey.web.api.shapes import SurveyWithState, survey_json
from dpsurvey.web.context import store


@Operation("POST", "/surveys", SurveyWithState, Survey, (201,))
def create_survey() -> ResponseReturnValue:
    """Make a draft."""
    stored = life_cycle.create(store(), Survey.parse(json_body()))
    return survey_json(stored), 201, {"Location": url_for(".get_survey", slug=stored.survey.slug)}


@Operation("GET", "/surveys", shapes.SurveyList)
def list_surveys() -> ResponseReturnValue:
    """All surveys, newest first."""
    return {"surveys": list(map(survey_json, life_cycle.get_all(store())))}


@Operation("GET", "/surveys/<slug>", SurveyWithState)
def get_survey(slug: str) -> ResponseReturnValue:
    """One survey."""
    return survey_json(life_cycle.get(store(), slug))


@Operation("PUT", "/surveys/<slug>", SurveyWithState, Survey)
def replace_survey(slug: str) -> ResponseReturnValue:
    """Replace a draft."""
    survey = Survey.parse(json_body())
    return survey_json(life_cycle.edit(store(), slug, lambda _: survey))


@Operation("DELETE", "/surveys/<slug>", statuses=(204,))
def delete_survey(slug: str) -> ResponseReturnValue:
    """Delete a survey with its reports and releases, for good."""
    life_cycle.delete(store(), slug)
    return "", 204


@Operation("POST", "/surveys/<slug>/open", SurveyWithState)
def open_survey(slug: str) -> ResponseReturnValue:
    """Freeze a draft and start taking responses."""
    return survey_json(life_cycle.open_survey(store(), slug))


@Operation("POST", "/surveys/<slug>/close", SurveyWithState)
def close_survey(slug: str) -> ResponseReturnValue:
    """Stop taking responses, for good."""
    return survey_json(life_cycle.close_survey(store(), slug))


@Operation("PUT", "/surveys/<slug>/closing-date", SurveyWithState, shapes.ClosingDate)
def set_closing_date(slug: str) -> ResponseReturnValue:
    """Move or remove the closing date of a survey that is not closed."""
    closes_at = shapes.ClosingDate.parse(json_body()).closes_at
    return survey_json(life_cycle.set_closing_date(store(), slug, closes_at))


@Operation(
    "POST", "/surveys/<slug>/invitations", shapes.Invitations, invitations.InvitationRequest, (201,)
)
def create_invitations(slug: str) -> ResponseReturnValue:
    """Make one-use links. They are shown this once."""
    codes = invitations.create(store(), slug, invitations.InvitationRequest.parse(json_body()))
    form = url_for("respondent.start", slug=slug, _external=True)
    return {"invitations": [{"code": c, "url": f"{form}?invitation={c}"} for c in codes]}, 201


@Operation("POST", "/surveys/<slug>/plan", advice.Review, Plan)
def plan_survey(slug: str) -> ResponseReturnValue:
    """The margins to expect, a proposed budget, and what to think over. Changes nothing."""
    survey = life_cycle.get(store(), slug).survey.changed(plan=Plan.parse(json_body()))
    return advice.review(survey).model_dump(mode="json")
