"""Putting an organiser's request in the log, from its route alone.

An entry holds the view's name and the parts of its address, and never a query or a body.
"""

from contextlib import suppress
from urllib.parse import unquote, urlsplit

from flask import Response, current_app, request
from werkzeug.exceptions import HTTPException

from dpsurvey.errors import Unavailable
from dpsurvey.service.access import log
from dpsurvey.web.context import store

READING = ("GET", "HEAD", "OPTIONS")
_LONGEST_SUBJECT = 200


def is_download(response: Response, shown: tuple[str, ...]) -> bool:
    """Whether this hands over a file. `shown` are the media types of ordinary answers."""
    if response.status_code != 200 or request.environ["REQUEST_METHOD"] in ("HEAD", "OPTIONS"):
        return False
    is_attached = response.headers.get("Content-Disposition", "").startswith("attachment")
    return is_attached or response.mimetype not in shown


def _subject(response: Response) -> str:
    parts = request.view_args
    if not parts and response.location:
        # Something new has no address until it is made.
        path = unquote(urlsplit(response.location).path).removeprefix(request.script_root)
        with suppress(HTTPException):
            parts = dict(current_app.url_map.bind("").match(path)[1])
    subject = " ".join(map(str, (parts or {}).values()))[:_LONGEST_SUBJECT]
    return "".join(filter(str.isprintable, subject))


def record(actor: str, response: Response) -> None:
    action = (request.endpoint or "").rpartition(".")[2].replace("_", " ")
    subject = _subject(response)
    try:
        log.record(store(), action, subject, actor)
    except Unavailable:
        # The thing is done. A 503 would deny that, and lose what is shown only once.
        request.environ["wsgi.errors"].write(f"Missing from the log: {actor}: {action} {subject}\n")
