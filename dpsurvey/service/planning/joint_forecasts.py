"""Forecasting the margins of a joint release, and proposing the budget for it."""

import math
from bisect import bisect_left

from pydantic import Field

from dpsurvey.model.base import Frozen
from dpsurvey.model.levels import MAX_BUDGET
from dpsurvey.model.plan import Plan
from dpsurvey.model.promise import WEAK_EPSILON
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.margins import to_publish, with_budget
from dpsurvey.service.planning.publication import (
    Check,
    Publication,
    keeps_ratio,
    splitting_question,
)
from dpsurvey.service.planning.wording import weak_budget_warning

_BUDGETS: list[float] = [n / 100 for n in (*range(1, 1000), *range(1000, 100 * MAX_BUDGET + 1, 10))]
# The largest budget that the pages offer, since any larger one promises next to nothing.
SOUND_BUDGET = math.floor(10 * WEAK_EPSILON) / 10


class JointQuestion(Frozen):
    """One question's published margins. With several rounds, they are those of the later ones."""

    id: str
    released: float
    released_if_proposed: float | None


class JointForecast(Frozen):
    share: float = Field(description="The part of the budget for each joint release.")
    by: str | None = Field(description="What results are split by, if the budget covers groups.")
    proposed_budget: float | None = Field(description="For every level. Null if none is enough.")
    warning: str | None = Field(description="Says so if that budget promises next to nothing.")
    questions: list[JointQuestion]


def least_budget(
    survey: Survey, plan: Plan, enough: Check, groups: bool, least: float, most: float
) -> float | None:
    """Find the least budget in a range that is enough, to three significant figures."""
    budgets = [budget for budget in _BUDGETS if least <= budget <= most]

    def is_enough(budget: float) -> bool:
        return enough(Publication(with_budget(survey, budget), plan, groups))

    if is_enough(budgets[0]):
        return budgets[0]
    if not is_enough(budgets[-1]):
        return None
    return budgets[bisect_left(budgets, True, hi=len(budgets) - 1, key=is_enough)]


def propose_budget(survey: Survey, plan: Plan) -> tuple[float | None, bool]:
    """Find the least budget, for all levels, that keeps published margins within MARGIN_RATIO.

    Also return whether it covers the plan's groups, as it does unless they would make it promise
    next to nothing. The budget is None if nothing is published, or if none is enough.
    """
    if not to_publish(survey, plan):
        return None, False
    check = keeps_ratio(survey, plan)
    if splitting_question(survey, plan) and (
        found := least_budget(survey, plan, check, True, 0, WEAK_EPSILON)
    ):
        return found, True
    return least_budget(survey, plan, check, False, 0, MAX_BUDGET), False


def forecast_joint(survey: Survey, plan: Plan) -> JointForecast | None:
    proposed, groups = propose_budget(survey, plan)
    present = Publication(survey, plan, groups)
    if not present.questions:
        return None
    better = Publication(with_budget(survey, proposed), plan, groups) if proposed else None
    case = (plan.expected_share, plan.people)
    return JointForecast(
        share=present.share,
        by=present.by.id if present.by else None,
        proposed_budget=proposed,
        warning=weak_budget_warning(proposed) if proposed else None,
        questions=[
            JointQuestion(
                id=question.id,
                released=present.margin(question, *case),
                released_if_proposed=better.margin(question, *case) if better else None,
            )
            for question in present.questions
        ],
    )
