"""The security headers that every response gets."""

from flask import Flask, Response, request

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; frame-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors {framed_by}"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY.format(framed_by="'none'"),
    # Not no-referrer: under HTTPS, Flask-WTF refuses a form that comes with no Referer.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def _add_headers(response: Response) -> Response:
    response.headers.update(_HEADERS)
    if request.endpoint == "admin.preview_survey":  # The builder shows it in a frame.
        response.headers["Content-Security-Policy"] = _POLICY.format(framed_by="'self'")
    if request.endpoint != "static":
        as_it_is = "no-transform" in response.headers.get("Cache-Control", "")
        response.headers["Cache-Control"] = "no-store, no-transform" if as_it_is else "no-store"
    return response


def install(app: Flask) -> None:
    app.after_request(_add_headers)
