"""Building a survey in the browser."""

from dataclasses import replace
from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Problem, Refusal, Unavailable
from dpsurvey.model.promise import times_in_100
from dpsurvey.model.question_types import QUESTION_TYPES, SETTINGS
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.privacy.randomized_response import keep_rate
from dpsurvey.service.planning import following
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import type_templates
from dpsurvey.web.admin import draft_actions, fields, planning
from dpsurvey.web.admin.draft_form import DraftForm, LevelRow, slug_from
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http import page_words
from dpsurvey.web.http.problems import status_of

_STALE = (
    "This draft has been changed since you opened this page, perhaps in who can see its answers. "
    "Open Questions in a new tab to see it. If you save again here, you replace those changes."
)


def _about_sources(form: DraftForm, problem: Problem) -> str:
    """Word a problem with what is combined, naming the source by its number on the page."""
    _, position, _, *within = problem.path
    if not within:
        return "tick at least one" if problem.code == "too_short" else problem.message
    key = list(form.questions[int(position)].sources)[int(within[0])]
    numbers = [str(number) for number, row in enumerate(form.questions, 1) if row.key == key]
    return f"{problem.message} (see question {numbers[0]})" if numbers else problem.message


def _faults(form: DraftForm, refusal: Refusal) -> dict[str, str]:
    """Map the name of each faulty control to its problem, in the form's words."""
    faults = {}
    for problem in refusal.problems:
        path = problem.path[:3]
        if problem.path[2:] == ("show_if", "answers"):
            problem = replace(problem, message="tick the answers that lead to this question")
        control = ("." if len(path) == 3 else "_").join(map(str, path))
        if path[2:] == ("of",):
            problem = replace(problem, message=_about_sources(form, problem))
        if path[2:] == ("stored",):
            control, path = f"questions.{path[1]}.privacy", (*path[:2], "protection")
        is_typed = isinstance(refusal, InvalidInput) or control == "slug"
        faults[control] = page_words.labelled(replace(problem, where=path if is_typed else ()))
    return faults


def _keep_rate(row: LevelRow) -> float | None:
    epsilon = fields.number(row.epsilon)
    valid = isinstance(epsilon, float) and 0 < epsilon <= 10
    return times_in_100(keep_rate(float(epsilon), 2)) if valid else None


def _page(stored: StoredSurvey | None, form: DraftForm, **values: Any) -> str:
    values = {"faults": {}, "done": None} | values
    values |= {"settings": type_templates.settings()}
    values |= {"types": [(name, type_templates.type_words(name)["name"]) for name in SETTINGS]}
    values |= {"asked_types": [name for name, kind in QUESTION_TYPES.items() if not kind.combined]}
    values |= {"form": form, "keep_rate": _keep_rate, "clock": fields.server_clock()}
    values |= {"design": planning.design_of(stored)}
    if stored:
        values.setdefault(
            "version", request.form.get("version") or following.version(stored.survey)
        )
        return survey_page("builder", stored, **values)
    return render_template("admin/builder.html", stored=None, **values)


def _typed(form: DraftForm) -> Survey:
    slug = form.slug or life_cycle.free_slug(store(), slug_from(form.title))
    return Survey.parse(form.definition() | {"slug": slug})


def _save(stored: StoredSurvey | None, typed: Survey) -> StoredSurvey:
    earlier = stored.survey if stored else planning.beginning()
    survey, notes = following.edited(earlier, typed.with_merges_of(earlier))
    if survey.merges != earlier.merges:
        notes.append("Merges whose question or options have gone were removed.")
    if stored is None:
        saved = life_cycle.create(store(), survey, actor())
    else:
        saved = life_cycle.edit(store(), stored.survey.slug, lambda _: survey, actor())
    flash(" ".join(["The draft is saved.", *notes]))
    return saved


def _submitted(stored: StoredSurvey | None) -> ResponseReturnValue:
    form, action = DraftForm.read(request.form), request.form.get("action", "save")
    if action != "save":
        done = draft_actions.apply(form, action)
        if action.partition(":")[0] == "add" and planning.design_of(stored) == "plain":
            form.questions[-1].privacy = "plain"
        return _page(stored, form, done=done)
    try:
        typed, version = _typed(form), following.version(stored.survey) if stored else None
        if (
            stored is None
            or stored.state != "draft"
            or request.form.get("version") in (None, version)
        ):
            saved = _save(stored, typed)
        elif following.is_repeat(stored.survey, typed):
            saved = stored
        else:
            return _page(stored, form, faults={"questions": _STALE}, version=version), 409
    except (InvalidInput, Conflict, Unavailable) as refusal:
        return _page(stored, form, faults=_faults(form, refusal)), status_of(refusal)
    return redirect(url_for(".plan_survey", slug=saved.survey.slug), 303)


def new_survey() -> ResponseReturnValue:
    if request.method == "POST":
        return _submitted(None)
    form = DraftForm.of(survey := planning.beginning())
    if survey.slug != request.args.get("starter"):
        form.title, form.questions = "", DraftForm().questions
        form.questions[0].privacy = "plain" if survey.questions[0].plain else "randomized"
    form.slug = ""
    return _page(None, form)


def edit_survey(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if request.method == "POST":
        return _submitted(stored)
    if stored.state != "draft":
        flash("This survey is frozen. To change it, make a copy.")
        return redirect(url_for(".manage_survey", slug=slug))
    return _page(stored, DraftForm.of(stored.survey))
