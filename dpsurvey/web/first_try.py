"""A first try at a submission, which does all but store it, and does not wait for the database.

The server stores the responses of many first tries together. It sends a try's reply only if its
response is counted. Otherwise it drops both unseen, and runs the request again in the usual way.
"""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from flask import Flask, Response, redirect, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException

from dpsurvey.errors import Refusal
from dpsurvey.model.base import parse_json
from dpsurvey.model.responses import MAX_RESPONSE_BYTES
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import collect, life_cycle, remembered
from dpsurvey.store import Arrival
from dpsurvey.web.api.responses import reply_to_counted
from dpsurvey.web.http import rate_limits
from dpsurvey.web.respondent.completion import last_page_url
from dpsurvey.web.respondent.pages import Pages
from dpsurvey.web.respondent.steps import take_step

KEY = "dpsurvey.first_try"  # under which the server puts a `FirstTry` in the WSGI environment
PATH = re.compile(r"/api/v1/surveys/(?P<api>[^/]+)/responses\Z|/s/(?P<form>[^/]+)\Z")
_MOST_REPLIES = 1000

_Reply = tuple[str, list[tuple[str, str]], bytes]
_NEVER_SENT: _Reply = "503 Service Unavailable", [("Content-Length", "0")], b""


@dataclass
class FirstTry:
    body: bytes
    arrival: Arrival | None = None


class FirstTries:
    """A WSGI app that takes every first try itself, so that no view can be run twice."""

    def __init__(self, app: Flask) -> None:
        self._app, self._usual = app, app.wsgi_app
        self._api_replies: dict[tuple[str, int, int], _Reply] = {}

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        if KEY not in environ:
            usual: WSGIApplication = self._usual
            return usual(environ, start_response)
        status, headers, body = _NEVER_SENT
        if path := PATH.fullmatch(environ["PATH_INFO"]):
            stored = remembered.recall(self._app.extensions["store"], path["api"] or path["form"])
            if stored and not life_cycle.is_due(stored):
                with suppress(Refusal, HTTPException):
                    take = self._through_the_api if path["api"] else self._through_the_form
                    status, headers, body = take(environ, stored)
        start_response(status, headers)
        return [body]

    def _prepare(self, environ: WSGIEnvironment, stored: StoredSurvey, submission: object) -> int:
        """Check and randomize a submission, and return its ending."""
        arrival, ending = collect.prepare(stored, submission, stored.revision)
        rate_limits.count_in(self._app, environ, "responses")
        environ[KEY].arrival = arrival
        return ending

    def _finished(self, reply: ResponseReturnValue) -> _Reply:
        response = self._app.finalize_request(reply)
        return (
            response.status,
            response.get_wsgi_headers(request.environ).to_wsgi_list(),
            response.data,
        )

    def _through_the_api(self, environ: WSGIEnvironment, stored: StoredSurvey) -> _Reply:
        """Everybody with one ending gets the same reply, so only the first needs Flask."""
        ending = self._prepare(environ, stored, parse_json(environ[KEY].body))
        name = environ.get("SCRIPT_NAME", ""), stored.key, ending
        if name not in self._api_replies:
            if len(self._api_replies) >= _MOST_REPLIES:
                self._api_replies.clear()
            with self._app.request_context(environ):
                counted = collect.Counted(is_new=True, ending=ending)
                self._api_replies[name] = self._finished(reply_to_counted(stored, counted))
        return self._api_replies[name]

    def _through_the_form(self, environ: WSGIEnvironment, stored: StoredSurvey) -> _Reply:
        def send(submission: dict[str, Any]) -> ResponseReturnValue:
            with suppress(Refusal, HTTPException):  # The usual way shows what is wrong.
                ending = self._prepare(environ, stored, submission)
                return redirect(pages.link(last_page_url(stored, ending)), 303)
            return Response(status=503)

        with self._app.request_context(environ):
            request.max_content_length = MAX_RESPONSE_BYTES
            if "send" not in request.form:
                return _NEVER_SENT
            return self._finished(take_step(pages := Pages.public(stored), send))
