"""Reading an analysis's query string, which is the same for the pages and the API."""

from collections.abc import Collection
from difflib import get_close_matches

from flask import request

from dpsurvey.errors import InvalidInput
from dpsurvey.model.caveats import Caveat
from dpsurvey.model.selection import Part, Selection, Weighted
from dpsurvey.model.survey import Survey

_SWITCH = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False, "": False}
_SWITCHES = ("weighted", "merged", "different_people")
_MOST_WARNINGS = 10
_HOW = {
    "weighted": "For weighted figures, set the survey's weights and send weighted=true.",
    "where": "To filter, send where=QUESTION=OPTION.",
    "by": "To split, send by=QUESTION, and for a second question then_by=QUESTION.",
    "wave": "Each wave has a slug of its own, and the route trend has them all.",
}
_MEANT = {name: name for name in _HOW} | {
    **dict.fromkeys(("weights", "rake", "raked", "wt", "trim"), "weighted"),
    **dict.fromkeys(("filter", "subset", "only", "exclude", "select", "if"), "where"),
    **dict.fromkeys(("then_by", "group", "group_by", "split", "subgroup", "arm"), "by"),
    **dict.fromkeys(("trend", "pool"), "wave"),
}


def required(name: str) -> str:
    if not (value := request.args.get(name)):
        raise InvalidInput.at(name, "is required")
    return value


def is_on(name: str) -> bool:
    return _SWITCH.get(request.args.get(name, "").lower(), False)


def where(survey: Survey) -> Part:
    return Part.where(survey, filter(None, request.args.getlist("where")))


def selection(survey: Survey) -> Selection:
    """Read the filter, the split and the weighting. Pages and their files weight where they can."""
    weighted: Weighted = "yes" if is_on("weighted") else "no"
    if request.blueprint == "admin" and "weighted" not in request.args:
        weighted = "if_possible"
    by, then_by = (request.args.get(name) or None for name in ("by", "then_by"))
    if request.blueprint == "admin" and then_by == (by or then_by):
        by, then_by = by or then_by, None  # A form's two lists name only one question.
    return Selection(where(survey), by, then_by, is_on("merged"), weighted)


def predictors() -> list[str]:
    names = (
        name.strip() for text in request.args.getlist("predictors") for name in text.split(",")
    )
    return list(filter(None, names))


def references() -> dict[str, str]:
    pairs = [text.partition("=") for text in request.args.getlist("reference") if text]
    if not all(option for _, _, option in pairs):
        raise InvalidInput.at("reference", "must be QUESTION=OPTION")
    return {name: option for name, _, option in pairs}


def _why_ignored(name: str, known: Collection[str], survey: Survey) -> str | None:
    values = request.args.getlist(name)
    if name in known:
        if name in _SWITCHES and values[0].lower() not in _SWITCH:
            return f"was ignored, as it must be true or false. {_HOW.get(name, '')}"
        if name in ("by", "then_by") and len(set(values)) > 1:
            return f"was given more than once, and only the first was used. {_HOW['by']}"
        return None
    close = get_close_matches(name.lower()[:64], _MEANT, 1, 0.7)
    meant = "where" if name in survey.by_id or "=" in values[0] else None
    meant = _MEANT[close[0]] if close else meant
    if meant and meant != "wave" and meant not in known:
        return "was ignored: this route does not take it, or anything like it."
    return f"is not known here, and was ignored. {_HOW.get(meant or '', '')}"


def ignored(known: Collection[str], survey: Survey) -> list[Caveat]:
    """Warn of each parameter that has no effect. To refuse one could break a program that works."""
    found = ((name, _why_ignored(name, known, survey)) for name in request.args)
    return [
        Caveat(kind="ignored_parameter", message=f"The parameter '{name[:64]}' {why}".strip())
        for name, why in found
        if why
    ][:_MOST_WARNINGS]
