"""The OpenAPI document, made from the operations and their models."""

import inspect
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any

from flask import request
from flask.typing import ResponseReturnValue
from pydantic import BaseModel
from pydantic.json_schema import models_json_schema

from dpsurvey.web.api.operations import OPERATIONS, Operation, View
from dpsurvey.web.api.shapes import ProblemDetails, Results

_REFERENCE = "#/components/schemas/{model}"
_RESULTS = Operation("GET", "/s/<slug>/results.json", Results, public=True)


def _content(model: type[BaseModel] | None, kind: str = "application/json") -> dict[str, Any]:
    schema = {"$ref": _REFERENCE.format(model=model.__name__)} if model else {"type": "object"}
    return {"content": {kind: {"schema": schema}}}


def _describe(operation: Operation, name: str, summary: str | None) -> dict[str, Any]:
    text = {"schema": {"type": "string"}}
    parameters: list[dict[str, Any]] = [
        {"name": parameter, "in": place, "description": description, **text}
        for place, named in (("query", operation.query), ("header", operation.headers))
        for parameter, description in named.items()
    ]
    if "<slug>" in operation.path:
        parameters.append({"name": "slug", "in": "path", "required": True, **text})
    responses = {
        str(status): {"description": HTTPStatus(status).phrase}
        | ({} if status == HTTPStatus.NO_CONTENT else _content(operation.returns))
        for status in operation.statuses
    }
    refusal = _content(ProblemDetails, "application/problem+json")
    responses["4XX"] = {"description": "Refused; nothing has changed.", **refusal}
    responses["503"] = {"description": "Try again after Retry-After seconds.", **refusal}
    described: dict[str, Any] = {
        "operationId": name,
        "summary": summary,
        "parameters": parameters,
        "responses": responses,
        "security": [] if operation.public else [{"token": []}],
    }
    if operation.body:
        described["requestBody"] = {"required": True, **_content(operation.body)}
    return described


@cache
def _document() -> dict[str, Any]:
    operations: list[tuple[Operation, View]] = list(OPERATIONS.values())
    models = [model for op, _ in operations for model in (op.body, op.returns) if model]
    models += [Results, ProblemDetails]
    _, schemas = models_json_schema(
        [(model, "validation") for model in dict.fromkeys(models)],
        ref_template=_REFERENCE,
    )
    paths = {
        "/s/{slug}/results.json": {"get": _describe(_RESULTS, "get_results", "What is public.")}
    }
    for operation, view in operations:
        path = paths.setdefault(f"/api/v1{operation.path}".replace("<slug>", "{slug}"), {})
        path[operation.method.lower()] = _describe(operation, view.__name__, inspect.getdoc(view))
    return {
        "openapi": "3.1.0",
        "info": {"title": "dpsurvey", "version": version("dpsurvey")},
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
