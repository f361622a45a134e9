"""The first account, signing in and out, and changing one's password."""

from datetime import timedelta

from flask import flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user

from dpsurvey.errors import Forbidden, InvalidInput, Refusal, Unavailable
from dpsurvey.model.accounts import MIN_PASSWORD, Credentials, NewPassword
from dpsurvey.service.access import accounts, sessions
from dpsurvey.service.access.throttle import Throttled
from dpsurvey.web.admin.session import organiser_of
from dpsurvey.web.context import store
from dpsurvey.web.http import rate_limits
from dpsurvey.web.http.problems import RETRY_AFTER_SECONDS, status_of

MARK_COOKIE = "dpsurvey_browser"


def _enter(given: sessions.SignIn) -> ResponseReturnValue:
    session.clear()
    if organiser := organiser_of(given.session):
        login_user(organiser)
    response = redirect(url_for(".home"), 303)
    response.set_cookie(
        MARK_COOKIE,
        given.mark,
        max_age=timedelta(days=365),
        path=url_for(".sign_in"),
        secure=request.is_secure,
        httponly=True,
        samesite="Strict",
    )
    return response


def _page(name: str, refusal: Refusal | None = None, **values: object) -> ResponseReturnValue:
    page = render_template(f"admin/{name}.html", refusal=refusal, shortest=MIN_PASSWORD, **values)
    if isinstance(refusal, Throttled):
        return page, 429, {"Retry-After": str(refusal.seconds)}
    if isinstance(refusal, Unavailable):
        return page, 503, {"Retry-After": str(RETRY_AFTER_SECONDS)}
    return page, status_of(refusal) if refusal else 200


def set_up(code: str) -> ResponseReturnValue:
    accounts.check_setup_code(store(), code)
    if request.method != "POST":
        return _page("set_up")
    try:
        credentials = Credentials.parse({n: request.form.get(n, "") for n in ("name", "password")})
        return _enter(accounts.create_first_account(store(), code, credentials))
    except InvalidInput as refusal:
        return _page("set_up", refusal)


def sign_in() -> ResponseReturnValue:
    ready = accounts.has_accounts(store())
    if request.method != "POST":
        return _page("sign_in", ready=ready)
    name, password = request.form.get("name", ""), request.form.get("password", "")
    mark = request.cookies.get(MARK_COOKIE, "")
    # A known browser is exempt, since a stranger may share its address, as on a campus.
    if not sessions.knows_browser(store(), name, mark):
        rate_limits.count("sign-ins")
    try:
        return _enter(sessions.sign_in(store(), name, password, mark))
    except (Forbidden, Unavailable) as refusal:
        return _page("sign_in", refusal, ready=ready)


def sign_out() -> ResponseReturnValue:
    sessions.sign_out(store(), current_user.account, current_user.id)
    session.clear()
    return redirect(url_for(".sign_in"), 303)


def change_password() -> ResponseReturnValue:
    if request.method != "POST":
        return _page("password")
    form = request.form
    try:
        new = NewPassword.parse({"password": form.get("password", "")})
        if form.get("again") != new.password:
            raise InvalidInput.at("again", "must be the same as the new password")
        current = form.get("current", "")
        response = _enter(sessions.change_password(store(), current_user.account, current, new))
    except (InvalidInput, Throttled) as refusal:
        return _page("password", refusal)
    flash("Your password is changed, and you are signed out everywhere else.")
    return response
