"""The two files of a survey's look: its logo, and the stylesheet that sets its colour.

Like every page, they are sent with `no-store`. A copy in the browser's cache, at any address,
would tell the next user of a shared device whose survey had been opened.
"""

from flask import Blueprint, Flask, Response, url_for

from dpsurvey.errors import NotFound, Unavailable
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import life_cycle, logos, look
from dpsurvey.web import palette
from dpsurvey.web.context import store


def logo_of(stored: StoredSurvey) -> Response:
    if not (picture := look.logo(store(), stored)):
        raise NotFound("this survey has no logo")
    return Response(picture, mimetype=logos.MIMETYPE)


def stylesheet_of(stored: StoredSurvey) -> Response:
    colour = stored.survey.colour
    return Response(palette.stylesheet(colour) if colour else "", mimetype="text/css")


def logo(slug: str) -> Response:
    return logo_of(life_cycle.get_public(store(), slug))


def stylesheet(slug: str) -> Response:
    return stylesheet_of(life_cycle.get_public(store(), slug))


def _address(name: str, stored: StoredSurvey) -> str:
    # A draft's files are under /admin, which is the only place that the sign-in cookie goes to.
    endpoint = f"admin.draft_{name}" if stored.state == "draft" else f"look.{name}"
    return url_for(endpoint, slug=stored.survey.slug)


def logo_address(stored: StoredSurvey) -> str | None:
    try:
        return _address("logo", stored) if look.logo(store(), stored) else None
    except Unavailable:  # A form must still be shown with its answers while the database is away.
        return None


def stylesheet_address(stored: StoredSurvey) -> str | None:
    return _address("stylesheet", stored) if stored.survey.colour else None


def install(app: Flask) -> None:
    blueprint = Blueprint("look", __name__, url_prefix="/s/<slug>")
    blueprint.add_url_rule("/logo.webp", view_func=logo)
    blueprint.add_url_rule("/look.css", view_func=stylesheet)
    app.register_blueprint(blueprint)
    app.jinja_env.globals.update(logo_address=logo_address, stylesheet_address=stylesheet_address)
