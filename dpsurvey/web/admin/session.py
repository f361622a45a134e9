"""The cookie by which an organiser is known to be signed in."""

from dataclasses import dataclass

from flask import Flask, Request, request
from flask.sessions import SecureCookieSession, SecureCookieSessionInterface
from flask_login import LoginManager, UserMixin, current_user

from dpsurvey.model.accounts import Account
from dpsurvey.service.access import sessions
from dpsurvey.web.context import store


@dataclass
class Organiser(UserMixin):  # type: ignore[misc]
    """A signed-in account. Its `id` is the session's, so ending the session voids the cookie."""

    id: str
    account: Account


def organiser_of(secret: str) -> Organiser | None:
    account = sessions.account_of(store(), secret, sending_form=request.method == "POST")
    return Organiser(secret, account) if account else None


class _AdminCookie(SecureCookieSessionInterface):
    def open_session(self, app: Flask, request: Request) -> SecureCookieSession | None:
        """Skip the session for the form and the API, where it slows submissions by a tenth."""
        is_unused = request.path.startswith(("/api/", "/s/"))
        return None if is_unused else super().open_session(app, request)

    def get_cookie_path(self, app: Flask) -> str:
        """Send the cookie only to /admin, so that an organiser who answers is not recognised."""
        return f"{request.script_root}/admin"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def install(app: Flask) -> None:
    app.session_interface = _AdminCookie()
    # Flask-Login can crash on another site's "remember me" cookie. No cookie can have this name.
    app.config["REMEMBER_COOKIE_NAME"] = ";"
    # Its context processor would read the database for every page, even the one about a fault.
    manager = LoginManager(app, add_context_processor=False)
    app.jinja_env.globals["current_user"] = current_user
    manager.user_loader(organiser_of)
    manager.session_protection = None  # It would put a hash of the address in the cookie.
