"""Forecasting a follow-up's results among those who are asked it, which is what people read."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from pydantic import Field
from scipy.special import ndtr, ndtri

from dpsurvey.analysis import planning
from dpsurvey.analysis.holders import NoisyHolders
from dpsurvey.analysis.tally import Design, Estimate
from dpsurvey.model.base import Frozen
from dpsurvey.model.conditions import Condition
from dpsurvey.model.plan import Plan
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.margins import level_mix

_MOST_PEOPLE = 10**12


class AmongAsked(Frozen):
    """A follow-up's forecast for shares of those who are asked it."""

    asked: float = Field(description="A guess at the share of all people who are asked.")
    dashboard: float = Field(description="It is 1 if too few are asked for there to be a result.")
    people_for_margin: int | None
    people_for_power: int | None
    power: float | None


def _share_meeting(survey: Survey, plan: Plan, condition: Condition) -> float:
    """Guess how many of those who are asked a question give one of the condition's answers.

    Something sensitive is taken to have happened to the plan's rarest share, or else to as many as
    are in its subgroup. Otherwise all answers are taken to be equally common.
    """
    question, answers = survey.by_id[condition.question], set(condition.answers)
    happened = set(question.happened)
    others = {choice.id for choice in question.choices} - happened
    is_sensitive = not question.plain or question.id in (plan.made_plain or ())
    if not (is_sensitive and happened):
        return len(answers) / len(question.choices)
    rare = plan.rarest or plan.subgroup
    parts = ((rare, happened), (1 - rare, others))
    return sum(share * len(answers & own) / len(own) for share, own in parts if own)


def shares_asked(
    survey: Survey, plan: Plan, arms: Mapping[str, str] | None = None
) -> dict[str, float]:
    """Guess the share of all people, or of those in these arms, who are asked each question."""
    asked: dict[str, float] = {}

    def meeting(condition: Condition) -> float:
        if arms and condition.question in arms:
            return float(condition.holds(arms))
        return asked[condition.question] * _share_meeting(survey, plan, condition)

    for question in survey.questions:
        clauses = (sum(map(meeting, clause)) for clause in question.clauses)
        asked[question.id] = min([1.0, *clauses])
    return asked


@dataclass(frozen=True)
class _FollowUp:
    """All that decides a follow-up's accuracy, so that those alike are worked out only once."""

    epsilons: tuple[float | None, ...]
    mix: tuple[float, ...]
    answers: int
    outcomes: int
    asked: float

    def _estimate(self, people: int, share: float) -> Estimate | None:
        """Return what the dashboard would show if every count came out just as expected."""
        parts = np.zeros(self.outcomes)
        parts[: self.answers] = self.asked * (1 - share) / max(self.answers - 1, 1)
        parts[0], parts[self.answers] = self.asked * share, 1 - self.asked
        weights = Design.of_epsilons(self.epsilons, self.outcomes).weight
        holders = NoisyHolders(people * parts, np.array(self.mix), weights, 0.0)
        found = holders.merged([[0], range(1, self.answers)], self.answers)
        return found[0] if found else None

    def margin(self, people: int, share: float) -> float:
        if (found := self._estimate(people, share)) is None:
            return 1.0
        if found.low > 0 and found.high < 1:
            return (found.high - found.low) / 2
        return max(share - found.low, found.high - share)

    def power(self, people: int, plan: Plan) -> float:
        if self.epsilons[0] is None:
            plain, sizes = Design.of_epsilons([None], 2), np.array([people * self.asked])
            return planning.power(plain, sizes, plan.detect, plan.baseline, plan.alpha)
        if_null, if_true = (self._estimate(people, own) for own in (plan.baseline, plan.detect))
        if if_null is None or if_true is None:
            return 0.0
        gap = abs(plan.detect - plan.baseline) - float(ndtri(1 - plan.alpha)) * if_null.se
        return float(ndtr(gap / if_true.se))


@lru_cache(maxsize=256)
def _forecast(own: _FollowUp, plan: Plan, has_shares: bool) -> AmongAsked:
    def is_narrow(people: int) -> bool:
        return own.margin(people, plan.expected_share) <= plan.margin

    def is_powerful(people: int) -> bool:
        return own.power(people, plan) >= plan.power

    return AmongAsked(
        asked=own.asked,
        dashboard=own.margin(plan.people, plan.expected_share),
        people_for_margin=planning.least_enough(is_narrow, _MOST_PEOPLE),
        people_for_power=planning.least_enough(is_powerful, _MOST_PEOPLE) if has_shares else None,
        power=own.power(plan.people, plan) if has_shares else None,
    )


def forecasts(survey: Survey, plan: Plan) -> dict[str, AmongAsked]:
    """Forecast each follow-up that has results. A plain number counts as a yes/no."""
    asked, mix, found = shares_asked(survey, plan), tuple(level_mix(survey.levels)), {}
    for question in survey.stored_questions:
        if question.is_follow_up:
            item = question.items[0]
            answers, outcomes = (item.answers, item.outcomes) if question.rows else (2, 3)
            share = max(asked[question.id], 1e-6)
            own = _FollowUp(tuple(survey.epsilons(item)), mix, answers, outcomes, share)
            found[question.id] = _forecast(own, plan, question.categorical)
    return found
