"""Invitations: links that can each send one response."""

import hmac
import secrets
from typing import Annotated

from pydantic import Field

from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.accounts import Actor
from dpsurvey.model.base import Frozen
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import log, offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store

MAX_INVITATIONS = 100_000


class InvitationRequest(Frozen):
    count: Annotated[int, Field(strict=True, ge=1, le=MAX_INVITATIONS)]


def _codes(request: InvitationRequest, seed: str) -> list[str]:
    # Hexadecimal survives mail programs, and a letter in front keeps spreadsheets from reading
    # a code as a number.
    names = (f"invitation {number} of {request.count}" for number in range(request.count))
    return [f"i{hmac.digest(seed.encode(), own.encode(), 'sha256')[:16].hex()}" for own in names]


def create(
    store: Store, slug: str, request: InvitationRequest, actor: Actor, seed: str | None = None
) -> list[str]:
    """Make new codes from a random seed. Neither they nor it are kept, but only their hashes."""
    codes = _codes(request, seed or secrets.token_hex(32))
    with store.write() as transaction:
        stored = offices.owned(transaction, slug, actor)
        if stored.survey.access != "invitation":
            raise Conflict.at("access", "this survey is open to anyone with its link")
        if stored.state == "closed":
            raise Conflict.at("state", "this survey is closed")
        made, _ = transaction.invitations.count(stored.key)
        if made + request.count > MAX_INVITATIONS:
            raise InvalidInput.at(
                "count", f"the limit is {MAX_INVITATIONS} for a survey, and this one has {made}"
            )
        transaction.invitations.add(stored.key, codes)
        log.add_to_survey(
            transaction, actor, "download invitations", stored, by_token="create invitations"
        )
    return codes


def made_from(store: Store, slug: str, request: InvitationRequest, seed: str) -> list[str]:
    """Return the codes that `create` made from this seed, without making any."""
    codes = _codes(request, seed)
    with store.read() as transaction:
        if not transaction.invitations.exists(life_cycle.find(transaction, slug).key, codes[0]):
            raise Conflict.at("state", "these links were not made for this survey")
    return codes


def count(store: Store, stored: StoredSurvey) -> tuple[int, int]:
    """Return how many invitations were made, and how many of them are spent."""
    with store.read() as transaction:
        return transaction.invitations.count(stored.key)


def admits(store: Store, stored: StoredSurvey, code: str) -> bool:
    """Return whether somebody with this code is shown the form.

    A spent link opens like a fresh one. Otherwise whoever sent the links could open each in
    turn and see who has answered.
    """
    if stored.survey.access == "link":
        return True
    with store.read() as transaction:
        return transaction.invitations.exists(stored.key, code)
