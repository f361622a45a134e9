"""Ways in and out: the first account, signing in, and setting or changing a password."""

from datetime import timedelta

from flask import current_app, flash, redirect, render_template, request, session, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user, login_user
from flask_wtf.csrf import CSRFError

from dpsurvey.errors import Forbidden, InvalidInput, Refusal, Unavailable
from dpsurvey.model.accounts import MIN_PASSWORD, Credentials, NewPassword
from dpsurvey.service.access import accounts, password_links, sessions
from dpsurvey.service.access.throttle import Throttled
from dpsurvey.web.admin.session import organiser_of
from dpsurvey.web.context import store
from dpsurvey.web.http import problems, rate_limits
from dpsurvey.web.http.problems import RETRY_AFTER_SECONDS, status_of

MARK_COOKIE = "dpsurvey_browser"
_NO_COOKIE = (
    "Signing in needs a cookie, and your browser sent none. "
    "Allow cookies for this site, and then try again."
)
_STALE = "This page is from an earlier sign-in. Please sign in again."


def ask_to_sign_in() -> ResponseReturnValue:
    """Send a stranger to the sign-in page, which will lead on to the page that they asked for."""
    wanted = request.full_path.removeprefix("/admin/").removesuffix("?")
    is_page = request.method == "GET" and request.endpoint != "admin.home"
    return redirect(url_for("admin.sign_in", next=wanted if is_page else None), 303)


def _go_on() -> str:
    """Return the page that was asked for. It is always one of the organiser's pages."""
    wanted = request.args.get("next", "")
    is_usable = wanted and wanted.isprintable()
    return url_for(".home") + (f"/{wanted}" if is_usable else "")


def _enter(given: sessions.SignIn) -> ResponseReturnValue:
    session.clear()
    if organiser := organiser_of(given.session):
        login_user(organiser)
    response = redirect(_go_on(), 303)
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


def form_page(name: str, refusal: Refusal | None = None, **values: object) -> ResponseReturnValue:
    """Render a page that asks for a password or a code, with the status that its refusal needs."""
    page = render_template(f"admin/{name}.html", refusal=refusal, shortest=MIN_PASSWORD, **values)
    if isinstance(refusal, Throttled):
        return page, 429, {"Retry-After": str(refusal.seconds)}
    if isinstance(refusal, Unavailable):
        return page, 503, {"Retry-After": str(RETRY_AFTER_SECONDS)}
    return page, status_of(refusal) if refusal else 200


def set_up(code: str) -> ResponseReturnValue:
    accounts.check_setup_code(store(), code)
    if request.method != "POST":
        return form_page("set_up")
    try:
        credentials = Credentials.parse({n: request.form.get(n, "") for n in ("name", "password")})
        return _enter(accounts.create_first_account(store(), code, credentials))
    except InvalidInput as refusal:
        return form_page("set_up", refusal)


def _take_code(ticket: str) -> ResponseReturnValue:
    try:
        return _enter(sessions.sign_in_with_code(store(), ticket, request.form.get("code", "")))
    except (InvalidInput, Throttled, Unavailable) as refusal:
        return form_page("code", refusal, ticket=ticket)
    except Forbidden as refusal:
        return form_page("sign_in", refusal, ready=True)


def sign_in() -> ResponseReturnValue:
    ready = accounts.has_accounts(store())
    if request.method != "POST":
        if "next" in request.args and current_user.is_authenticated:
            return redirect(_go_on(), 303)
        return form_page("sign_in", ready=ready)
    if ticket := request.form.get("ticket"):
        return _take_code(ticket)
    name, password = request.form.get("name", ""), request.form.get("password", "")
    mark = request.cookies.get(MARK_COOKIE, "")
    # A known browser is exempt, since a stranger may share its address, as on a campus.
    if not sessions.knows_browser(store(), name, mark):
        rate_limits.count("sign-ins")
    try:
        given = sessions.sign_in(store(), name, password, mark)
    except (Forbidden, Unavailable) as refusal:
        return form_page("sign_in", refusal, ready=ready)
    if isinstance(given, sessions.CodeNeeded):
        return form_page("code", ticket=given.ticket)
    return _enter(given)


def explain_refused_form(error: CSRFError) -> ResponseReturnValue:
    """Deal with a form that does not match the browser's cookie, where it is a way in."""
    is_way_in = request.endpoint in ("admin.sign_in", "admin.set_up", "admin.use_password_link")
    if is_way_in and current_app.config["SESSION_COOKIE_NAME"] not in request.cookies:
        return problems.respond(400, Refusal(_NO_COOKIE))
    # Signing in changes the cookie, so this may come from a second tab or from a second click.
    name = request.form.get("name", "").strip().lower()
    try:
        is_signed_in = is_way_in and current_user.is_authenticated
    except Unavailable as refusal:  # Flask has no handler for what a handler raises.
        return problems.respond(503, refusal)
    if is_signed_in and name == current_user.account.name.lower():
        return redirect(_go_on(), 303)
    if request.endpoint != "admin.sign_in":
        return problems.http_error(error)
    return render_template("admin/sign_in.html", refusal=Refusal(_STALE), ready=True), 400


def sign_out() -> ResponseReturnValue:
    sessions.sign_out(store(), current_user.account, current_user.id)
    session.clear()
    return redirect(url_for(".sign_in"), 303)


def _new_password() -> NewPassword:
    new = NewPassword.parse({"password": request.form.get("password", "")})
    if request.form.get("again") != new.password:
        raise InvalidInput.at("again", "must be the same as the new password")
    return new


def change_password() -> ResponseReturnValue:
    if request.method != "POST":
        return form_page("password")
    try:
        new, current = _new_password(), request.form.get("current", "")
        response = _enter(sessions.change_password(store(), current_user.account, current, new))
    except (InvalidInput, Throttled) as refusal:
        return form_page("password", refusal)
    flash("Your password is changed, and you are signed out everywhere else.")
    return response


def use_password_link(code: str) -> ResponseReturnValue:
    account = password_links.account_for(store(), code)
    if request.method != "POST":
        return form_page("password_link", account=account)
    try:
        given = password_links.use(store(), code, _new_password(), request.form.get("code", ""))
    except (InvalidInput, Throttled) as refusal:
        return form_page("password_link", refusal, account=account)
    response = _enter(given)
    flash("Your password is set.")
    if account.has_password and not account.has_second_factor:
        flash("If a survey is missing, ask another of its owners to confirm you on its People tab.")
    return response
