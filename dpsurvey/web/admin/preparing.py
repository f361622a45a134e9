"""Between building and opening: the plan, the preview, the ethics pack and the last check."""

from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from dpsurvey.errors import InvalidInput
from dpsurvey.model.plan import Plan
from dpsurvey.model.responses import Answers
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.planning import advice, forecasts
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin import fields
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at
from dpsurvey.web.respondent.pages import Pages

_COUNTS = ("people", "rounds")
_PERCENTAGES = ("expected_share", "subgroup", "margin", "detect", "baseline", "power", "alpha")


def _typed_plan() -> Plan:
    form = request.form
    given: dict[str, Any] = {name: fields.whole_number(form.get(name, "")) for name in _COUNTS}
    given |= {name: fields.percentage(form.get(name, "")) for name in _PERCENTAGES}
    return Plan.parse(given | {"publish": form.getlist("publish")})


def _plan_page(stored: StoredSurvey, refusal: InvalidInput | None = None) -> str:
    intended = stored.survey.plan or Plan(people=1)
    typed = {name: f"{100 * getattr(intended, name):g}" for name in _PERCENTAGES}
    typed |= {"people": str(intended.people if stored.survey.plan else "")}
    typed |= {"rounds": str(intended.rounds)}
    publish = [question.id for question in forecasts.to_publish(stored.survey, intended)]
    if refusal:
        typed, publish = request.form.to_dict(), request.form.getlist("publish")
    forecast = advice.review(stored.survey).forecast
    values = {"typed": typed, "publish": publish, "refusal": refusal, "forecast": forecast}
    return survey_page("plan", stored, ratio=forecasts.MARGIN_RATIO, **values)


def plan_survey(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if request.method == "GET":
        return _plan_page(stored)
    try:
        forecasts.save_plan(store(), slug, _typed_plan(), actor())
    except InvalidInput as refusal:
        return _plan_page(stored, refusal), 422
    return redirect(url_for(".plan_survey", slug=slug, _anchor="margins"), 303)


def adopt_budget(slug: str) -> ResponseReturnValue:
    forecasts.adopt_proposal(store(), slug, actor())
    flash("The survey now has the proposed budget.")
    return redirect(url_for(".plan_survey", slug=slug), 303)


def _preview_pages(slug: str) -> Pages:
    return Pages(
        survey_at(slug),
        action=url_for(".preview_survey", slug=slug),
        declined=url_for(".preview_survey", slug=slug, page="declined"),
        preview_end=url_for(".preview_survey", slug=slug, page="thanks"),
    )


def preview_survey(slug: str) -> ResponseReturnValue:
    pages = _preview_pages(slug)

    def check_and_discard(submission: dict[str, Any]) -> ResponseReturnValue:
        Answers(pages.stored.survey, submission["answers"])
        return redirect(str(pages.preview_end), 303)

    if request.method == "POST":
        return pages.step(check_and_discard)
    if (page := request.args.get("page")) in ("thanks", "declined"):
        return pages.render(page, completed=True)
    return pages.start()


def ethics_pack(slug: str) -> str:
    stored = survey_at(slug)
    review = advice.review(stored.survey)
    shown = Markup(_preview_pages(slug).render("printed"))
    return survey_page("ethics", stored, review=review, shown=shown)


def open_survey(slug: str) -> ResponseReturnValue:
    if request.method == "POST":
        life_cycle.open_survey(store(), slug, actor())
        flash("The survey is open.")
    stored = survey_at(slug)
    if stored.state != "draft":
        return redirect(url_for(".share_survey", slug=slug), 303)
    return survey_page("open", stored, review=advice.review(stored.survey))
