"""Declaring a route of the API once, for Flask, the guard, the log and the OpenAPI document."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from flask import Blueprint, Response, g, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from dpsurvey.model.base import parse_json
from dpsurvey.model.survey import MAX_SURVEY_BYTES
from dpsurvey.service.access import accounts
from dpsurvey.web import recording
from dpsurvey.web.context import store
from dpsurvey.web.http import rate_limits

blueprint = Blueprint("api", __name__)

_CHANGING_NOTHING = ("/plan", "/preview")

View = Callable[..., ResponseReturnValue]


@dataclass(frozen=True)
class Operation:
    """Use it as a decorator. The view's docstring is its description."""

    method: str
    path: str
    returns: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    statuses: tuple[int, ...] = (200,)
    query: Mapping[str, str] = field(default_factory=dict)  # name -> description
    headers: Mapping[str, str] = field(default_factory=dict)
    public: bool = False
    max_bytes: int = MAX_SURVEY_BYTES
    media_types: tuple[str, ...] = ()  # of files that it gives, such as "text/csv"

    @property
    def is_rate_limited(self) -> bool:
        return self.public and self.method != "GET"

    def __call__(self, view: View) -> View:
        OPERATIONS[f"api.{view.__name__}"] = (self, view)
        blueprint.add_url_rule(self.path, view_func=view, methods=[self.method])
        return view


OPERATIONS: dict[str, tuple[Operation, View]] = {}


@blueprint.before_request
def _guard() -> None:
    operation, _ = OPERATIONS[request.endpoint or ""]
    request.max_content_length = operation.max_bytes
    if operation.is_rate_limited and request.method != "OPTIONS":
        rate_limits.count("responses")
    if operation.public:
        return
    given = request.authorization
    secret = given.token if given and given.type == "bearer" else None
    token = accounts.find_token(store(), secret) if secret else None
    if token is None:
        raise Unauthorized(
            "Authorization: send a token from `dpsurvey token create` as a Bearer token",
            www_authenticate=WWWAuthenticate("Bearer"),
        )
    g.actor = token.actor


def _is_notable(response: Response) -> bool:
    """A change or an export."""
    path = OPERATIONS[request.endpoint or ""][0].path
    if request.method not in recording.READING:
        return not path.endswith(_CHANGING_NOTHING)
    return recording.is_download(response, () if "/reports" in path else ("application/json",))


@blueprint.after_request
def _record(response: Response) -> Response:
    # A public operation has no actor, even if a token came with it, and so is never logged.
    if "actor" in g and response.status_code < 400 and _is_notable(response):
        recording.record(g.actor, response)
    return response


def json_body() -> Any:
    return parse_json(request.get_data())
