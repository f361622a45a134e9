"""Every organiser's page, who may use it, and the guard that holds them to that."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from flask import Blueprint, Flask, g, redirect, request, url_for
from flask.typing import ResponseReturnValue
from flask_login import current_user

from dpsurvey.errors import Forbidden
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
    planning,
    previewing,
    publishing,
    reporting,
    session,
    sharing,
    signing_in,
    trends,
    uploading,
    weighting,
)


class Route(NamedTuple):
    """Unless `open_to` says otherwise, a viewer may GET a route and only an owner may POST."""

    methods: str
    path: str
    view: Callable[..., ResponseReturnValue]
    open_to: Literal["owners", "any account", "anyone", None] = None


ROUTES = [
    Route("GET POST", "/setup/<code>", signing_in.set_up, "anyone"),
    Route("GET POST", "/login", signing_in.sign_in, "anyone"),
    Route("POST", "/logout", signing_in.sign_out, "any account"),
    Route("GET POST", "/password", signing_in.change_password, "any account"),
    Route("GET", "/accounts", accounts.list_accounts, "owners"),
    Route("POST", "/accounts", accounts.add_account),
    Route("POST", "/accounts/role", accounts.set_role),
    Route("POST", "/accounts/remove", accounts.remove_account),
    Route("GET", "/tokens", accounts.list_tokens, "owners"),
    Route("POST", "/tokens", accounts.create_token),
    Route("POST", "/tokens/revoke", accounts.revoke_token),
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
    Route("GET", "/s/<slug>/manage", home.manage_survey),
    Route("GET", "/s/<slug>/definition.json", home.download_survey),
    Route("POST", "/s/<slug>/copy", home.copy_survey),
    Route("POST", "/s/<slug>/delete", home.delete_survey),
]
ACCESS = {f"admin.{route.view.__name__}": route.open_to for route in ROUTES}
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
    reads = ACCESS[endpoint] is None and method in ("GET", "OPTIONS")
    return reads or ACCESS[endpoint] == "any account" or current_user.is_owner


def _guard() -> ResponseReturnValue | None:
    if request.method == "HEAD":
        # A view that takes "not GET" for POST would act on a HEAD, which needs no CSRF token.
        request.method = "GET"
    if ACCESS[endpoint := request.endpoint or ""] == "anyone":
        return None
    if not current_user.is_authenticated:
        once.recall()
        return redirect(url_for("admin.sign_in"), 303)
    if not may(endpoint, request.method):
        raise Forbidden("Only an owner may do this, and your account is a viewer's.")
    g.actor = current_user.account
    return None


def install(app: Flask) -> None:
    blueprint = Blueprint("admin", __name__)
    blueprint.before_request(_guard)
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
