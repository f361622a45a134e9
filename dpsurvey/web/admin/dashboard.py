"""The dashboard, which shows a survey's estimates and lets an owner merge options."""

from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import InvalidInput
from dpsurvey.model.merges import Merge
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import estimate, seal
from dpsurvey.service.surveys import life_cycle, merges
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import actor, store, survey_at


def _page(stored: StoredSurvey, refused: dict[str, Any] | None = None) -> str:
    if stored.under_seal:
        return survey_page("sealed", stored, responses=life_cycle.count_responses(store(), stored))
    found = estimate.estimates(store(), stored)
    return survey_page(
        "dashboard",
        stored,
        estimates=found,
        splitting=list(filter(seal.can_split_by, stored.survey.stored_questions)),
        disagreement=estimate.DISAGREEMENT_P,
        refused=refused,
    )


def dashboard(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if stored.state == "draft":
        return redirect(url_for(".edit_survey", slug=slug))
    return _page(stored)


def merge_options(slug: str) -> ResponseReturnValue:
    stored, form = survey_at(slug), request.form
    question, label = form.get("question", ""), form.get("label", "").strip()
    typed = {"question": question, "answers": form.getlist("answers"), "label": label}
    change = merges.remove if form.get("action") == "remove" else merges.add
    try:
        change(store(), slug, Merge.parse(typed | {"label": label or None}), actor())
    except InvalidInput as refusal:
        asked = stored.survey.by_id.get(question)
        has_form = asked and asked.mergeable and stored.state != "draft" and not stored.under_seal
        if not has_form:
            raise
        return _page(stored, typed | {"refusal": refusal}), 422
    return redirect(url_for(".dashboard", slug=slug, _anchor=f"question-{question[:64]}"), 303)
