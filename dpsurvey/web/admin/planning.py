"""Planning: what a new survey must tell, and a draft's Plan tab."""

from collections.abc import Callable, Mapping
from typing import Any

from flask import flash, redirect, render_template, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, Refusal
from dpsurvey.model.plan import Plan
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.planning import advice, comparing, drafts, joint_forecasts, margins, wording
from dpsurvey.service.surveys import definitions
from dpsurvey.web.admin import fields
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.http.problems import status_of

_NEEDS = ("people", "rarest", "smallest_group", "protect_from")
_PERCENTAGES = ("expected_share", "subgroup", "margin", "detect", "baseline", "power", "alpha")
_SAVED = "Your answers are saved."


def _typed_needs(form: Mapping[str, str]) -> dict[str, Any]:
    people, rarest, group, party = (form.get(name, "").strip() for name in _NEEDS)
    if isinstance(share := fields.percentage(rarest), float) and not 0.001 <= share <= 0.5:
        raise InvalidInput.at("rarest", "must be from 0.1 to 50")
    return {
        "people": fields.whole_number(people),
        "rarest": share if rarest else None,
        "smallest_group": fields.whole_number(group) if group else None,
        "protect_from": party or None,
    }


def beginning() -> Survey:
    """Return what a new survey begins as. Until it is saved, the address holds its plan."""
    query, plan = request.args, None
    if "people" in query:
        plan = Plan.parse(_typed_needs(query) | {"design": query.get("design")})
    return drafts.beginning(query.get("starter", ""), plan)


def design_of(stored: StoredSurvey | None) -> str | None:
    """Name the design of a draft or, while it is not yet saved, of a new survey."""
    if stored is None:
        return request.args.get("design")
    return stored.survey.plan.design if stored.survey.plan else None


def start_survey() -> ResponseReturnValue:
    query = request.args
    typed = {name: query.get(name, "") for name in _NEEDS}
    typed["protect_from"] = typed["protect_from"] or "organiser"
    # A design is used only if it was shown for the answers that the form holds now.
    compared = "/".join(typed.values())
    if "use" in query and query.get("compared") == compared:
        chosen: dict[str, Any] = {"starter": query.get("starter"), "design": query["use"] or None}
        chosen |= typed
        return redirect(url_for(".new_survey", **chosen))
    designs, refusal = None, None
    try:
        designs = comparing.compare(beginning())
    except InvalidInput as error:
        refusal = error
    page = render_template(
        "admin/start.html",
        starter=definitions.starters().get(request.args.get("starter", "")),
        typed=typed,
        compared=compared,
        designs=designs,
        refusal=refusal,
    )
    return page, 422 if refusal else 200


def _typed_plan() -> Plan:
    form = request.form
    given = _typed_needs(form) | {"rounds": fields.whole_number(form.get("rounds", ""))}
    given |= {name: fields.percentage(form.get(name, "")) for name in _PERCENTAGES}
    return Plan.parse(given | {"publish": form.getlist("publish")})


def _as_typed(survey: Survey) -> tuple[dict[str, str], list[str]]:
    """Return the saved plan as the form shows it: its fields, and the questions to publish."""
    plan = survey.plan or Plan(people=1)
    typed = {name: f"{100 * getattr(plan, name):g}" for name in _PERCENTAGES}
    typed |= {name: str(getattr(survey.plan, name, None) or "") for name in _NEEDS}
    typed |= {"rarest": f"{100 * plan.rarest:g}" if plan.rarest else "", "rounds": str(plan.rounds)}
    typed |= {"protect_from": plan.protect_from or "organiser"}
    return typed, [question.id for question in margins.to_publish(survey, plan)]


def _plan_page(stored: StoredSurvey, refusal: Refusal | None = None) -> str:
    survey = stored.survey
    typed, publish = _as_typed(survey)
    if refusal and "people" in request.form:
        typed, publish = request.form.to_dict(), request.form.getlist("publish")
    return survey_page(
        "plan",
        stored,
        typed=typed,
        publish=publish,
        refusal=refusal,
        review=None if refusal else advice.review(survey, with_designs=True),
        ratio=margins.MARGIN_RATIO,
        sound_budget=joint_forecasts.SOUND_BUDGET,
        shown=drafts.fingerprint(survey),
        shift=wording.shift,
    )


def plan_survey(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if request.method == "GET":
        return _plan_page(stored)
    try:
        drafts.save_plan(store(), slug, _typed_plan(), actor())
    except InvalidInput as refusal:
        return _plan_page(stored, refusal), 422
    unfitted = " The levels and the budget have not changed. To fit them, choose a design again."
    flash(_SAVED + (unfitted if design_of(stored) else ""))
    return redirect(url_for(".plan_survey", slug=slug, _anchor="margins"), 303)


def _after_saving(slug: str, act: Callable[[bool], list[str]]) -> ResponseReturnValue:
    """Save any answers that were changed on the tab, and then act. `act` is told if there were."""
    stored, form = survey_at(slug), request.form
    typed, publish = _as_typed(stored.survey)
    is_changed = "people" in form and (
        form.getlist("publish") != publish or any(form.get(n) != own for n, own in typed.items())
    )
    try:
        if form.get("shown") not in (None, drafts.fingerprint(stored.survey)):
            raise Conflict(drafts.CHANGED)
        if is_changed:
            drafts.save_plan(store(), slug, _typed_plan(), actor())
            flash(_SAVED)
        flash(" ".join(act(is_changed)))
    except (InvalidInput, Conflict) as refusal:
        return _plan_page(survey_at(slug), refusal), status_of(refusal)
    return redirect(url_for(".plan_survey", slug=slug), 303)


def adopt_budget(slug: str) -> ResponseReturnValue:
    def adopt(_: bool) -> list[str]:
        return [
            f"The survey now has a budget of {drafts.adopt_proposal(store(), slug, actor()):g}."
        ]

    return _after_saving(slug, adopt)


def apply_design(slug: str) -> ResponseReturnValue:
    def apply(is_changed: bool) -> list[str]:
        if is_changed:
            return ["You changed your answers, so the designs have changed too. Choose again."]
        name, shown = (request.form.get(field, "") for field in ("design", "shown"))
        drafts.apply_shown_design(store(), slug, name, shown, actor())
        return ["The design is applied. Try the form to see what respondents see."]

    return _after_saving(slug, apply)


def combine_questions(slug: str) -> ResponseReturnValue:
    def combine(_: bool) -> list[str]:
        separate, *sources = request.form.get("separate", "").split(" ")
        notes = drafts.combine(store(), slug, sources, separate == "stored", actor())
        added = "The combined question is added. You can reword or delete it under Questions."
        return [added, *notes]

    return _after_saving(slug, combine)
