"""The API's outline of a survey's reports."""

from flask.typing import ResponseReturnValue

from dpsurvey.model.outline import Outline
from dpsurvey.service.surveys import outlines
from dpsurvey.web.api.shapes import json_body
from dpsurvey.web.context import actor, store, survey_at


def get_outline(slug: str) -> ResponseReturnValue:
    """Get the key findings and the commentary of the survey's reports."""
    return outlines.get(store(), survey_at(slug)).model_dump(mode="json")


def set_outline(slug: str) -> ResponseReturnValue:
    """Replace the key findings and the commentary. The privacy promise does not cover them."""
    outline = Outline.parse(json_body())
    return outlines.replace(store(), slug, outline, actor()).model_dump(mode="json")
