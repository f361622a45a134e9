"""The OpenAPI document, made from the operations and their models."""

import inspect
import re
from collections.abc import Mapping
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from flask import request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import models_json_schema

from dpsurvey.model.survey import Slug
from dpsurvey.web.api.operations import OPERATIONS, Operation
from dpsurvey.web.api.shapes import Health, ProblemDetails, Results

Schema = dict[str, Any]
References = Mapping[type[BaseModel], Schema]

_TEXT = {"type": "string"}
# A variable part of a Flask route: <name>, <converter:name> or <converter(arguments):name>.
_VARIABLE = re.compile(r"<(?:(\w+)(?:\((.*?)\))?:)?(\w+)>")
_OUTSIDE_THE_API = (
    (
        Operation("GET", "/s/<slug>/results.json", Results, public=True),
        "get_results",
        "The releases and the budget: all that is public of a survey's data.",
    ),
    (Operation("GET", "/healthz", Health, public=True), "get_health", "Whether the server is up."),
)


def _header(name: str, description: str, schema: Schema, required: bool = True) -> Schema:
    return {name: {"description": description, "required": required, "schema": schema}}


_RETRY_AFTER = _header("Retry-After", "Seconds to wait.", {"type": "integer", "minimum": 1})
_CHALLENGE = _header("WWW-Authenticate", "Bearer.", _TEXT)
_LOCATION = _header("Location", "The new survey's address.", _TEXT)
_FILE_NAME = _header("Content-Disposition", "A name for the file.", _TEXT, required=False)
_NO_STORE = _header("Cache-Control", "Nothing may be cached.", _TEXT | {"const": "no-store"})


def _variable_schema(converter: str, arguments: str, name: str) -> Schema:
    if converter == "any":
        return _TEXT | {"enum": [choice.strip(" '\"") for choice in arguments.split(",")]}
    if converter == "int":
        return {"type": "integer", "minimum": 0}
    return TypeAdapter(Slug).json_schema() if name == "slug" else _TEXT


def _parameters(operation: Operation) -> list[Schema]:
    in_path = [
        {"name": parts[2], "in": "path", "required": True, "schema": _variable_schema(*parts)}
        for parts in _VARIABLE.findall(operation.path)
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
    kinds: tuple[tuple[int, bool, str, Schema], ...] = (
        (400, has_body, "The body is not JSON.", {}),
        (401, not operation.public, "The token is missing, unknown or revoked.", _CHALLENGE),
        (403, operation.is_rate_limited, "The invitation is missing, unknown or spent.", {}),
        (404, has_variable, "There is no such survey, or no such part of it.", {}),
        (409, has_variable or has_body, "Wrong state, no budget left, or the slug is taken.", {}),
        (413, has_body, f"The body is over {operation.max_bytes:,} bytes.", {}),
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


def _describe(operation: Operation, name: str, summary: str, references: References) -> Schema:
    successes = {str(code): _success(operation, code, references) for code in operation.statuses}
    described: Schema = {
        "operationId": name,
        "summary": summary,
        "parameters": _parameters(operation),
        "responses": successes | _refusals(operation, references),
        "security": [] if operation.public else [{"token": []}],
    }
    if operation.body:
        content = {"application/json": {"schema": references[operation.body]}}
        described["requestBody"] = {"required": True, "content": content}
    return described


@cache
def _document() -> Schema:
    routes = [("", *route) for route in _OUTSIDE_THE_API] + [
        ("/api/v1", operation, view.__name__, inspect.getdoc(view) or "")
        for operation, view in OPERATIONS.values()
    ]
    models: list[type[BaseModel]] = [ProblemDetails]
    models += [model for _, op, _, _ in routes for model in (op.body, op.returns) if model]
    found, schemas = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)],
        ref_template="#/components/schemas/{model}",
    )
    references = {model: found[model, "validation"] for model in models}
    paths: dict[str, Schema] = {}
    for prefix, operation, name, summary in routes:
        path = paths.setdefault(prefix + _VARIABLE.sub(r"{\3}", operation.path), {})
        path[operation.method.lower()] = _describe(operation, name, summary, references)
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


@Operation("GET", "/openapi.json", public=True)
def get_openapi() -> ResponseReturnValue:
    """This document."""
    return _document() | {"servers": [{"url": request.script_root or "/"}]}
