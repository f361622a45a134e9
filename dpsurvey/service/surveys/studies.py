"""Changing a survey's weights and cuts. That costs no budget."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from dpsurvey.errors import Conflict, InvalidInput, Problem
from dpsurvey.model.accounts import COMMAND_LINE, Actor
from dpsurvey.model.study import MAX_CROSSED, Cuts, Study, Weights
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.service.access import log, offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store


def _refuse(problems: Iterable[Problem]) -> None:
    if found := list(problems):
        raise InvalidInput(*found)


def _cuts_for(stored: StoredSurvey, weights: Weights | None) -> Cuts:
    """Make a sealed survey's crossed questions follow its weights, unless others were chosen.

    Otherwise the organiser would learn only after closing that they cannot be used together.
    """
    cuts, survey = stored.study.cuts, stored.survey
    before, names = (tuple(own.totals if own else ()) for own in (stored.study.weights, weights))
    if not survey.sealed or are_cuts_fixed(stored) or {*before} == {*names}:
        return cuts
    if cuts.cross and {*cuts.cross} != {*before}:
        return cuts
    crossed = Cuts(only=cuts.only, cross=names if 1 < len(names) <= MAX_CROSSED else ())
    fits = not any(crossed.problems(survey.by_id, survey.shows_however_few))
    return crossed if fits else Cuts(only=cuts.only)


def are_cuts_fixed(stored: StoredSurvey) -> bool:
    """Return whether a seal has shown results, which other cuts could be subtracted from."""
    return stored.survey.sealed and stored.state == "closed"


def _with_weights(stored: StoredSurvey, weights: Weights | None) -> StoredSurvey:
    _refuse(weights.problems(stored.survey.by_id) if weights else ())
    return replace(stored, study=Study(weights=weights, cuts=_cuts_for(stored, weights)))


def _with_cuts(stored: StoredSurvey, cuts: Cuts) -> StoredSurvey:
    _refuse(cuts.problems(stored.survey.by_id, stored.survey.shows_however_few))
    if are_cuts_fixed(stored) and cuts != stored.study.cuts:
        raise Conflict.at(
            "sealed",
            "this survey is sealed and closed, so who is counted and which questions can be "
            "used together are fixed. Otherwise one result could be subtracted from another",
        )
    return replace(stored, study=Study(weights=stored.study.weights, cuts=cuts))


def _change(
    store: Store, slug: str, actor: Actor, changed: Callable[[StoredSurvey], StoredSurvey]
) -> StoredSurvey:
    life_cycle.get(store, slug)  # This closes a survey whose closing date has passed.
    with store.write() as transaction:
        after = changed(before := offices.owned(transaction, slug, actor))
        if after.study != before.study:
            transaction.surveys.set_study(after.key, after.study)
        if after.study.weights != before.study.weights:
            log.add_to_survey(transaction, actor, "set weights", after)
        if after.study.cuts != before.study.cuts:
            log.add_to_survey(transaction, actor, "set cuts", after)
    return after


def set_weights(
    store: Store, slug: str, weights: Weights | None, actor: Actor = COMMAND_LINE
) -> StoredSurvey:
    return _change(store, slug, actor, lambda stored: _with_weights(stored, weights))


def set_cuts(store: Store, slug: str, cuts: Cuts, actor: Actor = COMMAND_LINE) -> StoredSurvey:
    return _change(store, slug, actor, lambda stored: _with_cuts(stored, cuts))


def set_both(
    store: Store, slug: str, weights: Weights | None, cuts: Cuts | None, seen: str, actor: Actor
) -> StoredSurvey:
    """Set the weights and any cuts, unless the study no longer has the version that was `seen`."""

    def changed(stored: StoredSurvey) -> StoredSurvey:
        after = _with_weights(stored if cuts is None else _with_cuts(stored, cuts), weights)
        if seen != stored.study.version and after.study != stored.study:
            raise Conflict(
                "nothing was saved, because these settings were changed in another tab, or by "
                "somebody else. What you typed is still here. Save again to replace theirs"
            )
        return after

    return _change(store, slug, actor, changed)
