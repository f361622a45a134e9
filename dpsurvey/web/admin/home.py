"""The list of surveys, and what can be done to a survey as a whole."""

import json

from flask import Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import InvalidInput
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.surveys import definitions, life_cycle
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, caller, store, survey_at


def home_page(refusal: InvalidInput | None = None) -> str:
    seen = life_cycle.visible(store(), caller())
    found = [(own, role, life_cycle.count_responses(store(), own)) for own, role in seen]
    starters = definitions.starters()
    return render_template("admin/home.html", surveys=found, starters=starters, refusal=refusal)


def home() -> str:
    return home_page()


def _manage_page(stored: StoredSurvey, refusal: InvalidInput | None = None) -> str:
    responses = life_cycle.count_responses(store(), stored)
    return survey_page("manage", stored, responses=responses, refusal=refusal)


def manage_survey(slug: str) -> str:
    return _manage_page(survey_at(slug))


def download_survey(slug: str) -> Response:
    survey = life_cycle.download(store(), survey_at(slug), actor())
    return Response(
        json.dumps(survey.definition(), ensure_ascii=False, indent=1),
        mimetype="application/json",
        headers={"Content-Disposition": f"attachment; filename={survey.slug}.json"},
    )


def copy_survey(slug: str) -> ResponseReturnValue:
    copy = life_cycle.copy(store(), slug, actor())
    flash("This is the copy. It has no responses yet. Give it its own title before you open it.")
    if life_cycle.unfinished(store(), survey_at(slug)) is not None:
        flash("The original has unfinished changes with problems, which were not copied.")
    return redirect(url_for(".edit_survey", slug=copy.survey.slug), 303)


def delete_survey(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if request.form.get("confirm", "").strip() != slug:
        refusal = InvalidInput.at("confirm", f"type {slug} to delete this survey")
        return _manage_page(stored, refusal), 422
    life_cycle.delete(store(), slug, actor())
    flash(f"The survey {slug} is deleted.")
    return redirect(url_for(".home"), 303)
