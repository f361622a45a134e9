"""Every organiser's page, who may use it, and the guard that holds them to that."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from flask import Blueprint, Flask, g, request
from flask.typing import ResponseReturnValue
from flask_login import current_user
from flask_wtf.csrf import CSRFError

from dpsurvey.errors import Forbidden, NotFound
from dpsurvey.service.access import offices
from dpsurvey.web.admin import (
    accounts,
    builder,
    comparing,
    composing,
    correcting,
    dashboard,
    exporting,
    home,
    importing,
    internal_report,
    once,
    opening,
    people,
    planning,
    previewing,
    publishing,
    reporting,
    second_factor,
    session,
    sharing,
    signing_in,
    trends,
    uploading,
    weighting,
)
from dpsurvey.web.context import enter_survey


class Route(NamedTuple):
    """Unless `open_to` says otherwise, a viewer may GET a route and only an owner may POST.

    A route with a slug is only ever for that survey's people, and goes by their role in it. On the
    others, every account that may make surveys counts as an owner.
    """

    methods: str
    path: str
    view: Callable[..., ResponseReturnValue]
    open_to: Literal["administrators", "owners", "any account", "anyone", None] = None


ROUTES = [
    Route("GET POST", "/setup/<code>", signing_in.set_up, "anyone"),
    Route("GET POST", "/login", signing_in.sign_in, "anyone"),
    Route("POST", "/logout", signing_in.sign_out, "any account"),
    Route("GET POST", "/password", signing_in.change_password, "any account"),
    Route("GET POST", "/password/<code>", signing_in.use_password_link, "anyone"),
    Route("GET POST", "/second-factor", second_factor.edit_second_factor, "any account"),
    Route("GET", "/accounts", accounts.list_accounts, "administrators"),
    Route("POST", "/accounts", accounts.add_account, "administrators"),
    Route("POST", "/accounts/role", accounts.set_role, "administrators"),
    Route("POST", "/accounts/link", accounts.hand_out_link, "administrators"),
    Route("POST", "/accounts/remove", accounts.remove_account, "administrators"),
    Route("GET", "/tokens", accounts.list_tokens, "any account"),
    Route("POST", "/tokens", accounts.create_token, "any account"),
    Route("POST", "/tokens/revoke", accounts.revoke_token, "any account"),
    Route("GET", "/log", accounts.show_log, "owners"),
    Route("GET POST", "/analyse", uploading.analyse_file, "any account"),
    Route("GET", "/composition", composing.composition),
    Route("GET", "", home.home),
    Route("POST", "/upload", importing.upload_survey),
    Route("GET", "/start", planning.start_survey, "owners"),
    Route("GET POST", "/new", builder.new_survey, "owners"),
    Route("GET POST", "/s/<slug>/edit", builder.edit_survey, "owners"),
    Route("GET POST", "/s/<slug>/plan", planning.plan_survey, "owners"),
    Route("POST", "/s/<slug>/plan/budget", planning.adopt_budget),
    Route("POST", "/s/<slug>/plan/design", planning.apply_design),
    Route("POST", "/s/<slug>/plan/combine", planning.combine_questions),
    Route("GET POST", "/s/<slug>/look", correcting.edit_look, "owners"),
    Route("GET", "/s/<slug>/logo.webp", correcting.draft_logo),
    Route("GET", "/s/<slug>/look.css", correcting.draft_stylesheet),
    Route("GET POST", "/s/<slug>/preview", previewing.preview_survey, "any account"),
    Route("GET", "/s/<slug>/ethics", previewing.ethics_pack),
    Route("GET POST", "/s/<slug>/open", opening.open_survey),
    Route("GET", "/s/<slug>/share", sharing.share_survey),
    Route("GET", "/s/<slug>/qr.png", sharing.qr_code),
    Route("POST", "/s/<slug>/invitations", sharing.download_invitations),
    Route("POST", "/s/<slug>/closing-date", sharing.set_closing_date),
    Route("POST", "/s/<slug>/close", sharing.close_survey),
    Route("GET", "/s/<slug>", dashboard.dashboard),
    Route("GET", "/s/<slug>/questions/<question_id>", dashboard.question_estimates),
    Route("POST", "/s/<slug>/merges", dashboard.merge_options),
    Route("GET", "/s/<slug>/compare", comparing.compare),
    Route("GET", "/s/<slug>/trend", trends.show_trend),
    Route("POST", "/s/<slug>/waves", trends.run_again),
    Route("GET POST", "/s/<slug>/weights", weighting.edit_weights),
    Route("GET POST", "/s/<slug>/publish", publishing.publish_results),
    Route("GET", "/s/<slug>/export", exporting.export),
    Route("GET", "/s/<slug>/export/reports", exporting.export_reports, "owners"),
    Route("GET", "/s/<slug>/export/codebook", exporting.export_codebook),
    Route("GET", "/s/<slug>/export/<name>", exporting.export_analysis),
    Route("GET POST", "/s/<slug>/outline", reporting.edit_report),
    Route("GET", "/s/<slug>/report", internal_report.internal_report),
    Route("GET POST", "/s/<slug>/people", people.edit_people, "owners"),
    Route("GET", "/s/<slug>/manage", home.manage_survey),
    Route("GET", "/s/<slug>/definition.json", home.download_survey),
    Route("POST", "/s/<slug>/copy", home.copy_survey),
    Route("POST", "/s/<slug>/delete", home.delete_survey),
]
ACCESS = {f"admin.{route.view.__name__}": route.open_to for route in ROUTES}
_OF_A_SURVEY = {f"admin.{route.view.__name__}" for route in ROUTES if "<slug>" in route.path}
# These change nothing, or deal with a repeat themselves. Every other form is made to act once.
_REPEATABLE = {
    "sign_out",
    "analyse_file",
    "preview_survey",
    "new_survey",
    "edit_survey",
    "upload_survey",
}


def may(endpoint: str, method: str = "GET") -> bool:
    """Return whether the signed-in organiser may make this request. Templates can ask too."""
    open_to, account = ACCESS[endpoint], current_user.account
    if open_to == "any account" or (open_to is None and method in ("GET", "OPTIONS")):
        return True
    if open_to == "administrators":
        return bool(account.manages_accounts)
    return bool(g.owns_survey if endpoint in _OF_A_SURVEY else account.makes_surveys)


def _why_not(endpoint: str) -> str:
    if ACCESS[endpoint] == "administrators":
        return "Only an administrator or an owner may manage accounts."
    if endpoint in _OF_A_SURVEY:
        return offices.ONLY_AN_OWNER
    return "Your account is a viewer's, and may not do this."


def _guard() -> ResponseReturnValue | None:
    if request.method == "HEAD":
        # A view that takes "not GET" for POST would act on a HEAD, which needs no CSRF token.
        request.method = "GET"
    if ACCESS[endpoint := request.endpoint or ""] == "anyone":
        return None
    if not current_user.is_authenticated:
        once.earlier_reply()
        return signing_in.ask_to_sign_in()
    g.actor = current_user.account
    if endpoint == "admin.edit_survey" and request.method == "POST" and g.actor.makes_surveys:
        return None  # A draft is found by its mark, which is where the role is checked.
    if endpoint in _OF_A_SURVEY:
        try:
            enter_survey((request.view_args or {})["slug"])
        except NotFound:
            if earlier := once.earlier_reply():  # It may be this form that removed the survey.
                return earlier
            raise
    if not may(endpoint, request.method):
        raise Forbidden(_why_not(endpoint))
    return None


def install(app: Flask) -> None:
    blueprint = Blueprint("admin", __name__)
    blueprint.before_request(_guard)
    blueprint.register_error_handler(CSRFError, signing_in.explain_refused_form)
    blueprint.url_value_preprocessor(uploading.allow_large_file)
    for methods, path, view, open_to in ROUTES:
        # A stranger's request must not be able to write to the database.
        if open_to != "anyone" and view.__name__ not in _REPEATABLE:
            view = once.acting_once(view)
        blueprint.route(path, methods=methods.split(), strict_slashes=bool(path))(view)
    app.register_blueprint(blueprint, url_prefix="/admin")
    app.jinja_env.globals["may"] = may
    session.install(app)
    once.install(app)
