"""The three designs, each solved for the most privacy that meets the organiser's need."""

import math
from collections.abc import Sequence

from dpsurvey.model.levels import MAX_BUDGET, Level, doubling_levels
from dpsurvey.model.plan import DesignName, Plan
from dpsurvey.model.promise import WEAK_EPSILON
from dpsurvey.model.survey import MIN_SEALED_SUBGROUP, Survey
from dpsurvey.service.planning import margins, switching
from dpsurvey.service.planning.joint_forecasts import least_budget
from dpsurvey.service.planning.needs import Need
from dpsurvey.service.planning.publication import keeps_ratio, serves, splitting_question

TITLES: dict[DesignName, str] = {
    "choice": "Randomized, with a choice of level",
    "fixed": "Randomized, at one level",
    "plain": "Plain, sealed, published with noise",
}
# How many times in 100 the most private level may keep a yes/no answer.
_KEEP_RATES = range(60, 96)
# The name must not overstate a plain design. The epsilon serves any question randomized later.
_PLAIN_LEVEL = Level(id="light", label="Light", epsilon=math.log(3))
# A budget that shifts the odds by about 20 times.
_MODEST_BUDGET = 3


def _levels(name: DesignName, need: Need) -> Sequence[Level] | None:
    """Find the most private levels that meet the need.

    If there are none, a choice cannot be afforded, and one level is as light as it may be.
    """
    if name == "plain":
        return [_PLAIN_LEVEL]
    if not any(item.randomized for item in need.survey.items):
        return None
    if name == "choice":
        ladders = (doubling_levels(keep, 3) for keep in _KEEP_RATES)
        return next((own for own in ladders if len(own) > 1 and need.is_met_by(own)), None)
    single = [doubling_levels(keep, 1) for keep in _KEEP_RATES]
    return next(filter(need.is_met_by, single), single[-1])


def with_needed_budget(survey: Survey, plan: Plan, rarest: float) -> Survey:
    """Give the survey the proposed budget up to _MODEST_BUDGET, and more only if the need takes it.

    Groups are not published if that would take a budget which promises next to nothing.
    """
    if not margins.to_publish(survey, plan):
        return survey
    need, ratio = serves(Need(survey, plan, rarest)), keeps_ratio(survey, plan)
    for groups in (True, False) if splitting_question(survey, plan) else (False,):
        most = WEAK_EPSILON if groups else MAX_BUDGET
        least = least_budget(survey, plan, ratio, groups, 0, _MODEST_BUDGET) or _MODEST_BUDGET
        if budget := least_budget(survey, plan, need, groups, least, most):
            return margins.with_budget(survey, budget)
    return margins.with_budget(survey, _MODEST_BUDGET)


def solved(survey: Survey, name: DesignName, rarest: float) -> Survey | None:
    """Give a planned survey the design's levels and budget, or return None if there are none."""
    assert survey.plan
    if (levels := _levels(name, Need(survey, survey.plan, rarest))) is None:
        return None
    plan = switching.replanned(survey.plan, design=name)
    return with_needed_budget(survey.changed(levels=list(levels), plan=plan), plan, rarest)


def designed(survey: Survey, plan: Plan, name: DesignName) -> Survey | None:
    """Return the survey as this design would make it, or None if the design is not on offer.

    A design may seal a survey and move its randomizing to the device, but never undoes either.
    """
    if plan.rarest is None:
        return None
    switch = switching.made_plain if name == "plain" else switching.randomized_again
    on_device = plan.protect_from == "server" and name != "plain"
    seals = name == "plain" or plan.protect_from != "public"
    survey = switch(survey, plan).changed(
        sealed=survey.sealed or seals,
        smallest_group=survey.smallest_group or (MIN_SEALED_SUBGROUP if seals else None),
        randomize_on="device" if on_device else survey.randomize_on,
    )
    return solved(survey, name, plan.rarest)
