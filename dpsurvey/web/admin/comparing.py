"""Breakdowns, versions, associations and regressions of a survey's answers."""

from typing import Any

from flask import request
from flask.typing import ResponseReturnValue

from dpsurvey.errors import NotFound
from dpsurvey.model import links
from dpsurvey.model.comparisons import Breakdown
from dpsurvey.model.selection import Selection
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import regress, versions
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import downloads, queries
from dpsurvey.web.admin import result_parts
from dpsurvey.web.admin.results_frame import instead_of_results, results_page
from dpsurvey.web.context import store, survey_at

# Each analysis, with the field whose presence says that its form was sent.
_ASKED_BY = {
    "breakdown": "question",
    "versions": "pair",
    "association": "first",
    "regression": "answer",
}


def _regression(stored: StoredSurvey) -> dict[str, Any]:
    """Fit the regression. The form sends the answer to explain as QUESTION=OPTION."""
    question, _, value = request.args["answer"].partition("=")
    predictors = queries.predictors()
    references = {n: option for n, option in queries.references().items() if n in predictors}
    found = regress.regression(store(), stored, question, predictors, value or None, references)
    pairs = [f"{name}={option}" for name, option in references.items()]
    query = {"question": question, "value": value, "predictors": predictors, "reference": pairs}
    return {"found": found, "query": query}


def _versions(stored: StoredSurvey, selection: Selection) -> dict[str, Any]:
    """Compare two versions. The form sends their ids as FIRST=SECOND."""
    first, _, second = request.args["pair"].partition("=")
    found = versions.versions(store(), stored, first, second, selection.where)
    query = {"first": first, "second": second, "where": request.args.getlist("where")}
    return {"found": found, "query": query}


def _analyse(stored: StoredSurvey, show: str, selection: Selection) -> dict[str, Any]:
    if show == "regression":
        return _regression(stored)
    if show == "versions":
        return _versions(stored, selection)
    analysis = downloads.ANALYSES[show]
    results = {"found": (found := analysis.make(stored)), "query": analysis.sent()}
    if isinstance(found, Breakdown):
        return results | result_parts.of_breakdown(stored.survey, found)
    pair = (stored.survey.question(request.args[name]) for name in ("first", "second"))
    return results | {"shared_source": links.share_an_answer(stored.survey.questions, *pair)}


def compare(slug: str) -> ResponseReturnValue:
    stored = survey_at(slug)
    is_experiment = "question" not in request.args and versions.experiments(stored.survey)
    show = request.args.get("show", "versions" if is_experiment else "breakdown")
    if show not in _ASKED_BY:
        raise NotFound("there is no such analysis")
    responses, questions = (
        life_cycle.count_responses(store(), stored),
        stored.survey.stored_questions,
    )
    is_asked = responses and _ASKED_BY[show] in request.args
    return instead_of_results(stored) or results_page(
        "compare",
        stored,
        lambda selection: _analyse(stored, show, selection) if is_asked else {},
        show=show,
        responses=responses,
        splitting=stored.survey.splitting_questions,
        pairs=versions.pairs(stored.survey),
        targets=[(question, row) for question in questions for row in regress.targets(question)],
    )
