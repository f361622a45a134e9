"""Publishing, and what it costs."""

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
    ReleaseGroup,
    ReleaseRequest,
)
from dpsurvey.service.publishing import publish
from dpsurvey.service.publishing.costs import Offer, in_epsilon
from dpsurvey.web.api.shapes import dump, json_body
from dpsurvey.web.context import actor, store, survey_at

_KEY = "Idempotency-Key"


class Outlook(Frozen):
    charged: dict[str, float] = Field(description="The most that each level would be charged.")
    margin: float = Field(description="A share; for a number, of the distance between its bounds.")
    groups: list[ReleaseGroup]


class GroupingPreview(Outlook):
    grouping: Grouping
    waste: float = Field(description="The sum over people of (allowed - used epsilon) squared.")


class OfferPreview(Outlook):
    useless: bool
    warnings: list[str]
    margin_people: float | None = None
    groupings: list[GroupingPreview] = Field(description="The release under each `grouping`.")


class ReleasePreview(OfferPreview):
    budget_after: Balances


class BatchPreview(Frozen):
    releases: list[OfferPreview]
    charged: dict[str, float]
    budget_after: Balances


def _previewed(offer: Offer) -> dict[str, Any]:
    quote = offer.quote
    groupings = [
        GroupingPreview(
            grouping=other.grouping,
            charged=in_epsilon(offer.order.survey, other.quote.entry.costs),
            margin=other.quote.margin,
            groups=other.quote.groups,
            waste=other.waste,
        )
        for other in offer.alternatives()
    ]
    return {
        "charged": offer.charged,
        "margin": quote.margin,
        "groups": quote.groups,
        "useless": quote.useless,
        "warnings": quote.warnings,
        "groupings": groupings,
    } | ({} if quote.margin_people is None else {"margin_people": quote.margin_people})


def get_budget(slug: str) -> ResponseReturnValue:
    """What each level has spent and has left."""
    return dump(publish.budget(store(), survey_at(slug)))


def preview_release(slug: str) -> ResponseReturnValue:
    """What a release would be charged, and the margin to expect. Costs nothing."""
    step = publish.preview(store(), survey_at(slug), ReleaseRequest.parse(json_body()))
    return dump(ReleasePreview(budget_after=step.after, **_previewed(step.offers[0])))


def create_release(slug: str) -> ResponseReturnValue:
    """Publish, and charge the ledger. This cannot be undone."""
    stored, wanted = survey_at(slug), ReleaseRequest.parse(json_body())
    (made,) = publish.release_all(store(), stored, wanted, request.headers.get(_KEY), actor())
    return dump(made), 201


def preview_batch(slug: str) -> ResponseReturnValue:
    """What several releases would be charged together, and their margins. Costs nothing."""
    step = publish.preview(store(), survey_at(slug), BatchRequest.parse(json_body()))
    each = [OfferPreview(**_previewed(offer)) for offer in step.offers]
    return dump(BatchPreview(releases=each, charged=step.charged, budget_after=step.after))


def create_batch(slug: str) -> ResponseReturnValue:
    """Publish several releases, all or none. This cannot be undone."""
    stored, wanted = survey_at(slug), BatchRequest.parse(json_body())
    made = publish.release_all(store(), stored, wanted, request.headers.get(_KEY), actor())
    return dump(Batch(releases=made)), 201
