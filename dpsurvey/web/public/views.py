"""The public pages, and their routes."""

from typing import Any

from flask import Blueprint, current_app, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Unavailable
from dpsurvey.model import languages
from dpsurvey.service.publishing import publish
from dpsurvey.service.publishing.public_trend import public_trend
from dpsurvey.service.publishing.report import public_report
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.api.shapes import dump, survey_json
from dpsurvey.web.context import store
from dpsurvey.web.respondent.language import chosen_language
from dpsurvey.web.results_language import reading_in


def home() -> ResponseReturnValue:
    return redirect(url_for("admin.home"))


def get_health() -> dict[str, str]:
    """Say that this server could store a response now."""
    if not current_app.extensions["health"].is_well():
        raise Unavailable("the database cannot be used just now")
    return {"status": "ok"}


def results(slug: str) -> str:
    stored = life_cycle.get_public(store(), slug)
    report = public_report(store(), stored)
    with reading_in(stored.survey, chosen_language(stored.survey.languages)):
        return render_template("report.html", stored=stored, report=report, languages=languages)


def get_results(slug: str) -> dict[str, Any]:
    """Get the releases and the budget, which are all that is public of a survey's data."""
    stored = life_cycle.get_public(store(), slug)
    releases, budget = publish.published(store(), stored)
    survey = survey_json(stored)
    # A panel pays whoever has the completion code, so only those who answer get it.
    survey.pop("completion", None)
    # Its number would show how many earlier waves there are that have published nothing.
    survey.pop("wave", None)
    found = {"survey": survey, "releases": list(map(dump, releases)), "budget": dump(budget)}
    trend = public_trend(store(), stored, releases)
    return found | ({"trend": dump(trend)} if trend else {})


blueprint = Blueprint("public", __name__)
blueprint.add_url_rule("/", "home", home)
blueprint.add_url_rule("/healthz", "health", get_health)
blueprint.add_url_rule("/s/<slug>/results", "results", results)
blueprint.add_url_rule("/s/<slug>/results.json", "results_json", get_results)
blueprint.add_url_rule("/s/<slug>/report", "report", results)
