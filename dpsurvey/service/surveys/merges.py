"""Changing a survey's merges, which can be done in any state and costs no budget."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from dpsurvey.errors import InvalidInput
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.merges import Merge
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import log, offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store


def _change(
    store: Store, slug: str, merges_for: Callable[[Survey], Sequence[Merge]], actor: Actor
) -> StoredSurvey:
    with store.write() as transaction:
        stored = offices.owned(transaction, slug, actor)
        survey = stored.survey.changed(merges=merges_for(stored.survey))
        if survey.merges != stored.survey.merges:
            life_cycle.check_storable(transaction, survey, stored.key)
            transaction.surveys.replace(stored.key, survey)
            log.add_to_survey(transaction, actor, "set merges", stored)
    return replace(stored, survey=survey)


def set_all(
    store: Store, slug: str, merges: Sequence[Merge], actor: Actor = COMMAND_LINE
) -> StoredSurvey:
    return _change(store, slug, lambda _: merges, actor)


def _without(merge: Merge, survey: Survey) -> list[Merge]:
    return [other for other in survey.merges or () if not merge.is_of_same_options(other)]


def add(store: Store, slug: str, merge: Merge, actor: Actor) -> None:
    """Add a merge. It replaces any of the same options, so a repeat at most changes the label.

    A headline replaces the question's earlier one.
    """

    def with_merge(survey: Survey) -> list[Merge]:
        earlier = survey.headline_of(merge.question) if merge.headline else None
        others = [other for other in _without(merge, survey) if other != earlier]
        if problem := merge.problem(survey.by_id, others):
            raise InvalidInput(problem)
        return [*others, merge]

    _change(store, slug, with_merge, actor)


def remove(store: Store, slug: str, merge: Merge, actor: Actor) -> None:
    """Remove the merge of these options, if there still is one."""
    _change(store, slug, lambda survey: _without(merge, survey), actor)
