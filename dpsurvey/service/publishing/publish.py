"""Making releases. Every one is checked, charged and stored before any of it is returned."""

from datetime import UTC, datetime

import numpy as np

from dpsurvey.errors import Conflict, InvalidInput, NotFound
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.releases import (
    Balances,
    BatchRequest,
    JointRequest,
    Release,
    ReleaseRequest,
    Spending,
)
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import log, offices
from dpsurvey.service.publishing.costs import price_batch, price_joint
from dpsurvey.service.publishing.joint.step import PricedJoint
from dpsurvey.service.publishing.pricing import in_epsilon
from dpsurvey.service.publishing.reading import as_read
from dpsurvey.service.publishing.remainder import Remainder
from dpsurvey.service.publishing.steps import (
    DrawnRelease,
    PairCounts,
    PricedBatch,
    PricedStep,
    balances,
)
from dpsurvey.service.results import subgroups
from dpsurvey.store import Store, Transaction

MAX_IDEMPOTENCY_KEY = 255

AnyRequest = ReleaseRequest | BatchRequest | JointRequest
_ACTIONS_BY_TOKEN = {
    ReleaseRequest: "create release",
    BatchRequest: "create batch",
    JointRequest: "create joint release",
}


def _spending(transaction: Transaction, survey: int, start: int = 1) -> Spending:
    ledger = transaction.ledger
    return Spending(ledger.spent(survey, start), frozenset(ledger.credits(survey, start)))


def _public_facts(store: Store, stored: StoredSurvey) -> tuple[list[int], Spending]:
    with store.read() as transaction:
        return transaction.responses.snapshot(stored).sizes, _spending(transaction, stored.key)


def preview(
    store: Store, stored: StoredSurvey, asked: ReleaseRequest | BatchRequest
) -> PricedBatch:
    """Price releases without making them or charging anything, and refuse what cannot be made."""
    return price_batch(stored, asked, *_public_facts(store, stored))


def preview_joint(store: Store, stored: StoredSurvey, asked: JointRequest) -> PricedJoint:
    return price_joint(stored, asked, *_public_facts(store, stored))


def _made_before(
    transaction: Transaction, survey: int, key: str | None, asked: str, start: int = 1
) -> list[Release]:
    """Return the releases, from number `start` on, that were made with this idempotency key."""
    made = transaction.ledger.made_with(survey, key, start) if key else []
    if made and made[0][0] != asked:
        raise InvalidInput.at("Idempotency-Key", "was used for a different request")
    return [release for _, release in made]


def _count_pairs(transaction: Transaction, stored: StoredSurvey, step: PricedStep) -> PairCounts:
    """Count the step's `item_pairs`. Empty cells are included, because they get noise too."""
    outcomes, levels = [item.outcomes for item in stored.survey.items], len(stored.survey.levels)
    pairs = step.item_pairs
    cells = {(by, n): np.zeros((levels, outcomes[by], outcomes[n]), np.int64) for by, n in pairs}
    for by, item, counted in subgroups.count(transaction, stored, pairs):
        subgroup, level, outcome, people = counted.T
        cells[by, item][level, subgroup, outcome] += people
    return cells


def _unnumbered(stored: StoredSurvey, drawn: DrawnRelease, responses: int) -> Release:
    return Release(
        id=0,
        question=drawn.question,
        mechanism=drawn.entry.mechanism,
        share=drawn.share,
        responses=responses,
        published_on=datetime.now(UTC).date(),
        charged=in_epsilon(stored.survey, drawn.entry.costs),
        **drawn.fields,
    )


