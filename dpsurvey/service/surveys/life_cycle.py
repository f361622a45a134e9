"""Making, editing, opening, closing and deleting surveys."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from dpsurvey.errors import Conflict, InvalidInput, NotFound, Unavailable
from dpsurvey.model.accounts import COMMAND_LINE, Actor, SurveyRole
from dpsurvey.model.survey import MAX_SURVEY_BYTES, StoredSurvey, Survey
from dpsurvey.service.access import log, offices
from dpsurvey.service.surveys import remembered
from dpsurvey.store import Store, Transaction

Change = Callable[[Survey], Survey]
_LONGEST_TITLE = 300


def is_past(moment: datetime | None) -> bool:
    return moment is not None and moment <= datetime.now(UTC)


def is_due(stored: StoredSurvey) -> bool:
    return stored.state == "open" and is_past(stored.survey.closes_at)


def find(transaction: Transaction, slug: str) -> StoredSurvey:
    stored = transaction.surveys.find(slug)
    if stored is None:
        raise NotFound(offices.NO_SUCH_SURVEY)
    return stored


def get(store: Store, slug: str) -> StoredSurvey:
    """Return the survey, closing it first if its closing date has passed."""
    with store.read() as transaction:
        stored = transaction.surveys.find(slug)
    remembered.note(store, slug, stored)
    if stored is None:
        raise NotFound(offices.NO_SUCH_SURVEY)
    return _closed_if_due(store, stored)


def _closed_if_due(store: Store, stored: StoredSurvey) -> StoredSurvey:
    return _close(store, stored.survey.slug, is_due, None) if is_due(stored) else stored


def as_public(store: Store, stored: StoredSurvey) -> StoredSurvey:
    """Return the survey as the public may see it. To them, a draft does not exist."""
    if stored.state == "draft":
        raise NotFound(offices.NO_SUCH_SURVEY)
    return _closed_if_due(store, stored)


def get_public(store: Store, slug: str) -> StoredSurvey:
    return as_public(store, get(store, slug))


def last_known(store: Store, slug: str) -> StoredSurvey:
    """Return the public survey or, while the database is away, the open one that was last seen."""
    try:
        return get_public(store, slug)
    except Unavailable:
        if stored := remembered.recall(store, slug):
            return stored
        raise


def get_all(store: Store) -> list[StoredSurvey]:
    return [stored for stored, _ in visible(store, COMMAND_LINE)]


def visible(store: Store, actor: Actor) -> list[tuple[StoredSurvey, SurveyRole]]:
    """List the surveys that somebody may see, newest first, each with their role in it."""
    with store.read() as transaction:
        found = offices.visible(transaction, actor)
    return [(_closed_if_due(store, stored), role) for stored, role in found]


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


def create(
    store: Store, survey: Survey, actor: Actor = COMMAND_LINE, simulated: bool = False
) -> StoredSurvey:
    with store.write() as transaction:
        check_storable(transaction, survey)
        stored = offices.add_survey(transaction, survey, actor, simulated)
        log.add_to_survey(transaction, actor, "new survey", stored, by_token="create survey")
    return stored


def free_slug(store: Store, wanted: str) -> str:
    """Return `wanted` or, if a survey has that address, `wanted` with the first free number."""
    with store.read() as transaction:
        return transaction.surveys.free_slug(wanted)


def _as_new(
    transaction: Transaction, survey: Survey, actor: Actor, may_be_shared: bool = True
) -> Survey:
    """Return this definition with a free address, and without a date that has passed."""
    wanted = offices.address_for(transaction, actor, survey.slug, may_be_shared)
    slug = transaction.surveys.free_slug(wanted)
    closes_at = None if is_past(survey.closes_at) else survey.closes_at
    check_storable(transaction, survey := survey.changed(slug=slug, closes_at=closes_at))
    return survey


def upload(store: Store, survey: Survey, actor: Actor) -> StoredSurvey:
    with store.write() as transaction:
        stored = offices.add_survey(transaction, _as_new(transaction, survey, actor), actor)
        log.add_to_survey(transaction, actor, "upload survey", stored)
    return stored


def _title_of_copy(transaction: Transaction, title: str, actor: Actor) -> str:
    taken = {stored.survey.title for stored, _ in offices.visible(transaction, actor)}
    endings = (f" (copy {number})" if number > 1 else " (copy)" for number in count(1))
    titles = (title[: _LONGEST_TITLE - len(ending)] + ending for ending in endings)
    return next(own for own in titles if own not in taken)


def copy(store: Store, slug: str, actor: Actor) -> StoredSurvey:
    """Add a copy that belongs to the actor. It is never shared unless the original is."""
    with store.write() as transaction:
        original = offices.owned(transaction, slug, actor)
        log.add_to_survey(transaction, actor, "copy survey", original)
        title = _title_of_copy(transaction, original.survey.title, actor)
        is_shared = transaction.offices.is_shared(original.series)
        survey = _as_new(transaction, original.survey.changed(title=title), actor, is_shared)
        stored = offices.add_survey(transaction, survey, actor, may_be_shared=is_shared)
        transaction.surveys.set_logo(stored.key, transaction.surveys.logo(original.key))
    return stored


def download(store: Store, stored: StoredSurvey, actor: Actor) -> Survey:
    log.add_download(store, actor, "download survey", stored)
    return stored.survey


def _draft(transaction: Transaction, slug: str, actor: Actor) -> StoredSurvey:
    """Find a survey that may still change. This guards all that respondents are promised."""
    stored = offices.owned(transaction, slug, actor)
    if stored.state != "draft":
        raise Conflict.at("state", f"this survey is {stored.state}, so it is frozen; make a copy")
    return stored


def edit(
    store: Store, slug: str, change: Change, actor: Actor, action: str = "edit survey"
) -> StoredSurvey:
    with store.write() as transaction:
        stored = _draft(transaction, slug, actor)
        survey = change(stored.survey)
        check_storable(transaction, survey, stored.key)
        transaction.surveys.replace(stored.key, survey)
        log.add_to_survey(transaction, actor, action, stored, by_token="replace survey")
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
        stored = _draft(transaction, slug, actor)
        if seen not in (None, version(stored.survey, transaction.surveys.unfinished(stored.key))):
            raise Conflict.at("state", "the draft has changed since you checked it; check it again")
        if is_past(stored.survey.closes_at):
            raise Conflict.at("closes_at", "the closing date has passed; change it or remove it")
        if stored.study.problems(stored.survey.by_id, stored.survey.shows_however_few):
            message = "the draft has changed, and no longer fits its weights or who is counted"
            raise Conflict.at("study", f"{message}; set them again")
        transaction.surveys.set_state(stored.key, "open")
        transaction.surveys.set_unfinished(stored.key, None)
        log.add_to_survey(transaction, actor, "open survey", stored)
    return replace(stored, state="open")


def set_closing_date(
    store: Store, slug: str, closes_at: object, actor: Actor = COMMAND_LINE
) -> StoredSurvey:
    """Move or remove the closing date of a draft or of an open survey."""
    with store.write() as transaction:
        stored = offices.owned(transaction, slug, actor)
        if stored.state == "closed" or is_due(stored):
            raise Conflict.at("state", "this survey is closed, and closing is final")
        survey = stored.survey.changed(closes_at=closes_at)
        if is_past(survey.closes_at):
            raise InvalidInput.at("closes_at", "must be in the future")
        log.add_to_survey(transaction, actor, "set closing date", stored)
        transaction.surveys.replace(stored.key, survey)
    return replace(stored, survey=survey)


def _close(
    store: Store, slug: str, should: Callable[[StoredSurvey], bool], actor: Actor
) -> StoredSurvey:
    with store.write() as transaction:
        stored = offices.owned(transaction, slug, actor)
        if not should(stored):
            return stored
        transaction.surveys.set_state(stored.key, "closed")
        log.add_to_survey(transaction, actor, "close survey", stored)
    if actor:
        _erase_traces(store)
    else:  # Whoever happened to find it due must not wait for other programs.
        _erase_traces(store, patience=0)
    return replace(stored, state="closed")


def close_survey(store: Store, slug: str, actor: Actor = COMMAND_LINE) -> StoredSurvey:
    def must_be_open(stored: StoredSurvey) -> bool:
        if stored.state != "open":
            raise Conflict.at("state", f"only an open survey can be closed; this is {stored.state}")
        return True

    return _close(store, slug, must_be_open, actor)


def delete(store: Store, slug: str, actor: Actor = COMMAND_LINE) -> None:
    with store.write() as transaction:
        stored = offices.owned(transaction, slug, actor)
        transaction.surveys.delete(stored.key)
        log.add_to_survey(transaction, actor, "delete survey", stored)
    _erase_traces(store)


def _erase_traces(store: Store, patience: float = 10.0) -> None:
    # The change itself is made, and `catch_up` will try the erasing again.
    with suppress(Unavailable):
        store.erase_traces(patience)


def catch_up(store: Store) -> bool:
    """Close the surveys whose date has passed, and finish erasing their order of arrival.

    Return False if something is left for the next call.
    """
    try:
        for stored in remembered.refresh(store):
            _closed_if_due(store, stored)
        return store.erase_traces(patience=1)
    except (Unavailable, NotFound):
        return False
