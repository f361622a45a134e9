"""Breakdowns, associations and regressions of a survey's answers."""

from typing import Any

from flask import redirect, request, url_for
from flask.typing import ResponseReturnValue

from dpsurvey.errors import Conflict, InvalidInput, NotFound
from dpsurvey.model import links
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.results import regress
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import downloads
from dpsurvey.web.admin.frame import survey_page
from dpsurvey.web.context import store, survey_at
from dpsurvey.web.http.problems import status_of

# Each analysis, with the field whose presence says that its form was sent.
_ASKED_BY = {"breakdown": "question", "association": "first", "regression": "answer"}


def _regression(stored: StoredSurvey) -> dict[str, Any]:
    """Fit the regression. The form sends the answer to explain as QUESTION=OPTION."""
    question, _, value = request.args["answer"].partition("=")
    predictors = downloads.predictors()
    references = {n: option for n, option in downloads.references().items() if n in predictors}
    found = regress.regression(store(), stored, question, predictors, value or None, references)
    pairs = [f"{name}={option}" for name, option in references.items()]
    query = {"question": question, "value": value, "predictors": predictors, "reference": pairs}
    return {"found": found, "query": query}


def _analyse(stored: StoredSurvey, show: str) -> dict[str, Any]:
    if show == "regression":
        return _regression(stored)
    names = ("question", "by", "first", "second")
    query = {name: request.args.get(name) for name in names}
    results = {"found": downloads.ANALYSES[show](stored), "query": query}
    if show != "association":
        return results
    pair = (stored.survey.question(request.args[name]) for name in ("first", "second"))
    return results | {"shared_source": links.share_an_answer(stored.survey.questions, *pair)}


def compare(slug: str) -> ResponseReturnValue:
    stored, show = survey_at(slug), request.args.get("show", "breakdown")
    if show not in _ASKED_BY:
        raise NotFound("there is no such analysis")
    if stored.state == "draft":
        return redirect(url_for(".edit_survey", slug=slug))
    responses = life_cycle.count_responses(store(), stored)
    if stored.under_seal:
        return survey_page("sealed", stored, responses=responses)
    results, status = {}, 200
    if responses and _ASKED_BY[show] in request.args:
        try:
            results = _analyse(stored, show)
        except (InvalidInput, Conflict) as refusal:
            results, status = {"refusal": refusal}, status_of(refusal)
    questions = stored.survey.stored_questions
    page = survey_page(
        "compare",
        stored,
        show=show,
        responses=responses,
        splitting=stored.survey.splitting_questions,
        targets=[(question, row) for question in questions for row in regress.targets(question)],
        **results,
    )
    return page, status
