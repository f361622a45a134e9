"""Replying to a refusal with a page or with problem+json, and reporting faults without data."""

import sys
import traceback
from contextlib import suppress
from http import HTTPStatus
from typing import Any

from flask import Flask, Response, current_app, jsonify, make_response, render_template, request
from flask_login import AnonymousUserMixin
from flask_wtf.csrf import CSRFError
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from dpsurvey.errors import Conflict, Forbidden, InvalidInput, NotFound, Refusal, Unavailable
from dpsurvey.web.http import page_words
from dpsurvey.web.respondent.error_pages import error_page

_STATUSES = {InvalidInput: 422, Forbidden: 403, NotFound: 404, Conflict: 409, Unavailable: 503}
RETRY_AFTER_SECONDS = 5
_STALE_FORM = "This form is from an earlier sign-in. Go back, reload the page and try again."


class HeldFaults:
    """Faults in respondents' requests, which are held and then reported together at a set time.

    A service manager stamps each line with the time, which would show when somebody answered.
    """

    MOST = 100

    def __init__(self) -> None:
        self._held: set[str] = set()

    def hold(self, text: str) -> None:
        if len(self._held) < self.MOST:
            self._held.add(text)

    def write_out(self) -> None:
        held, self._held = self._held, set()
        with suppress(OSError):
            sys.stderr.writelines(f"At some time since the last report: {t}" for t in sorted(held))
            sys.stderr.flush()


def _log(text: str) -> None:
    held: HeldFaults | None = current_app.extensions.get("held_faults")
    is_organiser = request.blueprint == "admin" or "Authorization" in request.headers
    if held and not is_organiser:
        held.hold(text)
        return
    # Flask's logger would add the time of the request, so write straight to the error stream.
    # That can fail, since it may be on the disk that is full.
    with suppress(OSError):
        request.environ["wsgi.errors"].write(text)


class DiscreetFlask(Flask):
    def log_exception(self, exc_info: Any) -> None:
        """Log where it went wrong, but not the error's message, which could quote an answer."""
        kind, _, frames = exc_info
        _log(f"{kind.__name__} in {request.endpoint}\n{''.join(traceback.format_tb(frames))}")


def status_of(refusal: Refusal) -> int:
    if isinstance(refusal, InvalidInput) and refusal.problems[0].code == "malformed":
        return 400
    return next(status for kind, status in _STATUSES.items() if isinstance(refusal, kind))


def respond(status: int, refusal: Refusal) -> Response:
    title = HTTPStatus(status).phrase
    if request.path.startswith(("/api/", "/healthz")) or request.path.endswith(".json"):
        response = jsonify(type="about:blank", title=title, status=status, detail=str(refusal))
        response.content_type, response.status_code = "application/problem+json", status
    elif request.path.startswith("/admin"):
        words = {"title": title, "detail": " ".join(page_words.sentences(refusal))}
        try:
            page = render_template("problem.html", **words)
        except Unavailable:  # It cannot be found out who is signed in.
            page = render_template("problem.html", **words, current_user=AnonymousUserMixin())
        response = make_response(page, status)
    else:
        response = error_page(status)
    if status == HTTPStatus.SERVICE_UNAVAILABLE:
        response.headers["Retry-After"] = str(RETRY_AFTER_SECONDS)
    return response


def _refused(refusal: Refusal) -> Response:
    if isinstance(refusal, Unavailable):
        _log(f"{refusal}\n")
    return respond(status_of(refusal), refusal)


def _size(limit: int) -> str:
    return f"{limit >> 20} MiB" if limit >= 1 << 20 else f"{limit >> 10} KiB"


def http_error(error: HTTPException) -> Response:
    refusal = Refusal(error.description or "")
    if isinstance(error, RequestEntityTooLarge):
        refusal = InvalidInput.at("body", f"the limit is {_size(request.max_content_length or 0)}")
    elif isinstance(error, CSRFError):
        refusal = Refusal(_STALE_FORM)
    response = respond(error.code or 500, refusal)
    response.headers.update({k: v for k, v in error.get_headers() if k != "Content-Type"})
    return response


def install(app: Flask) -> None:
    app.jinja_env.filters["sentences"] = page_words.sentences
    app.register_error_handler(Refusal, _refused)
    app.register_error_handler(HTTPException, http_error)
