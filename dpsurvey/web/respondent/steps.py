"""Answering what the form's two pages post: first the level, and then the answers."""

from collections.abc import Callable
from typing import Any

from flask import Response, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import TooManyRequests

from dpsurvey.errors import InvalidInput, Unavailable
from dpsurvey.model.levels import Level
from dpsurvey.model.responses import applicable_answers
from dpsurvey.web.http.problems import RETRY_AFTER_SECONDS
from dpsurvey.web.respondent import sizes
from dpsurvey.web.respondent.pages import Faults, Pages

_BYTES_FOR_A_LEVEL = 4096  # for its label, and the warnings that only some levels get


def take_step(
    pages: Pages, send: Callable[[dict[str, Any]], ResponseReturnValue]
) -> ResponseReturnValue:
    """Answer a POST from either page. `send` is called with the finished submission."""
    survey, form = pages.stored.survey, request.form
    # Another survey's page made other promises, and its codes stand for other answers.
    if form.get("edition", pages.edition) != pages.edition:
        return pages.start(replaced=True), 409
    if "again" in form or "practice" in form:
        return pages.start()
    try:
        level = survey.levels[survey.level_number(form.get("level"))]
    except InvalidInput:
        return pages.start(level_missing=True), 422
    if "send" not in form or survey.randomize_on == "device":
        return pages.questions(level)
    submission = {
        "submission_id": form.get("submission_id"),
        "level": level.id,
        "invitation": pages.invitation or None,
        "answers": _read_answers(pages),
    }
    try:
        return send(submission)
    except InvalidInput as refusal:
        if not all(problem.path[0] == "answers" for problem in refusal.problems):
            raise
        return _filled_in_again(pages, level, {p.path[-1]: p.code for p in refusal.problems}), 422
    except Unavailable:
        return _filled_in_again(pages, level, {}), 503, {"Retry-After": str(RETRY_AFTER_SECONDS)}
    except TooManyRequests as refusal:
        return _filled_in_again(pages, level, {}), 429, {"Retry-After": str(refusal.retry_after)}


def _read_answers(pages: Pages) -> dict[str, Any]:
    """Read the answers that apply. Without JavaScript, those that do not were on show too."""
    survey = pages.stored.survey
    given = {own.id: pages.fields[own.id].answer(request.form) for own in survey.asked_questions}
    given |= pages.version.arms
    return {name: given[name] for name in applicable_answers(survey, given) if name in given}


def _filled_in_again(pages: Pages, level: Level, faults: Faults) -> Response:
    """Show the form as it was filled in, at a length that is the same for everybody."""
    # Ticks and numbers are shorter than what the form has for each question when all are wrong.
    survey = pages.stored.survey
    every_fault: Faults = {question.id: "invalid" for question in survey.asked_questions}
    longest = pages.questions(survey.levels[0], faults=every_fault)
    page = pages.questions(level, request.form, faults=faults, unavailable=not faults)
    return sizes.of_one_length(page, 2 * len(longest.encode()) + _BYTES_FOR_A_LEVEL)
