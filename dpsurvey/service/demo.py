"""The demo survey. Its respondents are simulated, and its pages say so."""

import random
import secrets

from dpsurvey.model.levels import DEFAULT_LEVELS
from dpsurvey.model.releases import JointRequest
from dpsurvey.model.responses import Answers
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, Store

_MADE = "demo_made"
_PEOPLE = 1200
_LEVEL_MIX = (25, 35, 25, 15)
_TRUE_SHARES = {
    "copied": {"yes": 22, "no": 78},
    "lonely": {"Rarely": 45, "Sometimes": 38, "Often": 17},
    "school": {"Arts": 30, "Science": 45, "Business": 25},
}


def _definition(slug: str) -> Survey:
    return Survey.parse(
        {
            "slug": slug,
            "title": "Campus life (demo)",
            "description": "A demonstration with simulated respondents. Try answering it.",
            "levels": [
                level.model_dump() | {"budget": round(2 * level.epsilon, 1)}
                for level in DEFAULT_LEVELS
            ],
            "questions": [
                {"id": "copied", "type": "yes_no", "text": "Have you copied in an exam this year?"},
                {
                    "id": "lonely",
                    "type": "scale",
                    "text": "How often do you feel lonely?",
                    "options": list(_TRUE_SHARES["lonely"]),
                },
                {
                    "id": "school",
                    "type": "choice",
                    "text": "Which school are you in?",
                    "options": list(_TRUE_SHARES["school"]),
                    "randomized": False,
                },
            ],
        }
    )


def add_once(store: Store) -> str | None:
    """Make the demo unless it has been made before. Return its slug if it is still there."""
    with store.read() as transaction:
        if slug := transaction.settings.get(_MADE):
            kept = transaction.surveys.find(slug)
            return slug if kept and kept.simulated else None
    survey = _definition(life_cycle.free_slug(store, "demo"))
    life_cycle.create(store, survey, actor=None, simulated=True)
    stored = life_cycle.open_survey(store, survey.slug, actor=None)
    people = random.Random(0)  # This only invents people. The real randomizer makes reports.

    def arrival() -> Arrival:
        given = {
            question: people.choices(list(shares), list(shares.values()))[0]
            for question, shares in _TRUE_SHARES.items()
        }
        level = people.choices(range(len(_LEVEL_MIX)), _LEVEL_MIX)[0]
        report = Answers(survey, given).randomize(level)
        return Arrival(stored.key, secrets.token_hex(16), None, report)

    store.submit([arrival() for _ in range(_PEOPLE)])
    # Half of the budget is left, so that a visitor can try publishing too.
    publish.release_all(store, stored, JointRequest(share=0.5), actor=None)
    with store.write() as transaction:
        transaction.settings.set(_MADE, survey.slug)
    return survey.slug
