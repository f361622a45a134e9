"""The API's releases, their previews and the budget."""

from typing import Any

from flask import request
from flask.typing import ResponseReturnValue
from pydantic import Field

from dpsurvey.model.base import Frozen
from dpsurvey.model.releases import (
    Balances,
    Batch,
    BatchRequest,
    Grouping,
    JointRequest,
    ReleaseGroup,
    ReleaseRequest,
)
from dpsurvey.service.publishing import publish, regrouping
from dpsurvey.service.publishing.joint.step import JointPart
from dpsurvey.service.publishing.pricing import PricedRelease
from dpsurvey.web.api.shapes import dump, json_body
from dpsurvey.web.context import actor, store, survey_at

_KEY = "Idempotency-Key"


class _CostAndMargin(Frozen):
    charged: dict[str, float] = Field(description="The most that each level would be charged.")
    margin: float = Field(description="A share of all people or, for a number, of its range.")
    groups: list[ReleaseGroup]


class GroupingPreview(_CostAndMargin):
    grouping: Grouping
    waste: float = Field(description="The sum over people of (allowed - used epsilon) squared.")


# The OpenAPI document gives this name to the preview of one `PricedRelease`.
class OfferPreview(_CostAndMargin):
    useless: bool
    warnings: list[str]
    margin_people: float | None = None
    uses_credit: bool = Field(
        description="Whether it would use up the question's credit for the randomizing."
    )
    groupings: list[GroupingPreview] = Field(description="The release under each `grouping`.")


class ReleasePreview(OfferPreview):
    budget_after: Balances


class BatchPreview(Frozen):
    releases: list[OfferPreview]
    charged: dict[str, float]
    budget_after: Balances


class JointPartPreview(OfferPreview):
    question: str
    by_question: str | None = None


class JointPreview(Frozen):
    releases: list[JointPartPreview]
    charged: dict[str, float]
    budget_after: Balances


def _cost_and_margin(priced: PricedRelease | JointPart) -> dict[str, Any]:
    return {"charged": priced.charged, "margin": priced.margin, "groups": priced.groups}


def _outlook(priced: PricedRelease | JointPart) -> dict[str, Any]:
    fields: dict[str, Any] = {"useless": priced.useless, "warnings": priced.warnings}
    if priced.margin_people is not None:
        fields["margin_people"] = priced.margin_people
    return _cost_and_margin(priced) | fields | {"uses_credit": bool(priced.entry.credits)}


def _previewed(priced: PricedRelease) -> dict[str, Any]:
    groupings = [
        GroupingPreview(grouping=name, waste=other.waste, **_cost_and_margin(other.priced))
        for name, other in regrouping.under_each_grouping(priced).items()
    ]
    return _outlook(priced) | {"groupings": groupings}


def _previewed_part(part: JointPart) -> JointPartPreview:
    split = {"by_question": part.by.id} if part.by else {}
    return JointPartPreview(question=part.question.id, groupings=[], **split, **_outlook(part))


def get_budget(slug: str) -> ResponseReturnValue:
    """Get what each level has spent and has left."""
    return dump(publish.budget(store(), survey_at(slug)))


def preview_release(slug: str) -> ResponseReturnValue:
    """See what a release would be charged, and the margin to expect. This costs nothing."""
    batch = publish.preview(store(), survey_at(slug), ReleaseRequest.parse(json_body()))
    return dump(ReleasePreview(budget_after=batch.budget_after, **_previewed(batch.releases[0])))


def create_release(slug: str) -> ResponseReturnValue:
    """Publish a release, and charge the ledger. This cannot be undone."""
    stored, wanted = survey_at(slug), ReleaseRequest.parse(json_body())
    (made,) = publish.release_all(store(), stored, wanted, request.headers.get(_KEY), actor())
    return dump(made), 201


def preview_batch(slug: str) -> ResponseReturnValue:
    """See what several releases would be charged, and their margins. This costs nothing."""
    batch = publish.preview(store(), survey_at(slug), BatchRequest.parse(json_body()))
    each = [OfferPreview(**_previewed(priced)) for priced in batch.releases]
    return dump(BatchPreview(releases=each, charged=batch.charged, budget_after=batch.budget_after))


def create_batch(slug: str) -> ResponseReturnValue:
    """Publish several releases, all or none. This cannot be undone."""
    stored, wanted = survey_at(slug), BatchRequest.parse(json_body())
    made = publish.release_all(store(), stored, wanted, request.headers.get(_KEY), actor())
    return dump(Batch(releases=made)), 201


def preview_joint(slug: str) -> ResponseReturnValue:
    """See what a joint release would be charged, and each of its margins. This costs nothing."""
    joint = publish.preview_joint(store(), survey_at(slug), JointRequest.parse(json_body()))
    each = list(map(_previewed_part, joint.releases))
    return dump(JointPreview(releases=each, charged=joint.charged, budget_after=joint.budget_after))


def create_joint(slug: str) -> ResponseReturnValue:
    """Publish the shares of many questions and subgroups, all or none. This cannot be undone."""
    stored, wanted = survey_at(slug), JointRequest.parse(json_body())
    made = publish.release_all(store(), stored, wanted, request.headers.get(_KEY), actor())
    return dump(Batch(releases=made)), 201
