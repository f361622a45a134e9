"""Reviewing a survey before it opens: what to think over, each point with a remedy."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dpsurvey.analysis.planning import USELESS_MARGIN
from dpsurvey.model.base import Frozen
from dpsurvey.model.levels import PRESETS
from dpsurvey.model.promise import WEAK_EPSILON, Promise
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.forecasts import MARGIN_RATIO, Forecast, dashboard_margin, forecast

# With fewer people than this to each combination of plain answers, many are alone in theirs.
_PEOPLE_PER_COMBINATION = 20
_LARGE_DELTA = 1e-5


@dataclass(frozen=True)
class Concern:
    kind: str
    finding: str
    remedy: str


_UNPLANNED = Concern(
    "plan",
    "You have not said how many people will answer, so the margins are unknown. Randomizing is "
    "costly: 150 people at the default levels give about ±15 points on a yes/no question.",
    "Fill in the plan. It takes one number.",
)


def _points(margin: float) -> str:
    return f"±{100 * min(margin, 1):.0f} points"


def _named(survey: Survey, questions: Sequence[Question]) -> str:
    numbers = [str(n) for n, q in enumerate(survey.questions, 1) if q in questions]
    if len(numbers) == 1:
        return f"question {numbers[0]}"
    return f"questions {', '.join(numbers[:-1])} and {numbers[-1]}"


def _useless_margins(survey: Survey, forecast: Forecast) -> Iterator[Concern]:
    plan = forecast.plan
    margins = {found.id: found for found in forecast.questions}
    wide = [q for q in survey.questions if margins[q.id].dashboard > USELESS_MARGIN]
    if wide:
        worst = max(wide, key=lambda question: margins[question.id].dashboard)
        remedies = []
        if needed := margins[worst.id].people_for_margin:
            remedies.append(f"ask {needed:,} people ({_points(plan.margin)})")
        fixed = survey.changed(levels=[level.model_dump() for level in PRESETS["fixed"]])
        at_fixed = dashboard_margin(fixed, worst, plan.people, plan.expected_share)
        if at_fixed < margins[worst.id].dashboard:
            remedies.append(f"offer one fixed level, Strong ({_points(at_fixed)})")
        if worst.randomized:
            if worst.items[0].answers > 2:
                remedies.append("use fewer options")
            if len(survey.levels) > 1:
                remedies.append("drop the most private level")
            plain = _variant(worst, randomized=False, show_if=None)
            if_plain = dashboard_margin(survey, plain, plan.people, plan.expected_share)
            remedies.append(
                "ask it as a plain question, which you can read and only central noise "
                f"protects in public ({_points(if_plain)})"
            )
        yield Concern(
            "margin",
            f"With {plan.people:,} people, {_named(survey, wide)} will be too uncertain to act "
            f"on: up to {_points(margins[worst.id].dashboard)} on the dashboard.",
            f"For {_named(survey, [worst])}: {'; or '.join(remedies)}.",
        )
    noisy = [
        found.released
        for found in forecast.questions
        if found.released and found.released > 1.01 * MARGIN_RATIO * found.dashboard
    ]
    if noisy:
        yield Concern(
            "budget",
            f"The budget is small for what you plan to publish: up to {_points(max(noisy))}.",
            "Use the budget that the plan proposes, or publish fewer questions."
            if forecast.proposed_budgets
            else "Publish fewer questions, or ask more people.",
        )


def _variant(question: Question, **changes: object) -> Question:
    return type(question).parse(question.model_dump() | changes)


def _optional(survey: Survey, forecast: Forecast | None) -> Iterator[Concern]:
    optional = [q for q in survey.questions if q.optional and q.randomized]
    if not optional:
        return
    first = min(optional, key=lambda question: question.items[0].outcomes)
    people, share = (forecast.plan.people, forecast.plan.expected_share) if forecast else (1e4, 0.5)
    cost = dashboard_margin(survey, first, people, share) / dashboard_margin(
        survey, _variant(first, optional=False), people, share
    )
    yield Concern(
        "optional",
        f"Skipping is randomized like any answer, so “optional” costs accuracy on "
        f"{_named(survey, optional)}: the margin is up to {cost - 1:.0%} wider, and making up for "
        f"that takes {cost**2 - 1:.0%} more people.",
        "Make them required, unless your ethics rules say otherwise: the randomizing already "
        "gives deniability, and anybody can leave without sending.",
    )


def _high_epsilons(survey: Survey) -> Iterator[Concern]:
    promise = Promise(survey, max(survey.levels, key=lambda level: level.epsilon))
    if promise.total_epsilon > WEAK_EPSILON:
        yield Concern(
            "total",
            f"At the level {promise.level.label}, a person's {promise.randomized_items} randomized "
            f"answers add up to ε = {promise.total_epsilon:.1f}. If the questions are about the "
            "same thing, the record as a whole can give that thing away.",
            "Ask fewer randomized questions, tick-box options and follow-ups; offer one fixed, "
            "stronger level; or seal the survey, so that records cannot be exported.",
        )
    loosest = max(survey.levels, key=lambda level: level.budget)
    if loosest.budget > WEAK_EPSILON:
        yield Concern(
            "promise",
            f"The publication budget of the level {loosest.label} is ε = {loosest.budget:.1f}. As "
            "a promise about all releases together, that is weak.",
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
    plain = [question for question in survey.questions if not question.randomized]
    combinations = math.prod(map(_distinct_answers, plain))
    # Without a plan, judge by a survey of ordinary size.
    people = forecast.plan.people if forecast else 500
    if plain and people < _PEOPLE_PER_COMBINATION * combinations:
        many = f"{combinations:,}" if combinations < 10**6 else "over a million"
        yield Concern(
            "singling_out",
            f"The plain answers ({_named(survey, plain)}) have {many} combinations. Among "
            f"{people:,} people, some will be alone in theirs, and their record can be recognised.",
            "Drop plain questions that you will not use, merge their options, or seal the survey.",
        )


class Review(Frozen):
    forecast: Forecast | None
    concerns: list[Concern]


def review(survey: Survey) -> Review:
    """Forecast the survey's plan, if it has one, and list what to think over."""
    expected = forecast(survey, survey.plan) if survey.plan else None
    concerns = [
        *(_useless_margins(survey, expected) if expected else [_UNPLANNED]),
        *_optional(survey, expected),
        *_high_epsilons(survey),
        *_singling_out(survey, expected),
    ]
    return Review(forecast=expected, concerns=concerns)
