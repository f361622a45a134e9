"""What views need from the running app and from the request."""

from typing import cast

from flask import current_app, g, request

from dpsurvey.model.accounts import Actor
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store


def store() -> Store:
    return cast(Store, current_app.extensions["store"])


def survey_at(slug: str) -> StoredSurvey:
    return life_cycle.get(store(), slug)


def actor() -> Actor:
    """Return whom to name in the log. A HEAD request downloads nothing, so it names nobody."""
    return None if request.environ["REQUEST_METHOD"] == "HEAD" else cast(Actor, g.actor)
