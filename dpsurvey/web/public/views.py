"""What anyone may read: releases, and nothing else of the data."""

from typing import Any

from flask import Blueprint, Flask, redirect, render_template, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.api.shapes import dump, survey_json
from dpsurvey.web.context import store

blueprint = Blueprint("public", __name__)


@blueprint.get("/")
def home() -> ResponseReturnValue:
    return redirect(url_for("admin.home"))


@blueprint.get("/healthz")
def health() -> dict[str, str]:
    return {"status": "ok"}


@blueprint.get("/s/<slug>/results")
def results(slug: str) -> str:
    stored = life_cycle.get_public(store(), slug)
    releases, budget = publish.published(store(), stored)
    return render_template("results.html", stored=stored, releases=releases, budget=budget)


@blueprint.get("/s/<slug>/results.json")
def results_json(slug: str) -> dict[str, Any]:
    stored = life_cycle.get_public(store(), slug)
    releases, budget = publish.published(store(), stored)
    survey = survey_json(stored)
    # A panel pays whoever has the completion code, so only those who answer get it.
    survey.pop("completion", None)
    return {"survey": survey, "releases": list(map(dump, releases)), "budget": dump(budget)}


@blueprint.get("/s/<slug>/report")
def report(slug: str) -> str:
    stored = life_cycle.get_public(store(), slug)
    releases, budget = publish.published(store(), stored)
    return render_template("report.html", stored=stored, releases=releases, budget=budget)


def install(app: Flask) -> None:
    app.register_blueprint(blueprint)
