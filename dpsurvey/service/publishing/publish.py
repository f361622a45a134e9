"""Making releases. Every one is checked, charged and stored before any of it is returned."""

from dataclasses import replace
from datetime import UTC, datetime

from dpsurvey.errors import InvalidInput, NotFound
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.releases import Balances, BatchRequest, LedgerEntry, Release, ReleaseRequest
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import log
from dpsurvey.service.publishing import costs
from dpsurvey.service.publishing.costs import Offer, Step
from dpsurvey.service.publishing.mechanisms import crossing
from dpsurvey.store import Store, Transaction

MAX_IDEMPOTENCY_KEY = 255


def preview(store: Store, stored: StoredSurvey, asked: ReleaseRequest | BatchRequest) -> Step:
    """Refuses what `release` would refuse, and costs nothing."""
    with store.read() as transaction:
        sizes = transaction.responses.snapshot(stored).sizes
        return costs.step(stored, asked, sizes, transaction.ledger.spent(stored.key))


def _made_before(
    transaction: Transaction, survey: int, key: str | None, asked: str, start: int = 1
) -> list[Release]:
    made = transaction.ledger.made_with(survey, key, start) if key else []
    if made and made[0][0] != asked:
        raise InvalidInput.at("Idempotency-Key", "was used for a different request")
    return [release for _, release in made]


def _drawn(offer: Offer, data: object) -> tuple[Release, LedgerEntry]:
    """It has no number until it is stored."""
    order, quote = offer.order, offer.quote
    fields = quote.draw(data)
    entry = quote.settle(fields) if quote.settle else quote.entry
    entry = replace(entry, costs=costs.costs_of(entry.costs))
    made = Release(
        id=0,
        question=order.request.question,
        mechanism=order.request.mechanism,
        share=order.request.share,
        responses=sum(order.sizes),
        published_on=datetime.now(UTC).date(),
        charged=costs.in_epsilon(order.survey, entry.costs),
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
    """All or none, from one snapshot.

    Counting and drawing can take seconds, so they come before the write lock. The last check goes
    by the most that the step could have cost, so a refusal says nothing of what was drawn.
    """
    if idempotency_key is not None and not 0 < len(idempotency_key) <= MAX_IDEMPOTENCY_KEY:
        raise InvalidInput.at("Idempotency-Key", f"must be 1 to {MAX_IDEMPOTENCY_KEY} characters")
    # Defaults are left out so that a later version with more fields still knows the request.
    text, key = asked.model_dump_json(exclude_defaults=True), stored.key
    with store.read() as transaction:
        if made := _made_before(transaction, key, idempotency_key, text):
            return made
        snapshot = transaction.responses.snapshot(stored)
        step = costs.step(stored, asked, snapshot.sizes, transaction.ledger.spent(key))
        unseen = transaction.ledger.next_number(key)
        # The reports come last, so that the ledger's figures above are of one moment.
        crossings = [offer.quote.crossing for offer in step.offers]
        tables = crossing.tables(transaction, stored, set(filter(None, crossings)))
    drawn = [
        _drawn(offer, tables[crossed] if crossed else snapshot)
        for offer, crossed in zip(step.offers, crossings, strict=True)
    ]
    with store.write() as transaction:
        current = transaction.surveys.find(stored.survey.slug)
        if current is None or current.key != key:
            raise NotFound.at("survey", "it has been deleted")
        # The ledger is only ever added to, so what was read above still stands.
        if made := _made_before(transaction, key, idempotency_key, text, unseen):
            return made
        step.refuse_overspending(transaction.ledger.spent(key, unseen))
        for number, (unnumbered, entry) in enumerate(drawn, transaction.ledger.next_number(key)):
            made.append(unnumbered.model_copy(update={"id": number}))
            transaction.ledger.append(key, made[-1], entry, text, idempotency_key)
        by_token = "create batch" if isinstance(asked, BatchRequest) else "create release"
        log.add(transaction, actor, "publish results", stored.survey.slug, by_token)
    return made


def budget(store: Store, stored: StoredSurvey) -> Balances:
    with store.read() as transaction:
        return costs.balances(stored.survey, transaction.ledger.spent(stored.key))


def is_written_off(store: Store, stored: StoredSurvey) -> bool:
    """Whether a restore has counted the whole budget as spent."""
    with store.read() as transaction:
        return transaction.ledger.is_written_off(stored.key)


def published(store: Store, stored: StoredSurvey) -> tuple[list[Release], Balances]:
    """All that is public about a survey's data. Reading it draws no noise."""
    with store.read() as transaction:
        spent = transaction.ledger.spent(stored.key)
        return transaction.ledger.releases(stored.key), costs.balances(stored.survey, spent)
