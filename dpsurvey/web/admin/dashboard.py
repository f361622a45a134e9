"""The dashboard: an overview of the estimates, and a page for each question."""

from functools import partial
from typing import Any

from flask import flash, redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import InvalidInput, NotFound
from dpsurvey.model.merges import Merge
from dpsurvey.model.questions import Question
from dpsurvey.model.selection import Selection
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import estimate, notices
from dpsurvey.service.results.cohort import Cohort
from dpsurvey.service.results.overview import overview
from dpsurvey.service.surveys import merges
from dpsurvey.web import queries
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.admin.results_frame import instead_of_results, results_page
from dpsurvey.web.context import actor, store, survey_at


def dashboard(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    return instead_of_results(stored) or results_page(
        "dashboard", stored, lambda own: {"overview": overview(store(), stored, own.unsplit)}
    )


def _question_results(
    stored: StoredSurvey, question: Question, selection: Selection
) -> dict[str, Any]:
    cohort = Cohort(store(), stored, selection.unsplit, [question])
    snapshot = estimate.by_level(cohort, question)
    return {
        "question": question,
        "found": estimate.of_question(cohort, question),
        "warnings": notices.of_cohort(cohort, [question]),
        "levels_chosen": sum(map(bool, snapshot.sizes)) if snapshot else 0,
        "splitting": [own for own in stored.survey.splitting_questions if own != question],
        "disagreement": estimate.DISAGREEMENT_P,
    }


def question_estimates(slug: str, question_id: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    if question_id not in stored.survey.item_numbers:
        raise NotFound("this survey has no results for such a question")
    question = stored.survey.question(question_id)
    return instead_of_results(stored) or results_page(
        "question", stored, partial(_question_results, stored, question), question=question
    )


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
        if not (asked and asked.stored and asked.categorical) or instead_of_results(stored):
            raise
        results = _question_results(stored, asked, queries.selection(stored.survey))
        return survey_page("question", stored, refused=typed | {"refusal": refusal}, **results), 422
    flash(
        "Your choice of answers is saved."
        if is_headline or change is merges.remove
        else "They are merged."
    )
    comparisons = (url_for(own, slug=slug) + "?" for own in (".compare", ".show_trend"))
    if (back := request.args.get("merging", "")).startswith(
        tuple(comparisons)
    ) and back.isprintable():
        return redirect(f"{back}&merged=true#result", 303)
    return redirect(url_for(".question_estimates", slug=slug, question_id=question), 303)
