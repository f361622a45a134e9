"""What the publishing form proposes, so that the usual survey needs only a confirmation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from dpsurvey.model.plan import Plan
from dpsurvey.model.releases import JOINT, Release
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.planning.needs import Need
from dpsurvey.service.planning.publication import Publication, keeps_ratio, serves
from dpsurvey.store import Store

_STEPS = 10_000  # A share is proposed to a hundredth of a per cent.


@dataclass(frozen=True)
class Suggestion:
    questions: list[str]
    by: list[str]
    share: float
    left: float  # the greatest share that every level can still pay


def _as_planned(survey: Survey, plan: Plan) -> tuple[list[str], list[str], float]:
    """Return the plan's questions, its groups if the budget covers them, and its share."""
    planned = Publication(survey, plan, groups=True)
    check = serves(Need(survey, plan, plan.rarest)) if plan.rarest else keeps_ratio(survey, plan)
    by = [planned.by.id] if planned.by and check(planned) else []
    return [question.id for question in planned.questions if question.rows], by, planned.share


def suggest(store: Store, stored: StoredSurvey, releases: Sequence[Release]) -> Suggestion:
    """Propose the planned questions that are not yet published, or else all of them again."""
    survey = stored.survey
    with store.read() as transaction:
        spent = max(transaction.ledger.spent(stored.key).values(), default=Fraction())
    left = max(math.floor((1 - spent) * _STEPS) / _STEPS, 0)
    questions, by, share = _as_planned(survey, survey.plan) if survey.plan else ([], [], 1.0)
    if not questions:
        questions, share = [q.id for q in survey.stored_questions if q.rows], 1.0
    done = {release.question for release in releases if release.mechanism == JOINT}
    new = [name for name in questions if name not in done]
    return Suggestion(new or questions, by, min(share, left), left)
