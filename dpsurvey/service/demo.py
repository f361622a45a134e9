"""The demo survey. Its respondents are simulated, and its pages say so."""

import json
import random
import secrets
from importlib.resources import files
from typing import Any

from dpsurvey.model.conditions import all_hold
from dpsurvey.model.levels import DEFAULT_LEVELS
from dpsurvey.model.outline import Outline
from dpsurvey.model.releases import JointRequest
from dpsurvey.model.responses import Answers
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, Store

_MADE = "demo_made"
_PEOPLE = 1800
_LEVEL_MIX = (25, 35, 25, 15)
_BUDGET = 4


def _invented_answers(survey: Survey, demo: dict[str, Any], people: random.Random) -> Answers:
    given: dict[str, str] = {}
    for question in survey.questions:
        if not all_hold(question.clauses, given):
            continue
        in_business = demo["true_shares_in_business"] if given.get("school") == "Business" else {}
        shares = (demo["true_shares"] | in_business)[question.id]
        given[question.id] = people.choices(question.choices, shares)[0].id
    return Answers(survey, given)


def add_once(store: Store) -> str | None:
    """Make the demo unless it has been made before. Return its slug if it is still there."""
    with store.read() as transaction:
        if slug := transaction.settings.get(_MADE):
            kept = transaction.surveys.find(slug)
            return slug if kept and kept.simulated else None
    demo = json.loads(files(__package__).joinpath("demo.json").read_bytes())
    levels = [level.model_dump() | {"budget": _BUDGET} for level in DEFAULT_LEVELS]
    survey = Survey.parse(
        demo["survey"] | {"slug": life_cycle.free_slug(store, "demo"), "levels": levels}
    )
    life_cycle.create(store, survey, actor=None, simulated=True)
    stored = life_cycle.open_survey(store, survey.slug, actor=None)
    people = random.Random(0)  # This only invents people. The real randomizer makes reports.

    def arrival() -> Arrival:
        level = people.choices(range(len(_LEVEL_MIX)), _LEVEL_MIX)[0]
        report = _invented_answers(survey, demo, people).randomize(level)
        return Arrival(stored.key, secrets.token_hex(16), None, report)

    store.submit([arrival() for _ in range(_PEOPLE)])
    # Some of the budget is left, so that a visitor can try publishing too.
    by_school = JointRequest(share=0.25, questions=("copied",), by=("school",))
    for request in (JointRequest(share=0.5), by_school):
        publish.release_all(store, stored, request, actor=None)
    with store.write() as transaction:
        transaction.surveys.set_outline(stored.key, Outline.parse(demo["outline"]))
        transaction.settings.set(_MADE, survey.slug)
    return survey.slug
