"""The first account, signing in and out, and the guard on every other page."""

from dataclasses import dataclass

from flask import Flask, redirect, render_template, request, session, url_for
from flask.sessions import SecureCookieSessionInterface
from flask.typing import ResponseReturnValue
from flask_login import LoginManager, UserMixin, current_user, login_user

from dpsurvey.errors import Forbidden, InvalidInput
from dpsurvey.model.accounts import MIN_PASSWORD, Account, Credentials
from dpsurvey.service import accounts
from dpsurvey.web.admin.frame import blueprint
from dpsurvey.web.context import store

OPEN_TO_STRANGERS = {"admin.sign_in", "admin.set_up"}


@dataclass
class Organiser(UserMixin):  # type: ignore[misc]
    """Flask-Login knows an organiser by their session, so ending that ends the cookie's power."""

    id: str
    account: Account

    @property
    def is_owner(self) -> bool:
        return True


def _organiser(secret: str) -> Organiser | None:
    account = accounts.of_session(store(), secret)
    return Organiser(secret, account) if account else None


class _AdminCookie(SecureCookieSessionInterface):
    def get_cookie_path(self, app: Flask) -> str:
        """An organiser who answers a survey must not be recognised there."""
        return f"{request.script_root}/admin"

    def get_cookie_secure(self, app: Flask) -> bool:
        return request.is_secure


def install(app: Flask) -> None:
    app.session_interface = _AdminCookie()
    manager = LoginManager(app)
    manager.user_loader(_organiser)
    manager.session_protection = None  # it would put a hash of the address in the cookie


@blueprint.before_request
def _guard() -> ResponseReturnValue | None:
    if request.endpoint in OPEN_TO_STRANGERS or current_user.is_authenticated:
        return None
    return redirect(url_for("admin.sign_in"), 303)


def _enter(secret: str) -> ResponseReturnValue:
    session.clear()
    login_user(_organiser(secret))
    return redirect(url_for(".home"), 303)


@blueprint.route("/setup/<code>", methods=["GET", "POST"])
def set_up(code: str) -> ResponseReturnValue:
    accounts.check_setup_code(store(), code)
    refusal = None
    if request.method == "POST":
        try:
            credentials = Credentials.parse({n: request.form.get(n) for n in ("name", "password")})
            return _enter(accounts.create_first_account(store(), code, credentials))
        except InvalidInput as error:
            refusal = error
    page = render_template("admin/set_up.html", refusal=refusal, shortest=MIN_PASSWORD)
    return page, 422 if refusal else 200


@blueprint.route("/login", methods=["GET", "POST"])
def sign_in() -> ResponseReturnValue:
    refusal = None
    if request.method == "POST":
        name, password = request.form.get("name", ""), request.form.get("password", "")
        try:
            return _enter(accounts.sign_in(store(), name, password))
        except Forbidden as error:
            refusal = error
    ready = accounts.has_accounts(store())
    return render_template(
        "admin/sign_in.html", refusal=refusal, ready=ready
    ), 403 if refusal else 200


@blueprint.post("/logout")
def sign_out() -> ResponseReturnValue:
    accounts.sign_out(store(), current_user.id)
    session.clear()
    return redirect(url_for(".sign_in"), 303)
