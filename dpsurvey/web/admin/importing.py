"""Making a draft from an uploaded file, which is a definition or an XLSForm."""

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue
from werkzeug.datastructures import FileStorage

from dpsurvey.datafiles.text import listed, shortened
from dpsurvey.errors import InvalidInput
from dpsurvey.model.survey import Survey
from dpsurvey.service.surveys import definitions, imports, life_cycle, xlsform
from dpsurvey.web.admin.home import home_page
from dpsurvey.web.context import actor, store


def _import_form(file: FileStorage) -> str:
    form = xlsform.read(file.stream, file.filename or "")
    return render_template(
        "admin/imported.html",
        stored=imports.make_draft(store(), form.survey, actor()),
        changes=form.changes,
        can_be_randomized=imports.can_be_randomized,
    )


def _mark_sensitive() -> ResponseReturnValue:
    form = request.form
    shown, ticked = set(form.getlist("shown")), set(form.getlist("sensitive"))
    slug, key = form["imported"], form.get("key", "")
    survey = imports.mark_sensitive(store(), slug, key, shown, ticked, actor()).survey
    randomized = [own for own in survey.stored_questions if own.randomized]
    flash(f"Saved. Questions that are randomized: {len(randomized)} of {len(survey.questions)}.")
    if kept := [f"“{own.text}”" for own in randomized if own.id in shown - ticked]:
        flash(
            "Follow-ups of a sensitive question stay randomized, or they would give its answer "
            f"away: {listed([shortened(own) for own in kept], 5)}."
        )
    return redirect(url_for(".edit_survey", slug=slug), 303)


def _definition_in(file: FileStorage) -> Survey:
    try:
        return definitions.read(file.stream)
    except InvalidInput as refusal:
        if (problem := refusal.problems[0]).code != "malformed":
            raise
        message = f"is not an Excel workbook, as an XLSForm is, and {problem.message}"
        raise InvalidInput.at("definition", message) from None


def upload_survey() -> ResponseReturnValue:
    """Take a file or, as the second step of an import, the questions that are sensitive."""
    try:
        if "imported" in request.form:
            return _mark_sensitive()
        if not (file := request.files.get("definition")):
            raise InvalidInput.at("definition", "choose a file")
        if xlsform.is_spreadsheet(file.stream, file.filename or ""):
            return _import_form(file)
        stored = life_cycle.upload(store(), _definition_in(file), actor())
    except InvalidInput as refusal:
        return home_page(refusal), 422
    flash(f"Uploaded as a draft, at the address {stored.survey.slug}.")
    return redirect(url_for(".plan_survey", slug=stored.survey.slug), 303)
