"""Making a draft of an imported form, and recording which of its questions are sensitive."""

from collections.abc import Collection, Mapping
from typing import Any

from dpsurvey.errors import NotFound
from dpsurvey.model.accounts import Actor
from dpsurvey.model.question_types import MAX_RANDOMIZED_OPTIONS
from dpsurvey.model.questions import Question
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import log, offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store


def can_be_randomized(question: Question) -> bool:
    return len(question.choices) <= MAX_RANDOMIZED_OPTIONS


def _as_imported(survey: Survey) -> dict[str, Any]:
    """Return the definition without what the steps that follow an import change."""
    later: Any = {"slug": True, "plan": True, "questions": {"__all__": {"randomized"}}}
    return survey.model_dump(exclude=later)


def make_draft(store: Store, survey: Survey, actor: Actor) -> StoredSurvey:
    """Add a draft, unless an unedited one of this form is there. So a repeat adds nothing."""
    wanted = _as_imported(survey)
    with store.write() as transaction:
        for stored, role in offices.visible(transaction, actor):
            is_like = stored.state == "draft" and stored.survey.title == survey.title
            if is_like and role == "owner" and _as_imported(stored.survey) == wanted:
                return stored
        slug = transaction.surveys.free_slug(offices.address_for(transaction, actor, survey.slug))
        life_cycle.check_storable(transaction, survey := survey.changed(slug=slug))
        stored = offices.add_survey(transaction, survey, actor)
        log.add_to_survey(transaction, actor, "upload survey", stored)
    return stored


def _marked(survey: Survey, sensitive: Mapping[str, bool]) -> Survey:
    questions, protected = survey.definition()["questions"], set[str]()
    for question, fields in zip(survey.questions, questions, strict=True):
        if can_be_randomized(question):
            follows_protected = not protected.isdisjoint(question.inputs)
            fields["randomized"] = sensitive.get(question.id, question.randomized) or (
                follows_protected
            )
        if fields["randomized"] or not question.stored:
            protected.add(question.id)
    return survey.changed(questions=questions)


def mark_sensitive(
    store: Store,
    slug: str,
    mark: str,
    shown: Collection[str],
    ticked: Collection[str],
    actor: Actor,
) -> StoredSurvey:
    """Randomize the ticked ones of the questions shown, and their follow-ups, but not the others.

    `mark` tells this draft from a later one at the same address.
    """
    if offices.look_up(store, slug, actor)[0].mark != mark:
        raise NotFound.at("slug", "this draft has been deleted; import the form again")
    sensitive = {name: name in ticked for name in shown}
    return life_cycle.edit(store, slug, lambda survey: _marked(survey, sensitive), actor)
