"""Reading answers from the HTML form."""

import re
import unicodedata
from typing import Any

from werkzeug.datastructures import MultiDict

from dpsurvey.model.questions import MultiChoice, Number, Question
from dpsurvey.model.responses import asked_questions
from dpsurvey.model.survey import Survey

# Either decimal sign, but never three digits after it: "1,000" means different things to
# different people. static/device.js reads numbers the same way.
_NUMBER = re.compile(r"-?[0-9]{1,12}([.,][0-9]{1,2})?")
_UNREADABLE = object()


def _answer(question: Question, form: MultiDict[str, str]) -> Any:
    name = f"q.{question.id}"
    if isinstance(question, MultiChoice):
        ticked, instead = form.getlist(name), form.getlist(f"instead.{question.id}")
        if len(instead) + bool(ticked) > 1:
            return _UNREADABLE
        return ticked or ([] if instead == ["none"] else None)
    typed = form.get(name, "")
    if isinstance(question, Number) and (typed := unicodedata.normalize("NFKC", typed).strip()):
        return float(typed.replace(",", ".")) if _NUMBER.fullmatch(typed) else _UNREADABLE
    return typed or None


def read_answers(survey: Survey, form: MultiDict[str, str]) -> dict[str, Any]:
    """Without JavaScript every question is on show, so those that do not apply are dropped."""
    given = {question.id: _answer(question, form) for question in survey.questions}
    asked = asked_questions(survey, given)
    return {name: answer for name, answer in given.items() if name in asked}
