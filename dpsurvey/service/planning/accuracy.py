"""How well a survey would measure the rarest thing that matters to its organiser."""

import math

from pydantic import Field

from dpsurvey.analysis.planning import expected_interval
from dpsurvey.model.base import Frozen
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import margins, needs
from dpsurvey.service.planning.publication import Publication, serves
from dpsurvey.service.planning.wording import percent


class Accuracy(Frozen):
    """The widest margins of any sensitive question, if its true share is the rarest one."""

    question: str = Field(description="The question whose margin is widest.")
    dashboard: float
    margin: float = Field(description="As published, or on the dashboard if it is not published.")
    group_margin: float | None = Field(description="The same in the smallest group.")
    groups_published: bool = Field(description="If false, `group_margin` is the dashboard's.")
    meets_need: bool
    example: str = Field(description="What a result would read like.")


def accuracy(survey: Survey, rarest: float) -> Accuracy:
    """Work out how well a planned survey, just as it is, would measure the rarest thing."""
    assert survey.plan
    plan, levels = survey.plan, survey.levels
    need, published = needs.Need(survey, plan, rarest), Publication(survey, plan, groups=True)
    if published.by and not serves(need)(published):
        published = Publication(survey, plan)
    found = {
        people: {
            q.id: published.margin(q, rarest, people)
            if people in published.audiences(q)
            else margins.dashboard_margin(levels, q, people, rarest)
            for q in need.questions
        }
        for people in need.limits
    }
    widest = {people: max(own.values()) for people, own in found.items()}
    question = max(need.questions, key=lambda q: found[plan.people][q.id])
    design, sizes = margins.design_of(levels, question), plan.people * margins.level_mix(levels)
    low, high = expected_interval(design, sizes, rarest, widest[plan.people])
    steps = 100 if high - low >= 0.04 else 1000
    low, high = math.floor(low * steps) / steps, math.ceil(high * steps) / steps
    return Accuracy(
        question=question.id,
        dashboard=margins.dashboard_margin(levels, question, plan.people, rarest),
        margin=widest[plan.people],
        group_margin=widest.get(needs.planned_group(plan) or 0),
        groups_published=published.by is not None,
        meets_need=all(widest[people] <= limit for people, limit in need.limits.items()),
        example=f"About {percent(rarest)}, very likely between {percent(low)} and {percent(high)}.",
    )
