"""Forecasting a survey's margins before it opens, and proposing a budget for its plan."""

import numpy as np
from pydantic import Field

from dpsurvey.analysis import planning
from dpsurvey.model.base import Frozen
from dpsurvey.model.levels import MAX_BUDGET
from dpsurvey.model.plan import Plan
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import experiments, follow_ups, noise_advice
from dpsurvey.service.planning.joint_forecasts import JointForecast, forecast_joint
from dpsurvey.service.planning.margins import (
    MARGIN_RATIO,
    dashboard_margin,
    design_of,
    even_share,
    kind_of,
    level_sizes,
    offered_mix,
    released_margin,
    share_per_release,
    to_publish,
    with_budgets,
)
from dpsurvey.service.planning.wording import weak_budget_warning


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
    among_asked: follow_ups.AmongAsked | None = Field(description="Null but for a follow-up.")


class Forecast(Frozen):
    """`joint` is about publishing all at once. The rest is about releases made one by one."""

    plan: Plan
    level_mix: dict[str, float]
    share_per_release: float | None
    proposed_budgets: dict[str, float] | None
    warning: str | None = Field(
        description="Says so if `proposed_budgets` promise next to nothing."
    )
    joint: JointForecast | None = Field(description="Null if nothing is to be published.")
    noise: noise_advice.NoiseAdvice | None
    questions: list[QuestionForecast]
    gaps: list[experiments.GapForecast] = Field(description="Empty without an assigned question.")

    @property
    def planned_gap(self) -> float:
        return experiments.planned_gap(self.plan)


def propose_budgets(survey: Survey, plan: Plan) -> dict[str, float] | None:
    """Find the least budget that keeps released margins within MARGIN_RATIO of the dashboard's.

    It is checked at true shares of 10%, 90% and the expected one. All levels get the same: the most
    private one sets the noise, so more for the others would buy no accuracy. Return None if nothing
    is to be published, or if the largest budget allowed is not enough.
    """
    kinds = {kind_of(q): q for q in to_publish(survey, plan)}
    sizes = np.array(level_sizes(survey, plan.people), dtype=float)
    targets = [
        (question, true, planning.expected_margin(design_of(survey.levels, question), sizes, true))
        for question in kinds.values()
        for true in {0.1, 0.9, plan.expected_share}
    ]

    def budgets(hundredths: int) -> dict[str, float]:
        return {level.id: hundredths / 100 for level in survey.levels}

    def enough(hundredths: int) -> bool:
        trial = with_budgets(survey, budgets(hundredths))
        return all(
            released_margin(trial, plan, question, true) <= MARGIN_RATIO * dashboard
            for question, true, dashboard in targets
        )

    least = planning.least_enough(enough, 100 * MAX_BUDGET) if targets else None
    return budgets(least) if least else None


def forecast(survey: Survey, plan: Plan) -> Forecast:
    mix, true = offered_mix(survey), plan.expected_share
    most_private = np.eye(len(mix))[np.argmin([level.epsilon for level in survey.levels])]
    proposed = propose_budgets(survey, plan)
    better = with_budgets(survey, proposed) if proposed else None
    published, among_asked = to_publish(survey, plan), follow_ups.forecasts(survey, plan)

    def margin(variant: Survey, question: Question, releases: int) -> float:
        return released_margin(variant, plan, question, true, even_share(releases))

    def of(question: Question) -> QuestionForecast:
        design, public = design_of(survey.levels, question), question in published
        test = (plan.detect, plan.baseline, plan.alpha)
        has_shares = question.categorical
        return QuestionForecast(
            id=question.id,
            dashboard=dashboard_margin(survey.levels, question, plan.people, true),
            most_private=planning.expected_margin(design, plan.people * most_private, true),
            subgroup=dashboard_margin(survey.levels, question, plan.people * plan.subgroup, true),
            released=released_margin(survey, plan, question, true) if public else None,
            released_if_proposed=(
                released_margin(better, plan, question, true) if public and better else None
            ),
            people_for_margin=planning.people_for_margin(design, mix, true, plan.margin),
            people_for_power=(
                planning.people_for_power(design, mix, *test, plan.power) if has_shares else None
            ),
            power=planning.power(design, plan.people * mix, *test) if has_shares else None,
            among_asked=among_asked.get(question.id),
        )

    return Forecast(
        plan=plan,
        level_mix={level.id: float(part) for level, part in zip(survey.levels, mix, strict=True)},
        share_per_release=share_per_release(survey, plan),
        proposed_budgets=proposed,
        warning=weak_budget_warning(max(proposed.values())) if proposed else None,
        joint=forecast_joint(survey, plan),
        noise=noise_advice.compare(survey, published, len(published) * plan.rounds, margin),
        questions=[of(question) for question in survey.stored_questions],
        gaps=experiments.forecasts(survey, plan),
    )


def suggested_share(survey: Survey) -> float:
    """Suggest one release's share: as planned, or else enough to publish each question once."""
    planned = share_per_release(survey, survey.plan) if survey.plan else None
    return planned or even_share(len(survey.stored_questions))
