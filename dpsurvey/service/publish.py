"""Making releases. Every one is checked, charged and stored before any of it is returned."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from fractions import Fraction

from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.releases import Balance, Balances, Release, ReleaseRequest
from dpsurvey.model.snapshot import Snapshot
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.estimate import refuse_under_seal
from dpsurvey.service.mechanisms import MECHANISMS
from dpsurvey.service.mechanisms.quote import Order, Quote
from dpsurvey.store import Store, Transaction

MAX_IDEMPOTENCY_KEY = 255


@dataclass(frozen=True)
class Offer:
    """What an organiser sees before confirming."""

    quote: Quote
    responses: int
    charged: dict[str, float]
    after: Balances


def _in_epsilon(survey: Survey, fractions: Mapping[int, Fraction]) -> dict[str, float]:
    return {
        level.id: float(survey.budgets[number].epsilon * fractions.get(number, 0))
        for number, level in enumerate(survey.levels)
    }


def _balances(survey: Survey, spent: Mapping[int, Fraction]) -> Balances:
    gone = _in_epsilon(survey, spent)
    left = _in_epsilon(survey, {n: 1 - spent.get(n, Fraction()) for n in range(len(gone))})
    return Balances(
        levels=[
            Balance(
                id=level.id, budget=level.budget, spent=gone[level.id], remaining=left[level.id]
            )
            for level in survey.levels
        ]
    )


def _offer(
    transaction: Transaction, stored: StoredSurvey, request: ReleaseRequest
) -> tuple[Offer, Snapshot]:
    survey = stored.survey
    survey.question(request.question)
    refuse_under_seal(stored)
    snapshot = transaction.responses.snapshot(stored)
    if stored.state == "draft" or not any(snapshot.sizes):
        raise Conflict("responses: there are none to publish yet")
    quote = MECHANISMS[request.mechanism](Order(survey, request, snapshot.sizes))
    spent = transaction.ledger.spent(stored.key)
    for level, cost in quote.entry.costs.items():
        if spent[level] + cost > 1:
            raise Conflict(
                f"share: this would overspend the budget of the level {survey.levels[level].id}, "
                f"which has {float(100 * (1 - spent[level])):.4g}% left"
            )
        spent[level] += cost
    charged = _in_epsilon(survey, quote.entry.costs)
    return Offer(quote, sum(snapshot.sizes), charged, _balances(survey, spent)), snapshot


def preview(store: Store, stored: StoredSurvey, request: ReleaseRequest) -> Offer:
    """Refuses what `release` would refuse, and costs nothing."""
    with store.read() as transaction:
        return _offer(transaction, stored, request)[0]


def release(
    store: Store, stored: StoredSurvey, request: ReleaseRequest, idempotency_key: str | None = None
) -> Release:
    if idempotency_key is not None and not 0 < len(idempotency_key) <= MAX_IDEMPOTENCY_KEY:
        raise InvalidInput.at("Idempotency-Key", f"must be 1 to {MAX_IDEMPOTENCY_KEY} characters")
    # Defaults are left out so that a later version with more fields still knows the request.
    asked = request.model_dump_json(exclude_defaults=True)
    with store.write() as transaction:
        if idempotency_key and (made := transaction.ledger.made_with(stored.key, idempotency_key)):
            if made[0][0] != asked:
                raise InvalidInput.at("Idempotency-Key", "was used for a different request")
            return made[0][1]
        offer, snapshot = _offer(transaction, stored, request)
        result = Release(
            id=transaction.ledger.next_number(stored.key),
            question=request.question,
            mechanism=request.mechanism,
            share=request.share,
            responses=offer.responses,
            published_on=datetime.now(UTC).date(),
            charged=offer.charged,
            **offer.quote.draw(snapshot),
        )
        transaction.ledger.append(stored.key, result, offer.quote.entry, asked, idempotency_key)
    return result


def published(store: Store, stored: StoredSurvey) -> tuple[list[Release], Balances]:
    """All that is public about a survey's data. Reading it draws no noise."""
    with store.read() as transaction:
        spent = transaction.ledger.spent(stored.key)
        return transaction.ledger.releases(stored.key), _balances(stored.survey, spent)
