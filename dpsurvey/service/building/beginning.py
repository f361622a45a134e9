"""Making the draft that the builder then works on."""

import re
import unicodedata
from collections.abc import Iterator
from itertools import count

from dpsurvey.model.accounts import Actor
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import log, offices
from dpsurvey.service.building.reading import work_of
from dpsurvey.service.building.unfinished import Unfinished
from dpsurvey.store import Store, Transaction

_NO_QUESTION_YET = "Your first question will be here."


def addresses_for(transaction: Transaction, actor: Actor, title: str) -> Iterator[str]:
    """Go through the addresses that suit a title, the best first."""
    plain = unicodedata.normalize("NFKD", title).encode("ascii", "ignore").decode().lower()
    wanted = "-".join(re.findall(r"[a-z0-9]+", plain))[:40].strip("-") or "survey"
    wanted = offices.address_for(transaction, actor, wanted)
    return (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))


def _emptied(survey: Survey) -> str:
    """Return unfinished work that has none of the survey's questions."""
    base = work_of(survey)
    return Unfinished(base=base, work=base.model_copy(update={"entries": []})).model_dump_json()


def create(store: Store, model: Survey, title: str, is_empty: bool, actor: Actor) -> StoredSurvey:
    """Add a draft like `model`. If there is one already that nobody has changed, return that.

    So a double click makes one survey. A draft must have a question, so an empty one has a
    stand-in until the organiser has written one.
    """
    titled = model.changed(title=title)
    if is_empty:
        questions = [own.model_dump() | {"text": _NO_QUESTION_YET} for own in titled.questions]
        titled = titled.changed(questions=questions[:1])
    with store.write() as transaction:
        addresses = addresses_for(transaction, actor, titled.title)
        while True:
            survey = titled.changed(slug=next(addresses))
            unfinished = _emptied(survey) if is_empty else None
            if (found := transaction.surveys.find(survey.slug)) is None:
                break
            is_same = found.state == "draft" and found.survey.definition() == survey.definition()
            is_own = offices.role_in(transaction, actor, found) == "owner"
            if is_same and is_own and transaction.surveys.unfinished(found.key) == unfinished:
                return found
        stored = offices.add_survey(transaction, survey, actor)
        transaction.surveys.set_unfinished(stored.key, unfinished)
        log.add_to_survey(transaction, actor, "new survey", stored)
    return stored
