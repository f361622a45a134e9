"""Forecasting a survey's margins before it opens, and proposing a budget for its plan."""

import numpy as np

from dpsurvey.analysis import planning
from dpsurvey.analysis.tally import Design, Floats
from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.accounts import Actor
from dpsurvey.model.base import Frozen
from dpsurvey.model.levels import DEFAULT_LEVELS, MAX_BUDGET
from dpsurvey.model.plan import Plan
from dpsurvey.model.questions import Question
from dpsurvey.model.releases import MIN_SHARE, ReleaseRequest
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import noise_advice
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.pricing import ReleaseInputs
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store

# A proposed budget keeps released margins within this many times the dashboard's.
MARGIN_RATIO = 1.25
_DEFAULT_MIX = (0.25, 0.35, 0.25, 0.15)


class QuestionForecast(Frozen):
    """One question's margins, each a share of all people or, for a number, of its range."""

    id: str
    dashboard: float
    most_private: float  # on the dashboard, if everybody picks the most private level
    subgroup: float
    released: float | None
    released_if_proposed: float | None
    people_for_margin: int | None
    people_for_power: int | None
    power: float | None


class Forecast(Frozen):
    plan: Plan
    level_mix: dict[str, float]
    share_per_release: float | None
    proposed_budgets: dict[str, float] | None
    noise: noise_advice.NoiseAdvice | None
    questions: list[QuestionForecast]


def level_mix(survey: Survey) -> Floats:
    """Guess the share of people who will choose each level. The pages say that it is a guess."""
    epsilons = [level.epsilon for level in survey.levels]
    if len(epsilons) == 4 and np.allclose(epsilons, [d.epsilon for d in DEFAULT_LEVELS], atol=1e-3):
        return np.array(_DEFAULT_MIX)
    return np.full(len(epsilons), 1 / len(epsilons))


def _whole_people(mix: Floats, people: int) -> list[int]:
    return [int(n) for n in np.diff(np.round(np.cumsum([0, *mix]) * people))]


def _design(survey: Survey, question: Question) -> Design:
    """Return the question's design. A plain number counts as a yes/no, the most it can vary."""
    item = question.items[0]
    return Design.of_epsilons(survey.epsilons(item), item.outcomes if question.rows else 2)


def dashboard_margin(survey: Survey, question: Question, people: float, share: float) -> float:
    return planning.expected_margin(_design(survey, question), people * level_mix(survey), share)


def to_publish(survey: Survey, plan: Plan) -> list[Question]:
    """List the questions that the plan names for publishing, or else all that have shares."""
    return [
        q for q in survey.questions if (q.rows if plan.publish is None else q.id in plan.publish)
    ]


