"""Making releases. Every one is checked, charged and stored before any of it is returned."""

from datetime import UTC, datetime

import numpy as np

from dpsurvey.analysis.rows import Integers
from dpsurvey.errors import InvalidInput, NotFound
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.releases import Balances, BatchRequest, LedgerEntry, Release, ReleaseRequest
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import log
from dpsurvey.service.publishing.costs import PricedBatch, balances, price_batch
from dpsurvey.service.publishing.pricing import PricedRelease, in_epsilon, rounded_up
from dpsurvey.service.results import subgroups
from dpsurvey.store import Store, Transaction

MAX_IDEMPOTENCY_KEY = 255


def preview(
    store: Store, stored: StoredSurvey, asked: ReleaseRequest | BatchRequest
) -> PricedBatch:
    """Price releases without making them or charging anything, and refuse what cannot be made."""
    with store.read() as transaction:
        sizes = transaction.responses.snapshot(stored).sizes
        return price_batch(stored, asked, sizes, transaction.ledger.spent(stored.key))


def _made_before(
    transaction: Transaction, survey: int, key: str | None, asked: str, start: int = 1
) -> list[Release]:
    """Return the releases, from number `start` on, that were made with this idempotency key."""
    made = transaction.ledger.made_with(survey, key, start) if key else []
    if made and made[0][0] != asked:
        raise InvalidInput.at("Idempotency-Key", "was used for a different request")
    return [release for _, release in made]


def _count_pairs(
    transaction: Transaction, stored: StoredSurvey, batch: PricedBatch
) -> dict[tuple[int, int], Integers]:
    """Count the batch's `item_pairs`. Empty cells are included, because they get noise too."""
    outcomes, levels = [item.outcomes for item in stored.survey.items], len(stored.survey.levels)
    pairs = {pair for priced in batch.releases for pair in priced.item_pairs}
    cells = {(by, n): np.zeros((levels, outcomes[by], outcomes[n]), np.int64) for by, n in pairs}
    for by, item, counted in subgroups.count(transaction, stored, pairs):
        subgroup, level, outcome, people = counted.T
        cells[by, item][level, subgroup, outcome] += people
    return cells


def _draw(priced: PricedRelease, data: object) -> tuple[Release, LedgerEntry]:
    """Draw a release's noise and work out its charge. It gets its number when it is stored."""
    inputs, fields = priced.inputs, priced.draw(data)
    entry = rounded_up(priced.settle(fields) if priced.settle else priced.entry)
    made = Release(
        id=0,
        question=inputs.request.question,
        mechanism=inputs.request.mechanism,
        share=inputs.request.share,
        responses=sum(inputs.sizes),
        published_on=datetime.now(UTC).date(),
        charged=in_epsilon(inputs.survey, entry.costs),
        **fields,
    )
    return made, entry


def release_all(
    store: Store,
    stored: StoredSurvey,
    asked: ReleaseRequest | BatchRequest,
    idempotency_key: str | None = None,
    actor: Actor = COMMAND_LINE,
) -> list[Release]:
    """Make all of these releases from one snapshot, or make none of them.

    Counting and drawing can take seconds, so they come before the write lock. The check under the
    lock uses the most that the batch could cost, so a refusal says nothing of what was drawn.
    """
    if idempotency_key is not None and not 0 < len(idempotency_key) <= MAX_IDEMPOTENCY_KEY:
        raise InvalidInput.at("Idempotency-Key", f"must be 1 to {MAX_IDEMPOTENCY_KEY} characters")
    # Defaults are left out so that a later version with more fields still recognises a repeat.
    text, key = asked.model_dump_json(exclude_defaults=True), stored.key
    with store.read() as transaction:
        if made := _made_before(transaction, key, idempotency_key, text):
            return made
        snapshot = transaction.responses.snapshot(stored)
        batch = price_batch(stored, asked, snapshot.sizes, transaction.ledger.spent(key))
        first_unseen = transaction.ledger.next_number(key)
        # Reading the reports may end the snapshot, so the ledger is read before them.
        cells = _count_pairs(transaction, stored, batch)
    drawn = [
        _draw(priced, [cells[pair] for pair in priced.item_pairs] or snapshot)
        for priced in batch.releases
    ]
    with store.write() as transaction:
        current = transaction.surveys.find(stored.survey.slug)
        if current is None or current.key != key:
            raise NotFound.at("survey", "this survey has been deleted")
        # The ledger is append-only, so only the entries that were added meanwhile need reading.
        if made := _made_before(transaction, key, idempotency_key, text, first_unseen):
            return made
        batch.refuse_overspending(transaction.ledger.spent(key, first_unseen))
        for number, (unnumbered, entry) in enumerate(drawn, transaction.ledger.next_number(key)):
            made.append(unnumbered.model_copy(update={"id": number}))
            transaction.ledger.append(key, made[-1], entry, text, idempotency_key)
        by_token = "create batch" if isinstance(asked, BatchRequest) else "create release"
        log.add(transaction, actor, "publish results", stored.survey.slug, by_token)
    return made


def budget(store: Store, stored: StoredSurvey) -> Balances:
    with store.read() as transaction:
        return balances(stored.survey, transaction.ledger.spent(stored.key))


def is_written_off(store: Store, stored: StoredSurvey) -> bool:
    """Return whether a restore has counted the whole budget as spent."""
    with store.read() as transaction:
        return transaction.ledger.is_written_off(stored.key)


def published(store: Store, stored: StoredSurvey) -> tuple[list[Release], Balances]:
    """Return the stored releases and the balances, which are public. This draws no noise."""
    with store.read() as transaction:
        spent = transaction.ledger.spent(stored.key)
        return transaction.ledger.releases(stored.key), balances(stored.survey, spent)
