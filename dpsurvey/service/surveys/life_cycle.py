"""A survey's life: draft, open, closed, deleted."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from dpsurvey.errors import Conflict, InvalidInput, NotFound, Unavailable
from dpsurvey.model.survey import MAX_SURVEY_BYTES, StoredSurvey, Survey
from dpsurvey.store import Store, Transaction


def _is_past(moment: datetime | None) -> bool:
    return moment is not None and moment <= datetime.now(UTC)


def _is_due(stored: StoredSurvey) -> bool:
    return stored.state == "open" and _is_past(stored.survey.closes_at)


def find(transaction: Transaction, slug: str) -> StoredSurvey:
    stored = transaction.surveys.find(slug)
    if stored is None:
        raise NotFound.at("slug", "there is no such survey")
    return stored


def get(store: Store, slug: str) -> StoredSurvey:
    """The survey, closed first if its closing date has passed."""
    with store.read() as transaction:
        stored = find(transaction, slug)
    return _closed_if_due(store, stored)


def _closed_if_due(store: Store, stored: StoredSurvey) -> StoredSurvey:
    return _close(store, stored.survey.slug, _is_due) if _is_due(stored) else stored


def as_public(store: Store, stored: StoredSurvey) -> StoredSurvey:
    if stored.state == "draft":
        raise NotFound.at("slug", "there is no such survey")
    return _closed_if_due(store, stored)


def get_public(store: Store, slug: str) -> StoredSurvey:
    return as_public(store, get(store, slug))


def get_all(store: Store) -> list[StoredSurvey]:
    with store.read() as transaction:
        found = transaction.surveys.all()
    return [_closed_if_due(store, stored) for stored in found]


def count_responses(store: Store, stored: StoredSurvey) -> int:
    with store.read() as transaction:
        return transaction.responses.count(stored.key)


def _check_storable(transaction: Transaction, survey: Survey, own_key: int | None = None) -> None:
    if len(survey.model_dump_json(exclude_defaults=True).encode()) > 3 * MAX_SURVEY_BYTES:
        # Spelt out, with an id and a label for each bare option, a survey of 1 MiB is larger.
        raise InvalidInput.at("questions", "the limit for a survey is 1 MiB")
    holder = transaction.surveys.find(survey.slug)
    if holder and holder.key != own_key:
        raise Conflict.at("slug", "another survey has this address")


def create(store: Store, survey: Survey, simulated: bool = False) -> StoredSurvey:
    with store.write() as transaction:
        _check_storable(transaction, survey)
        return transaction.surveys.add(survey, simulated)


def free_slug(store: Store, wanted: str) -> str:
    """`wanted`, or that with the first number that no survey has."""
    with store.read() as transaction:
        return transaction.surveys.free_slug(wanted)


def create_copy(store: Store, survey: Survey) -> StoredSurvey:
    """A new draft of this definition, under a free address and without a date that has passed."""
    closes_at = None if _is_past(survey.closes_at) else survey.closes_at
    return create(store, survey.changed(slug=free_slug(store, survey.slug), closes_at=closes_at))


def _draft(transaction: Transaction, slug: str) -> StoredSurvey:
    """The one guard on every change to what respondents are promised."""
    stored = find(transaction, slug)
    if stored.state != "draft":
        raise Conflict.at("state", f"this survey is {stored.state}, so it is frozen; make a copy")
    return stored


def edit(store: Store, slug: str, change: Callable[[Survey], Survey]) -> StoredSurvey:
    with store.write() as transaction:
        stored = _draft(transaction, slug)
        survey = change(stored.survey)
        _check_storable(transaction, survey, stored.key)
        transaction.surveys.replace(stored.key, survey)
    return replace(stored, survey=survey)


def open_survey(store: Store, slug: str) -> StoredSurvey:
    with store.write() as transaction:
        stored = _draft(transaction, slug)
        if _is_past(stored.survey.closes_at):
            raise Conflict.at("closes_at", "the closing date has passed; change it or remove it")
        transaction.surveys.set_state(stored.key, "open")
    return replace(stored, state="open")


def set_closing_date(store: Store, slug: str, closes_at: object) -> StoredSurvey:
    """The only thing that can change once a survey is open."""
    with store.write() as transaction:
        stored = find(transaction, slug)
        if stored.state == "closed" or _is_due(stored):
            raise Conflict.at("state", "this survey is closed, and closing is final")
        survey = stored.survey.changed(closes_at=closes_at)
        if _is_past(survey.closes_at):
            raise InvalidInput.at("closes_at", "must be in the future")
        transaction.surveys.replace(stored.key, survey)
    return replace(stored, survey=survey)


def _close(store: Store, slug: str, should: Callable[[StoredSurvey], bool]) -> StoredSurvey:
    with store.write() as transaction:
        stored = find(transaction, slug)
        if not should(stored):
            return stored
        transaction.surveys.set_state(stored.key, "closed")
        transaction.mark_for_erasing()
    _rewrite(store)
    return replace(stored, state="closed")


def close_survey(store: Store, slug: str) -> StoredSurvey:
    def must_be_open(stored: StoredSurvey) -> bool:
        if stored.state != "open":
            raise Conflict.at("state", f"only an open survey can be closed; this is {stored.state}")
        return True

    return _close(store, slug, must_be_open)


def delete(store: Store, slug: str) -> None:
    with store.write() as transaction:
        transaction.surveys.delete(find(transaction, slug).key)
        transaction.mark_for_erasing()
    _rewrite(store)


def _rewrite(store: Store) -> None:
    # The change itself is done, and `catch_up` will try the rewrite again.
    with suppress(Unavailable):
        store.erase_traces()


def catch_up(store: Store) -> bool:
    """Close what is due although nobody has looked at it, and finish any rewrite that is owed.

    False if something is left for next time.
    """
    try:
        with store.read() as transaction:
            dated = transaction.surveys.open_with_closing_date()
        for stored in dated:
            _closed_if_due(store, stored)
        return store.erase_traces(patience=1)
    except (Unavailable, NotFound):
        return False
