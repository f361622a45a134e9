"""What views need from the running app and from the request."""

from typing import cast

from flask import current_app, g, request

from dpsurvey.errors import NotFound
from dpsurvey.model.accounts import Actor
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store


def store() -> Store:
    return cast(Store, current_app.extensions["store"])


def enter_survey(slug: str) -> bool:
    """Refuse a survey that the caller may not see, and return whether they own it."""
    stored, role = offices.look_up(store(), slug, g.actor)
    g.series, g.owns_survey = stored.series, role == "owner"
    return role == "owner"


def survey_at(slug: str) -> StoredSurvey:
    """Return the survey that `enter_survey` has admitted, and never a later one at its address."""
    stored = life_cycle.get(store(), slug)
    if stored.series != g.series:
        raise NotFound(offices.NO_SUCH_SURVEY)
    return stored


def caller() -> Actor:
    """Return the account or token whose rights the request has."""
    return cast(Actor, g.actor)


def actor() -> Actor:
    """Return whom to name in the log. A HEAD request downloads nothing, so it names nobody."""
    return None if request.environ["REQUEST_METHOD"] == "HEAD" else caller()