def _even_share(releases: int) -> float:
    """Divide the budget among so many releases, rounding down so that the last still fits."""
    return max(10_000 // releases / 10_000, MIN_SHARE)


def share_per_release(survey: Survey, plan: Plan) -> float | None:
    releases = len(to_publish(survey, plan)) * plan.rounds
    return _even_share(releases) if releases else None


def _released_margin(
    survey: Survey, plan: Plan, question: Question, true_share: float, share: float | None = None
) -> float:
    """Return the margin of the question's release by the mechanism that the form proposes."""
    name = mechanisms.for_question(question, mechanisms.for_shares(survey))
    share = share or share_per_release(survey, plan) or 1
    request = ReleaseRequest(question=question.id, mechanism=name, share=share)
    sizes = _whole_people(level_mix(survey), plan.people)
    try:
        return mechanisms.price(ReleaseInputs(survey, request, sizes, true_share)).margin
    except InvalidInput:
        # The noise would be too large to draw, so the release would tell nothing.
        return 1.0


def with_budgets(survey: Survey, budgets: dict[str, float]) -> Survey:
    levels = [level.model_dump() | {"budget": budgets[level.id]} for level in survey.levels]
    return survey.changed(levels=levels)


def propose_budgets(survey: Survey, plan: Plan) -> dict[str, float] | None:
    """Find the least budget that keeps released margins within MARGIN_RATIO of the dashboard's.

    It is checked at true shares of 10%, 90% and the expected one. All levels get the same: the most
    private one sets the noise, so more for the others would buy no accuracy. Return None if nothing
    is to be published, or if the largest budget allowed is not enough.
    """
    kinds = {noise_advice.kind_of(q): q for q in to_publish(survey, plan)}
    sizes = np.array(_whole_people(level_mix(survey), plan.people), dtype=float)
    targets = [
        (question, true, planning.expected_margin(_design(survey, question), sizes, true))
        for question in kinds.values()
        for true in {0.1, 0.9, plan.expected_share}
    ]

    def budgets(hundredths: int) -> dict[str, float]:
        return {level.id: hundredths / 100 for level in survey.levels}

    def enough(hundredths: int) -> bool:
        trial = with_budgets(survey, budgets(hundredths))
        return all(
            _released_margin(trial, plan, question, true) <= MARGIN_RATIO * dashboard
            for question, true, dashboard in targets
        )

    least = planning.least_enough(enough, 100 * MAX_BUDGET) if targets else None
    return budgets(least) if least else None


def forecast(survey: Survey, plan: Plan) -> Forecast:
    mix, true = level_mix(survey), plan.expected_share
    most_private = np.eye(len(mix))[np.argmin([level.epsilon for level in survey.levels])]
    proposed = propose_budgets(survey, plan)
    better = with_budgets(survey, proposed) if proposed else None
    published = to_publish(survey, plan)

    def margin(variant: Survey, question: Question, releases: int) -> float:
        return _released_margin(variant, plan, question, true, _even_share(releases))

    def of(question: Question) -> QuestionForecast:
        design, public = _design(survey, question), question in published
        test = (plan.detect, plan.baseline, plan.alpha)
        has_shares = question.categorical
        return QuestionForecast(
            id=question.id,
            dashboard=dashboard_margin(survey, question, plan.people, true),
            most_private=planning.expected_margin(design, plan.people * most_private, true),
            subgroup=dashboard_margin(survey, question, plan.people * plan.subgroup, true),
            released=_released_margin(survey, plan, question, true) if public else None,
            released_if_proposed=(
                _released_margin(better, plan, question, true) if public and better else None
            ),
            people_for_margin=planning.people_for_margin(design, mix, true, plan.margin),
            people_for_power=(
                planning.people_for_power(design, mix, *test, plan.power) if has_shares else None
            ),
            power=planning.power(design, plan.people * mix, *test) if has_shares else None,
        )

    return Forecast(
        plan=plan,
        level_mix={level.id: float(part) for level, part in zip(survey.levels, mix, strict=True)},
        share_per_release=share_per_release(survey, plan),
        proposed_budgets=proposed,
        noise=noise_advice.compare(survey, published, len(published) * plan.rounds, margin),
        questions=[of(question) for question in survey.questions],
    )


def suggested_share(survey: Survey) -> float:
    """Suggest one release's share: as planned, or else enough to publish each question once."""
    planned = share_per_release(survey, survey.plan) if survey.plan else None
    return planned or _even_share(len(survey.questions))


def save_plan(store: Store, slug: str, plan: Plan, actor: Actor) -> None:
    life_cycle.edit(store, slug, lambda survey: survey.with_plan(plan), actor, "plan survey")


def adopt_proposal(store: Store, slug: str, actor: Actor) -> None:
    def adopt(survey: Survey) -> Survey:
        proposed = propose_budgets(survey, survey.plan) if survey.plan else None
        if proposed is None:
            raise Conflict.at("plan", "there is no proposed budget for this plan")
        return with_budgets(survey, proposed)

    life_cycle.edit(store, slug, adopt, actor, "adopt budget")
