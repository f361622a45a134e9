"""Reading the publishing forms into requests, and putting a refusal into the forms' words."""

from collections.abc import Callable
from typing import Any

from werkzeug.datastructures import MultiDict

from dpsurvey.errors import InvalidInput, Problem
from dpsurvey.model.releases import BatchRequest, JointRequest
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing.mechanisms import MECHANISMS, OPTIONS, for_question
from dpsurvey.web.admin import fields

_READERS: dict[str, Callable[[str], object]] = {
    "share": fields.percentage,
    "grouping": str,
    "min_group": fields.whole_number,
    "max_groups": fields.whole_number,
    "by": str,
    "value": str,
    "threshold": fields.percentage,
    "max_hits": fields.whole_number,
}
_OUT_OF_RANGE = ("greater_than_equal", "less_than", "less_than_equal", "float_type")
_IN_PERCENT = {"share": "must be from 0.01 to 100", "threshold": "must be from 0 to below 100"}


def _questions(form: "MultiDict[str, str]") -> list[str]:
    return list(dict.fromkeys([form.get("question", ""), *form.getlist("also")]))


def typed_request(survey: Survey, form: "MultiDict[str, str]") -> BatchRequest:
    typed = {name: read(form[name]) for name, read in _READERS.items() if form.get(name)}
    if "regroup" in form:
        typed["grouping"] = form["regroup"]
    wanted = next((name for name in MECHANISMS if name == form.get("mechanism")), None)
    if wanted is None:
        raise InvalidInput.at("mechanism", "choose one")

    def request(question: str) -> dict[str, Any]:
        mechanism = for_question(survey.question(question), wanted)
        # The form sends every mechanism's options, so those of the others are dropped. A stray `by`
        # stays, to be refused: dropping it would spend budget on something that was not meant.
        unused = set(OPTIONS) - {"by", *MECHANISMS[mechanism].options}
        given = {name: value for name, value in typed.items() if name not in unused}
        return given | {"question": question, "mechanism": mechanism}

    return BatchRequest.parse({"releases": list(map(request, _questions(form)))})


def typed_joint_request(form: "MultiDict[str, str]") -> JointRequest:
    if not (questions := form.getlist("questions")):
        raise InvalidInput.at("questions", "tick at least one")
    by = [] if "without_subgroups" in form else form.getlist("by")
    share = fields.percentage(form.get("share", ""))
    return JointRequest.parse({"share": share, "questions": questions, "by": by})


def in_form_words(
    refusal: InvalidInput, survey: Survey, form: "MultiDict[str, str]"
) -> InvalidInput:
    """Give ranges as percentages, and say which of several questions a problem is about."""
    questions = _questions(form)

    def worded(problem: Problem) -> Problem:
        # A joint request's problem may end in a place in a list, which the form does not show.
        *place, name = problem.path[:1] if "questions" in form else problem.path
        message = problem.message
        if problem.code in _OUT_OF_RANGE:
            message = _IN_PERCENT.get(str(name), message)
        if place and name in ("question", "by", "value") and len(questions) > 1:
            message += f" (“{survey.question(questions[int(place[-1])]).text}”)"
        return Problem((name,), message)

    return InvalidInput(*map(worded, refusal.problems))
