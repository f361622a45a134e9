"""Reviewing a survey before it opens: its forecast, its risks to privacy and its other designs."""

import math
from collections.abc import Iterator

from pydantic import Field

from dpsurvey.model.base import Frozen
from dpsurvey.model.plan import Plan
from dpsurvey.model.promise import WEAK_EPSILON, Promise, epsilon_bound
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import combining, comparing, protection
from dpsurvey.service.planning.concerns import Concern, about_accuracy
from dpsurvey.service.planning.forecasts import Forecast, forecast
from dpsurvey.service.planning.wording import named

# With fewer people than this to each combination of plain answers, many are alone in theirs.
_PEOPLE_PER_COMBINATION = 20
_LARGE_DELTA = 1e-5


def _unprotected(survey: Survey, plan: Plan) -> Iterator[Concern]:
    if (plan.protect_from or plan.rarest) and (lacking := protection.shortfall(survey, plan)):
        yield Concern(
            "protection",
            f"The survey lacks a protection that your plan asks for. {lacking}",
            "Use a design that has it, or make sure that respondents can do without it.",
        )


def _withheld(survey: Survey, plan: Plan) -> Iterator[Concern]:
    expected = plan.smallest_group or plan.people
    if survey.withholds_everything(expected):
        whom = "in all" if expected == plan.people else "in your smallest group"
        yield Concern(
            "withheld",
            f"The seal withholds any result about fewer than {survey.fewest_shown} people, and you "
            f"expect {expected} {whom}.",
            "Ask more people, merge groups, or lower the smallest group under Questions.",
        )


def _high_epsilons(survey: Survey) -> Iterator[Concern]:
    promise = Promise(survey, max(survey.levels, key=lambda level: level.epsilon))
    if promise.total_epsilon > WEAK_EPSILON:
        yield Concern(
            "total",
            f"At the level {promise.level.label}, a person's {promise.randomized_items} randomized "
            f"answers add up to ε = {epsilon_bound(promise.total_epsilon):g}. If the questions are "
            "about the same thing, the record as a whole can give that thing away.",
            "Combine questions on one matter and store only the result, or ask fewer randomized "
            "questions, tick-box options and follow-ups."
            + ("" if survey.sealed else " Seal the survey, so that records cannot be exported."),
        )
    loosest = max(survey.levels, key=lambda level: level.budget)
    if loosest.budget > WEAK_EPSILON:
        yield Concern(
            "promise",
            f"The publication budget of the level {loosest.label} is "
            f"ε = {epsilon_bound(loosest.budget):g}. As a promise about all releases together, "
            "that is weak.",
            "Publish fewer questions or ask more people, and lower the budget.",
        )
    if survey.delta > _LARGE_DELTA:
        yield Concern(
            "delta",
            f"Delta is {survey.delta:g}: the publication promise may fail with that chance.",
            "Use 0.000001 or less, and well under one divided by the number of people.",
        )


def _distinct_answers(question: Question) -> int:
    if question.bounds:
        return math.floor(question.bounds.width) + 1
    return math.prod(item.outcomes for item in question.items)


def _singling_out(survey: Survey, forecast: Forecast | None) -> Iterator[Concern]:
    plain = [question for question in survey.questions if question.plain]
    combinations = math.prod(map(_distinct_answers, plain))
    # Without a plan, judge by a survey of ordinary size.
    people = forecast.plan.people if forecast else 500
    if plain and people < _PEOPLE_PER_COMBINATION * combinations:
        many = f"{combinations:,}" if combinations < 10**6 else "over a million"
        yield Concern(
            "singling_out",
            f"The plain answers ({named(survey, plain)}) have {many} combinations. Among "
            f"{people:,} people, some will be alone in theirs, and their record can be recognised.",
            "Drop plain questions that you will not use, or merge their options."
            + ("" if survey.sealed else " Or seal the survey."),
        )


class Review(Frozen):
    forecast: Forecast | None
    concerns: list[Concern]
    combinations: list[combining.Combination] = Field(description="Questions worth combining.")
    designs: comparing.Comparison | None = Field(description="Null unless the plan has `rarest`.")


def review(survey: Survey, with_designs: bool = False) -> Review:
    """Forecast the survey's plan, if it has one, and list what to think over."""
    expected = forecast(survey, survey.plan) if survey.plan else None
    concerns = [
        *(_unprotected(survey, survey.plan) if survey.plan else ()),
        *(_withheld(survey, survey.plan) if survey.plan else ()),
        *about_accuracy(survey, expected),
        *_high_epsilons(survey),
        *_singling_out(survey, expected),
    ]
    return Review(
        forecast=expected,
        concerns=concerns,
        combinations=combining.suggestions(survey),
        designs=comparing.compare(survey) if with_designs else None,
    )