def release_all(
    store: Store,
    stored: StoredSurvey,
    asked: AnyRequest,
    idempotency_key: str | None = None,
    actor: Actor = COMMAND_LINE,
    last_seen: int | None = None,
) -> list[Release]:
    """Make all of these releases from one snapshot, or make none of them.

    Counting and drawing can take seconds, so they come before the write lock. The check under the
    lock uses the most that the step could cost, so a refusal says nothing of what was drawn.
    Somebody who agreed to a preview gives the number of the last release at that time, or 0, in
    `last_seen`. If there has been another since, they are refused.
    """
    if idempotency_key is not None and not 0 < len(idempotency_key) <= MAX_IDEMPOTENCY_KEY:
        raise InvalidInput.at("Idempotency-Key", f"must be 1 to {MAX_IDEMPOTENCY_KEY} characters")
    # An attempt fails only if another release took a credit first, and credits run out.
    made = None
    while made is None:
        made = _attempt(store, stored, asked, idempotency_key, actor, last_seen)
    return made


def _attempt(
    store: Store,
    stored: StoredSurvey,
    asked: AnyRequest,
    idempotency_key: str | None,
    actor: Actor,
    last_seen: int | None,
) -> list[Release] | None:
    """Make the releases, or discard them unseen and return None if their credit has just gone."""
    # Defaults are left out so that a later version with more fields still recognises a repeat.
    text, key = asked.model_dump_json(exclude_defaults=True), stored.key
    with store.read() as transaction:
        if made := _made_before(transaction, key, idempotency_key, text):
            return made
        snapshot, before = transaction.responses.snapshot(stored), _spending(transaction, key)
        step = (
            price_joint(stored, asked, snapshot.sizes, before)
            if isinstance(asked, JointRequest)
            else price_batch(stored, asked, snapshot.sizes, before)
        )
        first_unseen = transaction.ledger.next_number(key)
        # Reading the reports may end the snapshot, so the ledger is read before them.
        cells = _count_pairs(transaction, stored, step)
    drawn, responses = step.draw(snapshot, cells), sum(snapshot.sizes)
    unnumbered = [(_unnumbered(stored, own, responses), own.entry) for own in drawn]
    with store.write() as transaction:
        current = transaction.surveys.find(stored.survey.slug)
        if current is None or current.key != key:
            raise NotFound.at("survey", "this survey has been deleted")
        offices.owned(transaction, stored.survey.slug, actor)
        # The ledger is append-only, so only the entries that were added meanwhile need reading.
        if made := _made_before(transaction, key, idempotency_key, text, first_unseen):
            return made
        if last_seen not in (None, transaction.ledger.next_number(key) - 1):
            raise Conflict("something else has been published since you saw the margins")
        since = _spending(transaction, key, first_unseen)
        if since.credits & step.credits:
            return None
        step.refuse_overspending(since.costs)
        for number, (release, entry) in enumerate(unnumbered, transaction.ledger.next_number(key)):
            made.append(release.model_copy(update={"id": number}))
            transaction.ledger.append(key, made[-1], entry, text, idempotency_key)
        by_token = _ACTIONS_BY_TOKEN[type(asked)]
        log.add_to_survey(transaction, actor, "publish results", stored, by_token)
    return made


def budget(store: Store, stored: StoredSurvey) -> Balances:
    with store.read() as transaction:
        return balances(stored.survey, transaction.ledger.spent(stored.key))


def remainder(store: Store, stored: StoredSurvey) -> Remainder:
    with store.read() as transaction:
        return Remainder.after(transaction.ledger.spent(stored.key))


def last_number(store: Store, stored: StoredSurvey) -> int:
    """Return the number of the latest release, or 0 if there is none."""
    with store.read() as transaction:
        return transaction.ledger.next_number(stored.key) - 1


def is_written_off(store: Store, stored: StoredSurvey) -> bool:
    """Return whether a restore has counted the whole budget as spent."""
    with store.read() as transaction:
        return transaction.ledger.is_written_off(stored.key)


def published(store: Store, stored: StoredSurvey) -> tuple[list[Release], Balances]:
    """Return the releases as the public reads them, and the balances. This draws no noise."""
    with store.read() as transaction:
        spent, made = transaction.ledger.spent(stored.key), transaction.ledger.releases(stored.key)
    return [as_read(stored, own, stored.survey) for own in made], balances(stored.survey, spent)
