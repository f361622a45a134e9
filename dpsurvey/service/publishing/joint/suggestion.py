"""What the publishing form proposes, so that the usual survey needs only a confirmation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from dpsurvey.model.releases import JOINT, Release
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store import Store

_STEPS = 10_000  # A share is proposed to a hundredth of a per cent.


@dataclass(frozen=True)
class Suggestion:
    questions: list[str]
    share: float
    left: float  # the greatest share that every level can still pay


def _rounded_down(share: Fraction) -> float:
    return math.floor(share * _STEPS) / _STEPS


def suggest(store: Store, stored: StoredSurvey, releases: Sequence[Release]) -> Suggestion:
    """Propose the planned questions that are not yet published, or else all of them again.

    They get what is left of the budget, less the part for later rounds and for planned means.
    """
    survey, plan = stored.survey, stored.survey.plan
    with store.read() as transaction:
        left = Fraction(1 - max(transaction.ledger.spent(stored.key).values(), default=0))
    names = plan.publish if plan and plan.publish else None
    planned = [q for q in survey.stored_questions if (q.id in names if names else q.rows)]
    done = {release.question for release in releases if release.mechanism == JOINT}
    with_shares = [question.id for question in planned if question.rows]
    share = Fraction(len(with_shares), len(planned) * (plan.rounds if plan else 1) or 1)
    new = [name for name in with_shares if name not in done]
    return Suggestion(
        new or with_shares, _rounded_down(min(share or left, left)), _rounded_down(left)
    )
