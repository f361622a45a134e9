"""The dashboard: an overview of the estimates, and a page for each question."""

from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import InvalidInput, NotFound
from dpsurvey.model.merges import Merge
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import estimate
from dpsurvey.service.results.overview import overview
from dpsurvey.service.surveys import life_cycle, merges
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at


def _instead(stored: StoredSurvey) -> ResponseReturnValue | None:
    """Return what stands in for the estimates of a survey that cannot show any yet."""
    if stored.state == "draft":
        return redirect(url_for(".edit_survey", slug=stored.survey.slug))
    if stored.under_seal:
        return survey_page("sealed", stored, responses=life_cycle.count_responses(store(), stored))
    return None


def dashboard(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    return _instead(stored) or survey_page("dashboard", stored, overview=overview(store(), stored))


def _question_page(stored: StoredSurvey, name: str, refused: dict[str, Any] | None = None) -> str:
    survey, snapshot = stored.survey, estimate.current_snapshot(store(), stored)
    question = survey.question(name)
    return survey_page(
        "question",
        stored,
        question=question,
        found=estimate.of_question(snapshot, question),
        levels_chosen=sum(map(bool, snapshot.sizes)),
        splitting=[q for q in survey.splitting_questions if q != question],
        disagreement=estimate.DISAGREEMENT_P,
        refused=refused,
    )


def question_estimates(slug: str, question_id: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if question_id not in stored.survey.item_numbers:
        raise NotFound("this survey has no results for such a question")
    return _instead(stored) or _question_page(stored, question_id)


def merge_options(slug: str) -> ResponseReturnValue:
    stored, form = survey_at(slug), request.form
    question, label = form.get("question", ""), form.get("label", "").strip()
    typed = {"question": question, "answers": form.getlist("answers"), "label": label}
    change = merges.remove if form.get("action") == "remove" else merges.add
    is_headline = form.get("action") == "headline"
    try:
        merge = Merge.parse(typed | {"label": label or None, "headline": is_headline})
        stored.survey.question(question)  # This refuses an unknown question.
        change(store(), slug, merge, actor())
    except InvalidInput as refusal:
        asked = stored.survey.by_id.get(question)
        has_form = asked and asked.stored and asked.categorical
        if not has_form or stored.state == "draft" or stored.under_seal:
            raise
        return _question_page(stored, question, typed | {"refusal": refusal}), 422
    flash("Your choice of answers is saved.")
    return redirect(url_for(".question_estimates", slug=slug, question_id=question), 303)
