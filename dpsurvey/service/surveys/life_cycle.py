"""Making, editing, opening, closing and deleting surveys."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from dpsurvey.errors import Conflict, InvalidInput, NotFound, Unavailable
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.survey import MAX_SURVEY_BYTES, StoredSurvey, Survey
from dpsurvey.service.access import log
from dpsurvey.store import Store, Transaction

Change = Callable[[Survey], Survey]
_LONGEST_TITLE = 300


def is_past(moment: datetime | None) -> bool:
    return moment is not None and moment <= datetime.now(UTC)


def _is_due(stored: StoredSurvey) -> bool:
    return stored.state == "open" and is_past(stored.survey.closes_at)


def find(transaction: Transaction, slug: str) -> StoredSurvey:
    stored = transaction.surveys.find(slug)
    if stored is None:
        raise NotFound.at("slug", "there is no such survey")
    return stored


def get(store: Store, slug: str) -> StoredSurvey:
    """Return the survey, closing it first if its closing date has passed."""
    with store.read() as transaction:
        stored = find(transaction, slug)
    return _closed_if_due(store, stored)


def _closed_if_due(store: Store, stored: StoredSurvey) -> StoredSurvey:
    return _close(store, stored.survey.slug, _is_due, None) if _is_due(stored) else stored


def as_public(store: Store, stored: StoredSurvey) -> StoredSurvey:
    """Return the survey as the public may see it. To them, a draft does not exist."""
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


def check_storable(transaction: Transaction, survey: Survey, own_key: int | None = None) -> None:
    if len(survey.model_dump_json(exclude_defaults=True).encode()) > 3 * MAX_SURVEY_BYTES:
        # A definition of 1 MiB grows once each bare option has been given an id and a label.
        raise InvalidInput.at("questions", "the limit for a survey is 1 MiB")
    holder = transaction.surveys.find(survey.slug)
    if holder and holder.key != own_key:
        raise Conflict.at("slug", "another survey has this address")


def _add(transaction: Transaction, survey: Survey, simulated: bool = False) -> StoredSurvey:
    check_storable(transaction, survey)
    return transaction.surveys.add(survey, simulated)


def create(
    store: Store, survey: Survey, actor: Actor = COMMAND_LINE, simulated: bool = False
) -> StoredSurvey:
    with store.write() as transaction:
        log.add(transaction, actor, "new survey", survey.slug, by_token="create survey")
        return _add(transaction, survey, simulated)


def free_slug(store: Store, wanted: str) -> str:
    """Return `wanted` or, if a survey has that address, `wanted` with the first free number."""
    with store.read() as transaction:
        return transaction.surveys.free_slug(wanted)


def _add_copy(transaction: Transaction, survey: Survey) -> StoredSurvey:
    """Add a draft of this definition, at a free address and without a date that has passed."""
    slug = transaction.surveys.free_slug(survey.slug)
    closes_at = None if is_past(survey.closes_at) else survey.closes_at
    return _add(transaction, survey.changed(slug=slug, closes_at=closes_at))


def upload(store: Store, survey: Survey, actor: Actor) -> StoredSurvey:
    with store.write() as transaction:
        stored = _add_copy(transaction, survey)
        log.add(transaction, actor, "upload survey", stored.survey.slug)
    return stored


def _title_of_copy(transaction: Transaction, title: str) -> str:
    taken = {stored.survey.title for stored in transaction.surveys.all()}
    endings = (f" (copy {number})" if number > 1 else " (copy)" for number in count(1))
    titles = (title[: _LONGEST_TITLE - len(ending)] + ending for ending in endings)
    return next(own for own in titles if own not in taken)


def copy(store: Store, slug: str, actor: Actor) -> StoredSurvey:
    with store.write() as transaction:
        log.add(transaction, actor, "copy survey", slug)
        original = find(transaction, slug)
        title = _title_of_copy(transaction, original.survey.title)
        stored = _add_copy(transaction, original.survey.changed(title=title))
        transaction.surveys.set_logo(stored.key, transaction.surveys.logo(original.key))
    return stored


def download(store: Store, slug: str, actor: Actor) -> Survey:
    survey = get(store, slug).survey
    log.add_download(store, actor, "download survey", slug)
    return survey


def _draft(transaction: Transaction, slug: str) -> StoredSurvey:
    """Find a survey that may still change. This guards all that respondents are promised."""
    stored = find(transaction, slug)
    if stored.state != "draft":
        raise Conflict.at("state", f"this survey is {stored.state}, so it is frozen; make a copy")
    return stored


def edit(
    store: Store, slug: str, change: Change, actor: Actor, action: str = "edit survey"
) -> StoredSurvey:
    with store.write() as transaction:
        stored = _draft(transaction, slug)
        survey = change(stored.survey)
        check_storable(transaction, survey, stored.key)
        transaction.surveys.replace(stored.key, survey)
        log.add(transaction, actor, action, slug, by_token="replace survey")
    return replace(stored, survey=survey)


def unfinished(store: Store, stored: StoredSurvey) -> str | None:
    """Return the builder's changes that have problems, and so are not part of the draft yet."""
    with store.read() as transaction:
        return transaction.surveys.unfinished(stored.key)


