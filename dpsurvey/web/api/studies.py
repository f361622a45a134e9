"""The API's waves, weights and cuts."""

from flask import url_for
from flask.typing import ResponseReturnValue

from dpsurvey.model.study import Cuts, Weights
from dpsurvey.service.surveys import studies, waves
from dpsurvey.web.api.shapes import NewWave, json_body, survey_json
from dpsurvey.web.context import actor, store, survey_at


def create_wave(slug: str) -> ResponseReturnValue:
    """Make the next wave as a draft, with this wave's questions, weights and cuts."""
    stored = waves.add(store(), slug, NewWave.parse(json_body()).slug, actor())
    return survey_json(stored), 201, {"Location": url_for(".get_survey", slug=stored.survey.slug)}


def get_study(slug: str) -> ResponseReturnValue:
    """Get the survey's weights and cuts."""
    return survey_at(slug).study.model_dump(mode="json")


def set_weights(slug: str) -> ResponseReturnValue:
    """Set the population's counts, to which weighted estimates are raked."""
    stored = studies.set_weights(store(), slug, Weights.parse(json_body()), actor())
    return stored.study.model_dump(mode="json")


def remove_weights(slug: str) -> ResponseReturnValue:
    """Remove the population's counts."""
    studies.set_weights(store(), slug, None, actor())
    return "", 204


def set_cuts(slug: str) -> ResponseReturnValue:
    """Say who is counted and, in a sealed survey, which questions can be used together."""
    stored = studies.set_cuts(store(), slug, Cuts.parse(json_body()), actor())
    return stored.study.model_dump(mode="json")
