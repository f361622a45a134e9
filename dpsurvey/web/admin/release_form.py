"""Reading the publishing forms into requests, and putting a refusal into the forms' words."""

from collections.abc import Callable
from typing import Any

from werkzeug.datastructures import MultiDict

from dpsurvey.errors import Conflict, InvalidInput, Problem, Refusal
from dpsurvey.model.releases import BatchRequest, JointRequest
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing.mechanisms import MECHANISMS, OPTIONS, for_question
from dpsurvey.service.publishing.remainder import Remainder
from dpsurvey.web.admin import fields

Typed = MultiDict[str, str]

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
_CHOICES = ("question", "questions", "also", "mechanism", "regroup", *_READERS)
# The model's messages for these list the API's values or spell out its patterns.
_FROM_A_LIST = ("question", "questions", "by", "grouping")
_NOT_LISTED = ("literal_error", "string_pattern_mismatch", "string_too_long")


def is_single(form: Typed) -> bool:
    return "question" in form


def _questions(form: Typed) -> list[str]:
    return list(dict.fromkeys([form.get("question", ""), *form.getlist("also")]))


def choices(sent: Typed, left: Remainder) -> Typed:
    """Return the choices on either form, as they stand after the button that was pressed."""
    typed = Typed((name, own) for name, own in sent.items(multi=True) if name in _CHOICES and own)
    if "without_subgroups" in sent:
        typed.poplist("by")
    if "all_left" in sent and left.usable:
        typed["share"] = left.percent_for_each(len(_questions(typed)))
    return typed


def typed_request(survey: Survey, form: Typed) -> BatchRequest | JointRequest:
    return _batch_request(survey, form) if is_single(form) else _joint_request(form)


def _batch_request(survey: Survey, form: Typed) -> BatchRequest:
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


def _joint_request(form: Typed) -> JointRequest:
    if not (questions := form.getlist("questions")):
        raise InvalidInput.at("questions", "tick at least one")
    share = fields.percentage(form.get("share", ""))
    return JointRequest.parse({"share": share, "questions": questions, "by": form.getlist("by")})


def is_overspending(refusal: Refusal) -> bool:
    return isinstance(refusal, Conflict) and refusal.problems[0].where == "share"


def _overspending(left: Remainder, questions: int) -> str:
    if not left.usable:
        return "nothing was published or charged, because that would overspend the budget"
    each = f", and each of the {questions} questions uses the part that you give" * (questions > 1)
    return f"that would overspend the budget. Only {left.percent}% is left{each}"


def in_form_words(refusal: Refusal, survey: Survey, form: Typed, left: Remainder) -> Refusal:
    """Give ranges as percentages, and say which of several questions a problem is about."""
    questions = _questions(form)
    if is_overspending(refusal):
        return Conflict(_overspending(left, len(questions)))
    if not isinstance(refusal, InvalidInput):
        return refusal

    def worded(problem: Problem) -> Problem:
        # A joint request's problem may end in a place in a list, which the form does not show.
        *place, name = problem.path[:1] if "questions" in form else problem.path
        message = problem.message
        if name == "epsilon":  # It is too small to draw noise for, and the share decides it.
            name, message = "share", "is too small: the noise would be too large to draw"
        elif problem.code in _OUT_OF_RANGE:
            message = _IN_PERCENT.get(str(name), message)
        elif problem.code in _NOT_LISTED and name in _FROM_A_LIST:
            message = "must be one of those on the form"
        if place and name in ("question", "by", "value") and len(questions) > 1:
            message += f" (“{survey.question(questions[int(place[-1])]).text}”)"
        return Problem((name,), message)

    return InvalidInput(*map(worded, refusal.problems))
