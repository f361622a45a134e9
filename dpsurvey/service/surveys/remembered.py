"""The open surveys as this process last saw them.

They spare a submission its reads, and let a form keep its answers while the database is away. What
is remembered may be out of date, so only the store decides whether a response counts.
"""

from weakref import WeakKeyDictionary

from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store import Store

_BY_STORE: WeakKeyDictionary[Store, dict[str, StoredSurvey]] = WeakKeyDictionary()


def recall(store: Store, slug: str) -> StoredSurvey | None:
    return _BY_STORE.get(store, {}).get(slug)


def note(store: Store, slug: str, stored: StoredSurvey | None) -> None:
    """Remember what has just been found at an address."""
    known = _BY_STORE.setdefault(store, {})
    if stored and stored.state == "open":
        known[slug] = stored
    else:
        known.pop(slug, None)


def refresh(store: Store) -> list[StoredSurvey]:
    """Return all open surveys, reading only those that have changed."""
    known = {(own.key, own.revision): own for own in list(_BY_STORE.get(store, {}).values())}
    with store.read() as transaction:
        revisions = transaction.surveys.open_revisions().items()
        found = [known.get(pair) or transaction.surveys.with_key(pair[0]) for pair in revisions]
    surveys = [own for own in found if own]
    _BY_STORE[store] = {own.survey.slug: own for own in surveys}
    return surveys
