"""Declaring a route of the API once, for Flask, the token guard and the OpenAPI document."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from flask import Blueprint, request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel
from werkzeug.datastructures import WWWAuthenticate
from werkzeug.exceptions import Unauthorized

from dpsurvey.model.base import parse_json
from dpsurvey.model.survey import MAX_SURVEY_BYTES
from dpsurvey.service import accounts
from dpsurvey.web.context import store

blueprint = Blueprint("api", __name__)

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

    def __call__(self, view: View) -> View:
        OPERATIONS[f"api.{view.__name__}"] = (self, view)
        blueprint.add_url_rule(self.path, view_func=view, methods=[self.method])
        return view


OPERATIONS: dict[str, tuple[Operation, View]] = {}


@blueprint.before_request
def _guard() -> None:
    operation, _ = OPERATIONS[request.endpoint or ""]
    request.max_content_length = operation.max_bytes
    if operation.public:
        return
    given = request.authorization
    token = given.token if given and given.type == "bearer" else None
    if not token or accounts.token_name(store(), token) is None:
        raise Unauthorized(
            "Authorization: send a token from `dpsurvey token create` as a Bearer token",
            www_authenticate=WWWAuthenticate("Bearer"),
        )


def json_body() -> Any:
    return parse_json(request.get_data())
