"""Publishing, and what it costs."""

from flask import request
from flask.typing import ResponseReturnValue

from dpsurvey.model.base import Frozen
from dpsurvey.model.estimates import Group
from dpsurvey.model.releases import Balances, Release, ReleaseRequest
from dpsurvey.service import publish, surveys
from dpsurvey.web.api.operations import Operation, json_body
from dpsurvey.web.api.shapes import dump
from dpsurvey.web.context import store


class ReleasePreview(Frozen):
    charged: dict[str, float]
    margin: float
    useless: bool
    groups: list[Group]
    budget_after: Balances


@Operation("GET", "/surveys/<slug>/budget", Balances)
def get_budget(slug: str) -> ResponseReturnValue:
    """What each level has spent and has left."""
    return dump(publish.published(store(), surveys.get(store(), slug))[1])


@Operation("POST", "/surveys/<slug>/releases/preview", ReleasePreview, ReleaseRequest)
def preview_release(slug: str) -> ResponseReturnValue:
    """What a release would be charged, and the margin to expect. Costs nothing."""
    offer = publish.preview(store(), surveys.get(store(), slug), ReleaseRequest.parse(json_body()))
    return dump(
        ReleasePreview(
            charged=offer.charged,
            margin=offer.quote.margin,
            useless=offer.quote.useless,
            groups=offer.quote.groups,
            budget_after=offer.after,
        )
    )


@Operation(
    "POST",
    "/surveys/<slug>/releases",
    Release,
    ReleaseRequest,
    (201,),
    headers={"Idempotency-Key": "A repeat with the same key gives the first release again."},
)
def create_release(slug: str) -> ResponseReturnValue:
    """Publish, and charge the ledger. This cannot be undone."""
    stored, wanted = surveys.get(store(), slug), ReleaseRequest.parse(json_body())
    key = request.headers.get("Idempotency-Key")
    return dump(publish.release(store(), stored, wanted, key)), 201
