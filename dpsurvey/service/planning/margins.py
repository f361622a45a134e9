"""The margins of one question before there are data, and the guesses that they rest on."""

from collections.abc import Sequence

import numpy as np

from dpsurvey.analysis import planning
from dpsurvey.analysis.tally import Design, Floats
from dpsurvey.errors import InvalidInput
from dpsurvey.model.levels import DEFAULT_LEVELS, MAX_BUDGET, Level
from dpsurvey.model.plan import Plan
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import MIN_SHARE, ReleaseRequest
from dpsurvey.model.survey import Survey
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.pricing import ReleaseInputs

# A proposed budget keeps released margins within this many times the dashboard's.
MARGIN_RATIO = 1.25
# A plain number is planned for a mean at this part of its range, whatever share is expected.
MIDDLE = 0.5
_DEFAULT_MIX = (0.25, 0.35, 0.25, 0.15)


def level_mix(levels: Sequence[Level]) -> Floats:
    """Guess the share of people who will choose each level. The pages say that it is a guess."""
    epsilons = [level.epsilon for level in levels]
    if len(epsilons) == 4 and np.allclose(epsilons, [d.epsilon for d in DEFAULT_LEVELS], atol=1e-3):
        return np.array(_DEFAULT_MIX)
    return np.full(len(epsilons), 1 / len(epsilons))


def offered_mix(survey: Survey) -> Floats:
    """Return `level_mix`, unless the form offers no choice and so gives everybody one level."""
    offered = np.array([level in survey.offered_levels for level in survey.levels], dtype=float)
    return level_mix(survey.levels) if offered.all() else offered


def level_sizes(survey: Survey, people: int) -> list[int]:
    return [int(n) for n in np.diff(np.round(np.cumsum([0, *offered_mix(survey)]) * people))]


def kind_of(question: Question) -> tuple[bool, int, int]:
    """Return what decides a question's margins, so that questions alike are priced only once."""
    return question.randomized, len(question.items), question.items[0].outcomes


def design_of(levels: Sequence[Level], question: Question) -> Design:
    """Return the question's design. A plain number counts as a yes/no, the most it can vary."""
    epsilons = [level.epsilon if question.randomized else None for level in levels]
    return Design.of_epsilons(epsilons, question.items[0].outcomes if question.rows else 2)


def dashboard_margin(
    levels: Sequence[Level], question: Question, people: float, share: float
) -> float:
    return planning.expected_margin(design_of(levels, question), people * level_mix(levels), share)


def to_publish(survey: Survey, plan: Plan) -> list[Question]:
    """List the questions that the plan names for publishing, or else all that have shares.

    A number that had shares until the plain design made it plain still counts.
    """
    if plan.publish is not None:
        return [q for q in survey.stored_questions if q.id in plan.publish]
    return [q for q in survey.stored_questions if q.rows or q.id in (plan.made_plain or ())]


def even_share(releases: int) -> float:
    """Divide the budget among so many releases, rounding down so that the last still fits."""
    return max(10_000 // releases / 10_000, MIN_SHARE)


def share_per_release(survey: Survey, plan: Plan) -> float | None:
    releases = len(to_publish(survey, plan)) * plan.rounds
    return even_share(releases) if releases else None


def released_margin(
    survey: Survey, plan: Plan, question: Question, true_share: float, share: float | None = None
) -> float:
    """Return the margin of the question's release by itself, by the mechanism that suits it."""
    name = mechanisms.for_question(question, mechanisms.for_shares(survey))
    share = share or share_per_release(survey, plan) or 1
    request = ReleaseRequest(question=question.id, mechanism=name, share=share)
    sizes = level_sizes(survey, plan.people)
    inputs = ReleaseInputs(survey, request, sizes, true_share, used_credits=spent(survey, plan))
    try:
        return mechanisms.price(inputs).margin
    except InvalidInput:
        # The noise would be too large to draw, so the release would tell nothing.
        return 1.0


def least_mean_margin(survey: Survey, plan: Plan, question: Question) -> float:
    """Return the margin of a plain number's published mean when it has next to no noise."""
    return released_margin(with_budget(survey, MAX_BUDGET), plan, question, MIDDLE, share=1)


def spent(survey: Survey, plan: Plan) -> frozenset[str]:
    """Return the items whose credit for randomizing is used by the plan's last round."""
    return frozenset(item.id for item in survey.items if plan.rounds > 1)


def with_budgets(survey: Survey, budgets: dict[str, float]) -> Survey:
    levels = [level.model_dump() | {"budget": budgets[level.id]} for level in survey.levels]
    return survey.changed(levels=levels)


def with_budget(survey: Survey, budget: float) -> Survey:
    return with_budgets(survey, {level.id: budget for level in survey.levels})
