"""Judging from its margins whether a step is worth its cost, and whether more budget would help."""

from dataclasses import replace

from dpsurvey.analysis.planning import USELESS_MARGIN
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.joint.layout import lay_out
from dpsurvey.service.publishing.joint.step import JointPart, PricedJoint
from dpsurvey.service.publishing.pricing import PricedRelease
from dpsurvey.service.publishing.steps import PricedBatch

# Past this margin an interval spans half the range, and a result is worded as "too few to tell".
HOPELESS_MARGIN = 0.25
# A search still names a subgroup that is far above its threshold, so it bears more noise.
_HOPELESS_SEARCH = 0.5


def is_hopeless(priced: PricedRelease | JointPart) -> bool:
    if isinstance(priced, JointPart) or (threshold := priced.inputs.request.threshold) is None:
        return priced.margin > HOPELESS_MARGIN
    return priced.margin >= min(_HOPELESS_SEARCH, 1 - threshold)


def _is_poor(priced: PricedRelease | JointPart) -> bool:
    return priced.useless or is_hopeless(priced)


def poor(step: PricedBatch | PricedJoint) -> list[PricedRelease | JointPart]:
    """List the releases whose margins are too wide to act on."""
    return [own for own in step.releases if _is_poor(own)]


def _poor_with_all_that_is_left(step: PricedBatch | PricedJoint) -> int:
    if isinstance(step, PricedJoint):
        contents = replace(step.layout.contents, share=step.left.share)
        layout = lay_out(contents, step.used_credits)
        return sum(layout.margin(q, by=by) > USELESS_MARGIN for q, by in contents.releases)
    more = {"share": float(step.left.share / len(step.releases))}
    inputs = (own.inputs for own in step.releases)
    richer = (replace(own, request=own.request.model_copy(update=more)) for own in inputs)
    return sum(_is_poor(mechanisms.price(own)) for own in richer)


def more_budget_helps(step: PricedBatch | PricedJoint) -> bool:
    """Return whether all that is left would make a poor release of this step good enough to use."""
    now = len(poor(step))
    return bool(now) and step.left_after.usable and _poor_with_all_that_is_left(step) < now
