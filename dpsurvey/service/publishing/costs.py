"""Pricing what was asked for from public facts alone, and checking that the budget covers it."""

from collections.abc import Sequence
from dataclasses import replace

from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.releases import BatchRequest, JointRequest, ReleaseRequest, Spending
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.publishing import mechanisms
from dpsurvey.service.publishing.joint.contents import Contents
from dpsurvey.service.publishing.joint.layout import lay_out
from dpsurvey.service.publishing.joint.step import PricedJoint
from dpsurvey.service.publishing.pricing import ReleaseInputs
from dpsurvey.service.publishing.steps import PricedBatch
from dpsurvey.service.results.cohort import refuse_under_seal
from dpsurvey.service.results.seal import refuse_if_too_few


def _refuse_unless_ready(stored: StoredSurvey, sizes: Sequence[int]) -> None:
    refuse_under_seal(stored)
    if stored.state == "draft" or not any(sizes):
        raise Conflict.at("responses", "there is nothing to publish until somebody answers")
    refuse_if_too_few(stored.survey, sum(sizes))


def price_batch(
    stored: StoredSurvey,
    asked: ReleaseRequest | BatchRequest,
    sizes: Sequence[int],
    before: Spending,
) -> PricedBatch:
    """Price the releases that were asked for, and refuse them all if any one cannot be made."""
    survey, releases, used = stored.survey, [], before.credits
    requests = asked.releases if isinstance(asked, BatchRequest) else [asked]
    for position, request in enumerate(requests):
        try:
            survey.question(request.question)  # This refuses an unknown question.
            _refuse_unless_ready(stored, sizes)
            inputs = ReleaseInputs(survey, request, sizes, used_credits=used)
            releases.append(mechanisms.price(inputs))
            used = used.union(releases[-1].entry.credits)
        except InvalidInput as refusal:
            place = ("releases", position) if isinstance(asked, BatchRequest) else ()
            problems = (replace(p, where=place + p.path) for p in refusal.problems)
            raise InvalidInput(*problems) from None
    batch = PricedBatch(survey, before.costs, releases)
    batch.refuse_overspending({})
    return batch


def price_joint(
    stored: StoredSurvey, asked: JointRequest, sizes: Sequence[int], before: Spending
) -> PricedJoint:
    contents = Contents.of(stored.survey, asked, sizes)
    _refuse_unless_ready(stored, sizes)
    layout = lay_out(contents, before.credits)
    joint = PricedJoint(stored.survey, before.costs, layout, before.credits)
    joint.refuse_overspending({})
    return joint
