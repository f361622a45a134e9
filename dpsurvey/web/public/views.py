"""The public pages, and their routes."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial

from flask import Blueprint, Response, current_app, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Unavailable
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.publishing import public_record
from dpsurvey.service.publishing.public_record import PublicRecord
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import paging
from dpsurvey.web.charts import files
from dpsurvey.web.context import store
from dpsurvey.web.public.kept_pages import KeptPages, Page
from dpsurvey.web.public.results import Wanted, as_json, as_page
from dpsurvey.web.respondent.language import chosen_language


def home() -> ResponseReturnValue:
    return redirect(url_for("admin.home"))


def get_health() -> dict[str, str]:
    """Say that this server could store a response now."""
    if not current_app.extensions["health"].is_well():
        raise Unavailable("the database cannot be used just now")
    return {"status": "ok"}


def _kept(stored: StoredSurvey, name: Hashable, write: Callable[[PublicRecord], Page]) -> Page:
    pages: KeptPages = current_app.extensions["kept_pages"]
    return pages.get(
        (stored.key, name),
        lambda: public_record.version(store(), stored),
        lambda: write(public_record.read(store(), stored)),
    )


def results(slug: str) -> Response:
    stored = life_cycle.get_public(store(), slug)

    def kept(wanted: Wanted) -> Page:
        return _kept(stored, wanted, partial(as_page, wanted=wanted))

    # Each page vouches for the next, so that asking for what does not exist writes nothing.
    page = kept(wanted := Wanted(request.script_root, chosen_language(stored.survey.languages)))
    if (part := paging.check_part(paging.asked_part(), page.parts)) > 1:
        page = kept(wanted := replace(wanted, part=part))
    if (chart := request.args.get("chart")) is not None:
        if not files.is_offered(chart, b"".join(page.pieces())):
            return files.no_such_chart()
        page = kept(replace(wanted, chart=chart))
    return page.response()


def get_results(slug: str) -> Response:
    """Get the releases and the budget, which are all that is public of a survey's data."""
    return _kept(life_cycle.get_public(store(), slug), "json", as_json).response()


blueprint = Blueprint("public", __name__)
blueprint.record_once(lambda setup: setup.app.extensions.update(kept_pages=KeptPages()))
blueprint.add_url_rule("/", "home", home)
blueprint.add_url_rule("/healthz", "health", get_health)
blueprint.add_url_rule("/s/<slug>/results", "results", results)
blueprint.add_url_rule("/s/<slug>/results.json", "results_json", get_results)
blueprint.add_url_rule("/s/<slug>/report", "report", results)
