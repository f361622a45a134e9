"""Building a survey in the browser."""

import re
from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Problem, Unavailable
from dpsurvey.model.promise import times_in_100
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.randomized_response import keep_rate
from dpsurvey.service.surveys import definitions, life_cycle
from dpsurvey.web.admin import draft_actions, fields
from dpsurvey.web.admin.draft_form import DraftForm, LevelRow, slug_from
from dpsurvey.web.admin.frame import DRAFT, blueprint, owners_only, survey_page, tab
from dpsurvey.web.context import store
from dpsurvey.web.http.problems import status_of

_NAMES = {"slug": "address", "show_if": "skip logic", "min": "lowest", "max": "highest"}


def _located(problem: Problem) -> tuple[str, str]:
    """The form's field for a problem with the definition, and the problem in the form's words."""
    if match := re.match(r"(question|level)s\[(\d+)\]\.(\w+)", problem.field):
        kind, position, name = match.groups()
        where = f"{kind.capitalize()} {int(position) + 1}, {_NAMES.get(name, name)}"
        message = problem.message
        if problem.field.endswith("show_if.answers"):
            message = "tick the answers that lead to this question"
        return f"{kind}s.{position}.{name}", f"{where}: {message}"
    name = problem.field.replace(".", "_")
    return name, f"{_NAMES.get(name, name).replace('_', ' ').capitalize()}: {problem.message}"


def _keep_rate(row: LevelRow) -> float | None:
    epsilon = fields.number(row.epsilon)
    valid = isinstance(epsilon, float) and 0 < epsilon <= 10
    return times_in_100(keep_rate(float(epsilon), 2)) if valid else None


def _page(stored: StoredSurvey | None, form: DraftForm, **values: Any) -> str:
    values = {"faults": {}, "done": None} | values
    values |= {"form": form, "keep_rate": _keep_rate, "clock": fields.server_clock()}
    if stored:
        return survey_page("builder", stored, **values)
    return render_template("admin/builder.html", stored=None, **values)


def _save(stored: StoredSurvey | None, form: DraftForm) -> StoredSurvey:
    slug = form.slug or life_cycle.free_slug(store(), slug_from(form.title))
    survey = Survey.parse(form.definition() | {"slug": slug})
    if stored is None:
        return life_cycle.create(store(), survey)
    return life_cycle.edit(store(), stored.survey.slug, survey.with_plan_of)


def _submitted(stored: StoredSurvey | None) -> ResponseReturnValue:
    form, action = DraftForm.read(request.form), request.form.get("action", "save")
    if action != "save":
        done = draft_actions.apply(form, action)
        return _page(stored, form, done=done)
    try:
        saved = _save(stored, form)
    except InvalidInput as refusal:
        return _page(stored, form, faults=dict(map(_located, refusal.problems))), 422
    except (Conflict, Unavailable) as refusal:
        name, _, message = str(refusal).rpartition(": ")
        faults = dict([_located(Problem(name or "saving", message))])
        return _page(stored, form, faults=faults), status_of(refusal)
    flash("The draft is saved.")
    return redirect(url_for(".plan_survey", slug=saved.survey.slug), 303)


@blueprint.route("/new", methods=["GET", "POST"])
@owners_only
def new_survey() -> ResponseReturnValue:
    if request.method == "POST":
        return _submitted(None)
    starter = definitions.starters().get(request.args.get("starter", ""))
    form = DraftForm.of(starter) if starter else DraftForm()
    form.slug = ""
    return _page(None, form)


@blueprint.route("/s/<slug>/edit", methods=["GET", "POST"])
@tab(10, "Questions", DRAFT)
@owners_only
def edit_survey(slug: str) -> ResponseReturnValue:
    stored = life_cycle.get(store(), slug)
    if request.method == "POST":
        return _submitted(stored)
    if stored.state != "draft":
        flash("This survey is frozen. To change it, make a copy.")
        return redirect(url_for(".manage_survey", slug=slug))
    return _page(stored, DraftForm.of(stored.survey))