def version(survey: Survey, unfinished_work: str | None) -> str:
    """Sum up what opening would freeze and what it would discard."""
    whole = survey.model_dump_json(exclude={"closes_at", "colour"}) + (unfinished_work or "")
    return hashlib.sha256(whole.encode()).hexdigest()[:16]


def open_survey(
    store: Store, slug: str, actor: Actor = COMMAND_LINE, seen: str | None = None
) -> StoredSurvey:
    """Open a draft and discard any unfinished changes. `seen` is the version that was checked."""
    with store.write() as transaction:
        stored = _draft(transaction, slug)
        if seen not in (None, version(stored.survey, transaction.surveys.unfinished(stored.key))):
            raise Conflict.at("state", "the draft has changed since you checked it; check it again")
        if is_past(stored.survey.closes_at):
            raise Conflict.at("closes_at", "the closing date has passed; change it or remove it")
        if stored.study.problems(stored.survey.by_id, stored.survey.shows_however_few):
            message = "the draft has changed, and no longer fits its weights or who is counted"
            raise Conflict.at("study", f"{message}; set them again")
        transaction.surveys.set_state(stored.key, "open")
        transaction.surveys.set_unfinished(stored.key, None)
        log.add(transaction, actor, "open survey", slug)
    return replace(stored, state="open")


def set_closing_date(
    store: Store, slug: str, closes_at: object, actor: Actor = COMMAND_LINE
) -> StoredSurvey:
    """Move or remove the closing date of a draft or of an open survey."""
    with store.write() as transaction:
        stored = find(transaction, slug)
        if stored.state == "closed" or _is_due(stored):
            raise Conflict.at("state", "this survey is closed, and closing is final")
        survey = stored.survey.changed(closes_at=closes_at)
        if is_past(survey.closes_at):
            raise InvalidInput.at("closes_at", "must be in the future")
        log.add(transaction, actor, "set closing date", slug)
        transaction.surveys.replace(stored.key, survey)
    return replace(stored, survey=survey)


def _close(
    store: Store, slug: str, should: Callable[[StoredSurvey], bool], actor: Actor
) -> StoredSurvey:
    with store.write() as transaction:
        stored = find(transaction, slug)
        if not should(stored):
            return stored
        transaction.surveys.set_state(stored.key, "closed")
        log.add(transaction, actor, "close survey", slug)
        transaction.mark_for_erasing()
    _erase_traces(store)
    return replace(stored, state="closed")


def close_survey(store: Store, slug: str, actor: Actor = COMMAND_LINE) -> StoredSurvey:
    def must_be_open(stored: StoredSurvey) -> bool:
        if stored.state != "open":
            raise Conflict.at("state", f"only an open survey can be closed; this is {stored.state}")
        return True

    return _close(store, slug, must_be_open, actor)


def delete(store: Store, slug: str, actor: Actor = COMMAND_LINE) -> None:
    with store.write() as transaction:
        transaction.surveys.delete(find(transaction, slug).key)
        log.add(transaction, actor, "delete survey", slug)
        transaction.mark_for_erasing()
    _erase_traces(store)


def _erase_traces(store: Store) -> None:
    # The change itself is made, and `catch_up` will try the erasing again.
    with suppress(Unavailable):
        store.erase_traces()


def catch_up(store: Store) -> bool:
    """Close the surveys whose date has passed, and finish erasing their order of arrival.

    Return False if something is left for the next call.
    """
    try:
        with store.read() as transaction:
            dated = transaction.surveys.open_with_closing_date()
        for stored in dated:
            _closed_if_due(store, stored)
        return store.erase_traces(patience=1)
    except (Unavailable, NotFound):
        return False
