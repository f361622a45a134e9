"""The OpenAPI document, made from the operations and their models."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from flask.typing import ResponseReturnValue
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import models_json_schema

from dpsurvey.model.survey import MAX_SURVEY_BYTES, Slug
from dpsurvey.web.api.shapes import Health, ProblemDetails, Results
from dpsurvey.web.public import views as public

Schema = dict[str, Any]
References = Mapping[type[BaseModel], Schema]

_TEXT = {"type": "string"}
# A variable part of a Flask route is <name> or <any(choices):name>.
_VARIABLE = re.compile(r"<(?:any\((.*?)\):)?(\w+)>")


@dataclass(frozen=True, eq=False)
class Operation:
    """One route of the API. The view's name is its id, and the view's docstring its summary."""

    method: str
    path: str
    view: Callable[..., ResponseReturnValue]
    returns: type[BaseModel] | None = None
    body: type[BaseModel] | None = None
    statuses: tuple[int, ...] = (200,)
    headers: Mapping[str, str] = field(default_factory=dict)  # name -> description
    query: Mapping[str, str] = field(default_factory=dict)
    public: bool = False
    max_bytes: int = MAX_SURVEY_BYTES
    media_types: tuple[str, ...] = ()  # of the files that it can give, such as "text/csv"
    hidden_from_viewers: bool = False

    @property
    def needs_owner(self) -> bool:
        return not self.public and (self.method != "GET" or self.hidden_from_viewers)

    @property
    def is_rate_limited(self) -> bool:
        return self.public and self.method != "GET"


_OUTSIDE_THE_API = (
    Operation("GET", "/s/<slug>/results.json", public.get_results, Results, public=True),
    Operation("GET", "/healthz", public.get_health, Health, public=True),
)


def _header(name: str, description: str, schema: Schema, required: bool = True) -> Schema:
    return {name: {"description": description, "required": required, "schema": schema}}


_RETRY_AFTER = _header("Retry-After", "Seconds to wait.", {"type": "integer", "minimum": 1})
_CHALLENGE = _header("WWW-Authenticate", "Bearer.", _TEXT)
_LOCATION = _header("Location", "The new survey's address.", _TEXT)
_FILE_NAME = _header("Content-Disposition", "A name for the file.", _TEXT, required=False)
_NO_STORE = _header("Cache-Control", "Nothing may be cached.", _TEXT | {"const": "no-store"})


def _variable_schema(choices: str, name: str) -> Schema:
    if choices:
        return _TEXT | {"enum": [choice.strip(" '\"") for choice in choices.split(",")]}
    return TypeAdapter(Slug).json_schema() if name == "slug" else _TEXT


def _parameters(operation: Operation) -> list[Schema]:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": _variable_schema(choices, name)}
        for choices, name in _VARIABLE.findall(operation.path)
    ]
    return in_path + [
        {"name": name, "in": place, "description": description, "schema": _TEXT}
        for place, named in (("query", operation.query), ("header", operation.headers))
        for name, description in named.items()
    ]


def _success(operation: Operation, status: int, references: References) -> Schema:
    described: Schema = {"description": HTTPStatus(status).phrase, "headers": dict(_NO_STORE)}
    if status == HTTPStatus.NO_CONTENT:
        return described
    content: Schema = {media_type: {} for media_type in operation.media_types}
    if content:
        described["headers"] |= _FILE_NAME
    if operation.returns or not content:
        schema = references[operation.returns] if operation.returns else {"type": "object"}
        content["application/json"] = {"schema": schema}
    if (operation.method, operation.path) == ("POST", "/surveys"):
        described["headers"] |= _LOCATION
    return described | {"content": content}


def _refusals(operation: Operation, references: References) -> Schema:
    has_body, has_variable = operation.body is not None, "<" in operation.path
    has_input = has_body or bool(operation.query or operation.headers)
    or_more = ", or what a large survey can need" if operation.is_rate_limited else ""
    kinds: tuple[tuple[int, bool, str, Schema], ...] = (
        (400, has_body, "The body is not JSON.", {}),
        (401, not operation.public, "The token is missing, unknown or revoked.", _CHALLENGE),
        (403, operation.is_rate_limited, "The invitation is missing, unknown or spent.", {}),
        (403, operation.needs_owner, "The token's account is only a viewer.", {}),
        (404, has_variable, "There is no such survey that you may see, or no such part.", {}),
        (409, has_variable or has_body, "Wrong state, no budget left, or the slug is taken.", {}),
        (413, has_body, f"The body is over {operation.max_bytes:,} bytes{or_more}.", {}),
        (422, has_input or has_variable, "A field is wrong; `detail` names it.", {}),
        (429, operation.is_rate_limited, "This address has sent too many.", _RETRY_AFTER),
        (503, True, "The database cannot be used just now.", _RETRY_AFTER),
    )
    content = {"application/problem+json": {"schema": references[ProblemDetails]}}
    return {
        str(status): {"description": meaning, "headers": _NO_STORE | headers, "content": content}
        for status, applies, meaning, headers in kinds
        if applies
    }


def _describe(operation: Operation, references: References) -> Schema:
    successes = {str(code): _success(operation, code, references) for code in operation.statuses}
    described: Schema = {
        "operationId": operation.view.__name__,
        "summary": inspect.getdoc(operation.view),
        "parameters": _parameters(operation),
        "responses": successes | _refusals(operation, references),
        "security": [] if operation.public else [{"token": []}],
    }
    if operation.body:
        content = {"application/json": {"schema": references[operation.body]}}
        described["requestBody"] = {"required": True, "content": content}
    return described


@cache
def document(operations: tuple[Operation, ...]) -> Schema:
    routes = [("", op) for op in _OUTSIDE_THE_API] + [("/api/v1", op) for op in operations]
    models: list[type[BaseModel]] = [ProblemDetails]
    models += [model for _, op in routes for model in (op.body, op.returns) if model]
    found, schemas = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)],
        ref_template="#/components/schemas/{model}",
    )
    references = {model: found[model, "validation"] for model in models}
    paths: dict[str, Schema] = {}
    for prefix, operation in routes:
        path = paths.setdefault(prefix + _VARIABLE.sub(r"{\2}", operation.path), {})
        path[operation.method.lower()] = _describe(operation, references)
    return {
        "openapi": "3.1.0",
        "info": {
            "title": "dpsurvey",
            "version": version("dpsurvey"),
            "description": "A refused request changes nothing. Rules that join several fields, "
            "or that depend on the survey, are not in these schemas; breaking one gives 422.",
        },
        "paths": paths,
        "components": {
            "schemas": schemas["$defs"],
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }
