"""Whom a survey protects its respondents from, in sentences for its organiser."""

import math
from typing import get_args

from pydantic import Field

from dpsurvey.model.base import Frozen
from dpsurvey.model.plan import Party, Plan
from dpsurvey.model.promise import WEAK_EPSILON, Promise
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.wording import kept, shift

PARTIES: dict[Party, str] = {
    "public": "the public",
    "organiser": "you or whoever copies the database",
    "server": "whoever runs the server",
}
# Past this, a yes/no answer is swapped less than once in eleven times.
_LIGHT_EPSILON = math.log(10)


class Protection(Frozen):
    party: Party
    holds: bool = Field(description="False if sensitive answers have no protection worth the name.")
    promise: str


def _randomizes(survey: Survey) -> bool:
    """Return whether answers are randomized, and none that is sensitive has been made plain."""
    made_plain = (survey.plan and survey.plan.made_plain) or ()
    exposed = any(question.plain and question.id in made_plain for question in survey.questions)
    return any(item.randomized for item in survey.items) and not exposed


def _swaps_too_few(survey: Survey) -> bool:
    """Return whether even the most private level swaps so few answers that it protects nobody."""
    return min(level.epsilon for level in survey.levels) > WEAK_EPSILON


def _from_public(survey: Survey) -> Protection:
    budget = max(level.budget for level in survey.levels)
    text = f"All releases together shift the odds about a person by {shift(budget)}"
    if survey.delta:
        text += f", but for a chance of {survey.delta:g}"
    holds = budget <= WEAK_EPSILON
    text += "." if holds else ". That promises next to nothing: publish fewer questions."
    return Protection(party="public", holds=holds, promise=text)


def _from_organiser(survey: Survey) -> Protection:
    if not _randomizes(survey):
        text = "Answers are stored as given."
        if survey.sealed:
            text += " The seal shows you only totals, but the database holds each record."
        return Protection(party="organiser", holds=False, promise=text)
    text = f"A yes or no is kept {kept(survey.levels)}"
    if _swaps_too_few(survey):
        text += ", which protects next to nothing."
        return Protection(party="organiser", holds=False, promise=text)
    text += " and otherwise swapped, so it can be denied"
    is_light = min(level.epsilon for level in survey.levels) > _LIGHT_EPSILON
    text += ", but only just." if is_light else "."
    lightest = Promise(survey, max(survey.levels, key=lambda level: level.epsilon))
    if lightest.level.epsilon > WEAK_EPSILON:
        text += " The least private level protects next to nothing."
    elif lightest.total_epsilon > WEAK_EPSILON:
        text += f" All {lightest.randomized_items} together may still give a person away."
    if any(question.plain for question in survey.questions):
        text += " Plain answers are stored as given."
    return Protection(party="organiser", holds=True, promise=text)


def _from_server(survey: Survey) -> Protection:
    holds = _randomizes(survey) and not _swaps_too_few(survey) and survey.randomize_on == "device"
    on_device = "The device does the randomizing, if the page is served unaltered."
    text = on_device if holds else "True answers reach the server."
    return Protection(party="server", holds=holds, promise=text)


def protections(survey: Survey) -> list[Protection]:
    return [_from_public(survey), _from_organiser(survey), _from_server(survey)]


def shortfall(survey: Survey, plan: Plan) -> str | None:
    """Say whom the survey fails to protect respondents from, of those that the plan names."""
    named = get_args(Party).index(plan.protect_from or "organiser")
    failed = [PARTIES[own.party] for own in protections(survey)[: named + 1] if not own.holds]
    return f"It does not protect respondents from {', nor from '.join(failed)}." if failed else None
