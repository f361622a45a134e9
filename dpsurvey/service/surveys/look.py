"""A survey's logo and colour, and the few words that can be corrected in any state."""

from typing import Literal

from dpsurvey.errors import Conflict
from dpsurvey.model.accounts import Actor
from dpsurvey.model.corrections import CORRECTABLE_WORDS, Corrections
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import log, offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store

_IN_THE_LOG = {"title": "title", "description": "introduction", "support_contacts": "contacts"}


def logo(store: Store, stored: StoredSurvey) -> bytes | None:
    with store.read() as transaction:
        return transaction.surveys.logo(stored.key)


def _changes(before: Corrections, after: Corrections) -> list[str]:
    return ["change colour"] * (before.colour != after.colour) + [
        f"correct {_IN_THE_LOG[name]}" + (f" ({language})" if len(after.words) > 1 else "")
        for language, words in after.words.items()
        for name in CORRECTABLE_WORDS
        if getattr(words, name) != getattr(before.words[language], name)
    ]


def correct(
    store: Store,
    slug: str,
    wanted: Corrections,
    actor: Actor,
    new_logo: bytes | Literal["keep"] | None = "keep",
    seen: str | None = None,
) -> None:
    """Make the corrections, and log each one. `new_logo` comes from `logos.from_upload`.

    `seen` is the version that the organiser started from. If somebody has made other corrections
    since then, these are refused, so that those are not undone unseen.
    """
    with store.write() as transaction:
        stored = offices.owned(transaction, slug, actor)
        survey, before = wanted.applied_to(stored.survey), Corrections.of(stored.survey)
        if changes := _changes(before, Corrections.of(survey)):
            if seen not in (None, before.version):
                raise Conflict("this survey was changed after this page was loaded")
            life_cycle.check_storable(transaction, survey, stored.key)
            transaction.surveys.replace(stored.key, survey)
        if new_logo != "keep" and new_logo != transaction.surveys.logo(stored.key):
            transaction.surveys.set_logo(stored.key, new_logo)
            changes.append("change logo" if new_logo else "remove logo")
        for change in changes:
            log.add_to_survey(transaction, actor, change, stored)
