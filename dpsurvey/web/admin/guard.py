"""The guard on every organiser's page. A new route is closed to strangers without asking."""

from dataclasses import dataclass

from flask import Flask, redirect, request, url_for
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user

from dpsurvey.errors import Forbidden
from dpsurvey.model.accounts import Account
from dpsurvey.service.access import sessions
from dpsurvey.web.admin.frame import blueprint, may
from dpsurvey.web.context import store

OPEN_TO_STRANGERS = {"admin.sign_in", "admin.set_up"}


@dataclass
class Organiser(UserMixin):  # type: ignore[misc]
    """Flask-Login knows an organiser by their session, so ending that ends the cookie's power."""

    id: str
    account: Account

    @property
    def is_owner(self) -> bool:
        return self.account.role == "owner"


def organiser_of(secret: str) -> Organiser | None:
    account = sessions.account_of(store(), secret, sending_form=request.method == "POST")
    return Organiser(secret, account) if account else None


class _AdminCookie(SecureCookieSessionInterface):
    def get_cookie_path(self, app: Flask) -> str:
        """An organiser who answers a survey must not be recognised there."""
        return f"{request.script_root}/admin"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def install(app: Flask) -> None:
    app.session_interface = _AdminCookie()
    # We set no such cookie, and Flask-Login can crash on another site's. None can have this name.
    app.config["REMEMBER_COOKIE_NAME"] = ";"
    manager = LoginManager(app)
    manager.user_loader(organiser_of)
    manager.session_protection = None  # it would put a hash of the address in the cookie
    app.jinja_env.globals["may"] = may


@blueprint.before_request
def _guard() -> ResponseReturnValue | None:
    if request.method == "HEAD":
        # A view that takes "not GET" for POST would act on a HEAD, which needs no CSRF token.
        request.method = "GET"
    if request.endpoint in OPEN_TO_STRANGERS:
        return None
    if not current_user.is_authenticated:
        return redirect(url_for("admin.sign_in"), 303)
    if not may(request.endpoint or "", request.method):
        raise Forbidden("Only an owner may do this, and your account is a viewer's.")
    return None
