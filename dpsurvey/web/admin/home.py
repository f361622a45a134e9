"""The list of surveys, and what can be done to a survey as a whole."""

import json

from flask import Response, flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import InvalidInput
from dpsurvey.service.surveys import definitions, life_cycle
from dpsurvey.web.admin.frame import DRAFT, STARTED, blueprint, survey_page, tab
from dpsurvey.web.context import store


def _home_page(refusal: InvalidInput | None = None) -> str:
    found = [(s, life_cycle.count_responses(store(), s)) for s in life_cycle.get_all(store())]
    starters = definitions.starters()
    return render_template("admin/home.html", surveys=found, starters=starters, refusal=refusal)


@blueprint.get("", strict_slashes=False)
def home() -> str:
    return _home_page()


@blueprint.post("/upload")
def upload_survey() -> ResponseReturnValue:
    try:
        if not (file := request.files.get("definition")):
            raise InvalidInput.at("definition", "choose a file")
        stored = life_cycle.create_copy(store(), definitions.read(file.stream))
    except InvalidInput as refusal:
        return _home_page(refusal), 422
    flash(f"Uploaded as a draft, at the address {stored.survey.slug}.")
    return redirect(url_for(".edit_survey", slug=stored.survey.slug), 303)


@blueprint.get("/s/<slug>/manage")
@tab(90, "Manage", DRAFT + STARTED)
def manage_survey(slug: str) -> str:
    return survey_page("manage", life_cycle.get(store(), slug))


@blueprint.get("/s/<slug>/definition.json")
def download_survey(slug: str) -> Response:
    survey = life_cycle.get(store(), slug).survey
    return Response(
        json.dumps(survey.definition(), ensure_ascii=False, indent=1),
        mimetype="application/json",
        headers={"Content-Disposition": f"attachment; filename={survey.slug}.json"},
    )


@blueprint.post("/s/<slug>/copy")
def copy_survey(slug: str) -> ResponseReturnValue:
    copy = life_cycle.create_copy(store(), life_cycle.get(store(), slug).survey)
    flash("This is the copy. It has no responses yet.")
    return redirect(url_for(".edit_survey", slug=copy.survey.slug), 303)


@blueprint.post("/s/<slug>/delete")
def delete_survey(slug: str) -> ResponseReturnValue:
    stored = life_cycle.get(store(), slug)
    if request.form.get("confirm", "").strip() != slug:
        refusal = InvalidInput.at("confirm", f"type {slug} to delete this survey")
        return survey_page("manage", stored, refusal=refusal), 422
    life_cycle.delete(store(), slug)
    flash(f"The survey {slug} is deleted.")
    return redirect(url_for(".home"), 303)
