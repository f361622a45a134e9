"""The Trend tab, and running a survey again."""

from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.model.selection import Selection
from dpsurvey.service.results import trend
from dpsurvey.service.surveys import waves
from dpsurvey.web import downloads
from dpsurvey.web.admin import result_parts
from dpsurvey.web.admin.results_frame import instead_of_results, results_page
from dpsurvey.web.context import actor, store, survey_at


def show_trend(slug: str) -> ResponseReturnValue:
    stored, name = survey_at(slug), request.args.get("question")

    def results(selection: Selection) -> dict[str, Any]:
        if not name:
            questions = stored.measured_questions or stored.survey.stored_questions
            return {"trends": trend.trends_of(store(), stored, questions, selection.unsplit)}
        found, query = downloads.trend_of(stored), downloads.ANALYSES["trend"].sent()
        shown = {"found": found, "question": stored.survey.question(name), "query": query}
        return shown | result_parts.of_trend(stored.survey, found)

    return instead_of_results(stored) or results_page("trend", stored, results)


def run_again(slug: str) -> ResponseReturnValue:
    """Make the next wave, unless one is waiting as a draft."""
    stored = survey_at(slug)
    latest = waves.all_of(store(), stored)[-1]
    if latest.state == "draft":
        flash(f"Wave {latest.wave} is still a draft, so no other was made. This is it.")
        return redirect(url_for(".edit_survey", slug=latest.survey.slug), 303)
    wave = waves.add(store(), slug, waves.suggested_slug(store(), stored), actor())
    flash(
        f"This is wave {wave.wave}, with the questions of wave {stored.wave}. A question that you "
        "change cannot be compared with earlier waves."
    )
    if wave.study.weights:
        flash("It has the same population counts. Bring them up to date under Weights.")
    return redirect(url_for(".edit_survey", slug=wave.survey.slug), 303)
