"""The last check of a draft, and opening it."""

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.service.planning import advice
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at


def open_survey(slug: str) -> ResponseReturnValue:
    if request.method == "POST":
        life_cycle.open_survey(store(), slug, actor())
        flash("The survey is open.")
    stored = survey_at(slug)
    if stored.state != "draft":
        return redirect(url_for(".share_survey", slug=slug), 303)
    return survey_page("open", stored, review=advice.review(stored.survey))
