"""Making, opening and closing surveys."""

from flask import url_for
from flask.typing import ResponseReturnValue

from dpsurvey.model.plan import Plan
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import advice, drafts
from dpsurvey.service.surveys import invitations, life_cycle
from dpsurvey.web.api import shapes
from dpsurvey.web.api.shapes import json_body, survey_json
from dpsurvey.web.context import actor, caller, store, survey_at


def create_survey() -> ResponseReturnValue:
    """Make a draft."""
    stored = life_cycle.create(store(), Survey.parse(json_body()), actor())
    return survey_json(stored), 201, {"Location": url_for(".get_survey", slug=stored.survey.slug)}


def list_surveys() -> ResponseReturnValue:
    """List the surveys that this token may see, newest first."""
    return {"surveys": [survey_json(own) for own, _ in life_cycle.visible(store(), caller())]}


def get_survey(slug: str) -> ResponseReturnValue:
    """Get one survey."""
    return survey_json(survey_at(slug))


def replace_survey(slug: str) -> ResponseReturnValue:
    """Replace a draft."""
    survey = Survey.parse(json_body())
    return survey_json(life_cycle.edit(store(), slug, lambda _: survey, actor()))


def delete_survey(slug: str) -> ResponseReturnValue:
    """Delete a survey with its reports and releases, for good."""
    life_cycle.delete(store(), slug, actor())
    return "", 204


def open_survey(slug: str) -> ResponseReturnValue:
    """Freeze a draft and start taking responses."""
    return survey_json(life_cycle.open_survey(store(), slug, actor()))


def close_survey(slug: str) -> ResponseReturnValue:
    """Stop taking responses, for good."""
    return survey_json(life_cycle.close_survey(store(), slug, actor()))


def set_closing_date(slug: str) -> ResponseReturnValue:
    """Move or remove the closing date of a survey that is not closed."""
    closes_at = shapes.ClosingDate.parse(json_body()).closes_at
    return survey_json(life_cycle.set_closing_date(store(), slug, closes_at, actor()))


def create_invitations(slug: str) -> ResponseReturnValue:
    """Make one-use links. They are shown only once."""
    wanted = invitations.InvitationRequest.parse(json_body())
    codes = invitations.create(store(), slug, wanted, actor())
    form = url_for("respondent.start", slug=slug, _external=True)
    return {"invitations": [{"code": c, "url": f"{form}?invitation={c}"} for c in codes]}, 201


def plan_survey(slug: str) -> ResponseReturnValue:
    """Get the margins to expect, designs, a proposed budget and advice. This changes nothing."""
    survey = drafts.planned(survey_at(slug).survey, Plan.parse(json_body()))
    return advice.review(survey, with_designs=True).model_dump(mode="json")


def apply_design(slug: str) -> ResponseReturnValue:
    """Give a draft this plan, and the design that the plan's `design` names."""
    return survey_json(drafts.apply_design(store(), slug, Plan.parse(json_body()), actor()))
