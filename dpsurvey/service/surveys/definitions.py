"""Survey definitions from files: uploads, and the starters that come with the app."""

import json
from functools import cache
from importlib.resources import files
from typing import IO

from dpsurvey.errors import InvalidInput
from dpsurvey.model.base import parse_json
from dpsurvey.model.survey import MAX_SURVEY_BYTES, Survey


def read(file: IO[bytes]) -> Survey:
    """Read a definition as it was downloaded, given back by the API, or saved by an editor."""
    raw = file.read(MAX_SURVEY_BYTES + 1)
    if len(raw) > MAX_SURVEY_BYTES:
        raise InvalidInput.at("definition", "the limit is 1 MiB")
    try:
        text = raw.decode(json.detect_encoding(raw))
    except UnicodeDecodeError:
        raise InvalidInput.at("definition", "is not Unicode text; save it as UTF-8") from None
    data = parse_json(text, "definition")
    if isinstance(data, dict):
        data = {name: value for name, value in data.items() if name not in ("state", "simulated")}
    return Survey.parse(data)


@cache
def starters() -> dict[str, Survey]:
    """Return the starter surveys by slug, in the order of their files' names."""
    paths = sorted(files("dpsurvey").joinpath("starters").iterdir(), key=lambda path: path.name)
    surveys = (Survey.parse(parse_json(path.read_bytes())) for path in paths)
    return {survey.slug: survey for survey in surveys}
