"""Refusals as pages or as problem+json, and faults logged without their data."""

import traceback
from http import HTTPStatus
from typing import Any

from flask import Flask, Response, jsonify, make_response, render_template, request
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from dpsurvey.errors import Conflict, Forbidden, InvalidInput, NotFound, Refusal, Unavailable

_STATUSES = {InvalidInput: 422, Forbidden: 403, NotFound: 404, Conflict: 409, Unavailable: 503}
RETRY_AFTER_SECONDS = 5


class DiscreetFlask(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Log where it went wrong, but not the error's message, which could quote an answer."""
        kind, _, frames = exc_info
        where = "".join(traceback.format_tb(frames))
        # Straight to the error stream: Flask's logger would add the time of the request.
        request.environ["wsgi.errors"].write(f"{kind.__name__} in {request.endpoint}\n{where}")


def status_of(refusal: Refusal) -> int:
    if isinstance(refusal, InvalidInput) and refusal.problems[0].code == "malformed":
        return 400
    return next(status for kind, status in _STATUSES.items() if isinstance(refusal, kind))


def _respond(status: int, detail: str) -> Response:
    title = HTTPStatus(status).phrase
    if request.path.startswith("/api/") or request.path.endswith(".json"):
        response = jsonify(type="about:blank", title=title, status=status, detail=detail)
        response.content_type = "application/problem+json"
    else:
        response = make_response(render_template("problem.html", title=title, detail=detail))
    response.status_code = status
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response.headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return response


def _refused(refusal: Refusal) -> Response:
    return _respond(status_of(refusal), str(refusal))


def _size(limit: int) -> str:
    return f"{limit >> 20} MiB" if limit >= 1 << 20 else f"{limit >> 10} KiB"


def _http_error(error: HTTPException) -> Response:
    detail = error.description or ""
    if isinstance(error, RequestEntityTooLarge):
        detail = f"body: the limit is {_size(request.max_content_length or 0)}"
    elif isinstance(error, CSRFError):
        detail = "This form is from an earlier sign-in. Go back, reload the page and try again."
    response = _respond(error.code or 500, detail)
    response.headers.update({k: v for k, v in error.get_headers() if k != "Content-Type"})
    return response


def install(app: Flask) -> None:
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(HTTPException, _http_error)
