"""The API's merges of options."""

from flask.typing import ResponseReturnValue

from dpsurvey.service.surveys import merges
from dpsurvey.web.api.shapes import MergeList, json_body, survey_json
from dpsurvey.web.context import actor, store


def set_merges(slug: str) -> ResponseReturnValue:
    """Replace the sets of options that results also show as one. This costs no budget."""
    return survey_json(merges.set_all(store(), slug, MergeList.parse(json_body()).merges, actor()))
