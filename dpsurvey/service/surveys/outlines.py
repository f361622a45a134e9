"""Reading and changing the outline of a survey's reports. That costs no budget."""

from dpsurvey.errors import Conflict, InvalidInput, Problem
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.outline import Outline
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import log, offices
from dpsurvey.store import Store


def get(store: Store, stored: StoredSurvey) -> Outline:
    with store.read() as transaction:
        return transaction.surveys.outline(stored.key)


def replace(
    store: Store, slug: str, outline: Outline, actor: Actor = COMMAND_LINE, seen: str | None = None
) -> Outline:
    """Replace the outline. With `seen`, refuse if the stored one no longer has that version."""
    with store.write() as transaction:
        stored = offices.owned(transaction, slug, actor)
        if stored.state == "draft":
            raise Conflict.at("state", "a draft has no report yet; open the survey first")
        for place, finding in enumerate(outline.findings):
            if finding.question not in stored.survey.item_numbers:
                where = ("findings", place, "question")
                raise InvalidInput(Problem(where, "is not a question that has results"))
        before = transaction.surveys.outline(stored.key)
        if outline == before:
            return outline
        if seen not in (None, before.version):
            raise Conflict("the report has been changed since you opened this page")
        transaction.surveys.set_outline(stored.key, outline)
        log.add_to_survey(transaction, actor, "edit report", stored)
    return outline
