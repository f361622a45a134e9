"""The form and the API have no session, and opening an empty one is a tenth of a submission."""

from flask import Flask, Request, Response
from flask.sessions import SessionInterface, SessionMixin


class _NoneForRespondents(SessionInterface):
    def __init__(self, organisers: SessionInterface) -> None:
        self._organisers = organisers

    def open_session(self, app: Flask, request: Request) -> SessionMixin | None:
        if request.path.startswith(("/api/", "/s/")):
            return None
        return self._organisers.open_session(app, request)

    def save_session(self, app: Flask, session: SessionMixin, response: Response) -> None:
        self._organisers.save_session(app, session, response)


def install(app: Flask) -> None:
    """After the organisers' session is set up."""
    app.session_interface = _NoneForRespondents(app.session_interface)
