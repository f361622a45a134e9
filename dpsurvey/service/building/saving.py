"""Saving the builder's work as it is typed: as the draft if it is valid, and otherwise aside."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import Annotated

from pydantic import Field

from dpsurvey.errors import Conflict, InvalidInput, Unavailable
from dpsurvey.model.accounts import Actor
from dpsurvey.model.base import Frozen
from dpsurvey.model.merges import Merge
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.access import log
from dpsurvey.service.building import merging
from dpsurvey.service.building.beginning import addresses_for
from dpsurvey.service.building.faults import faults_of
from dpsurvey.service.building.reading import work_of
from dpsurvey.service.building.unfinished import Draft, Unfinished
from dpsurvey.service.building.work import Fault, Work
from dpsurvey.service.building.writing import Written
from dpsurvey.service.planning import following
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store, Transaction

_NOT_SHOWN = {"closes_at", "colour"}
_ACTION = "edit survey"
_ONE_SITTING = timedelta(hours=1)


class Edit(Frozen):
    """What a page sends. `base` is its work as it was when the draft had this `version`."""

    survey: Annotated[str, Field(pattern="^[0-9a-f]{32}$")]  # its mark
    version: str
    base: Work
    work: Work
    prefer: merging.Side | None = None


@dataclass(frozen=True)
class Outcome:
    """The state of a draft for the builder. If there are `clashes`, nothing has been saved."""

    draft: Draft
    work: Work
    faults: list[Fault] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    clashes: list[str] = field(default_factory=list)
    changed_elsewhere: bool = False


def _with_merges(survey: Survey, written: Written) -> Survey:
    """Attach the merges that still fit. The others stay in the working copy, for an undo."""
    merges: list[Merge] = []
    for own in written.work.merges:
        with suppress(InvalidInput):
            merge = Merge.parse(own.model_dump() | written.answers(own))
            merges += [] if merge.problem(survey.by_id, merges) else [merge]
    return survey.changed(merges=merges) if merges else survey


def _checked(store: Store, draft: Draft, written: Written) -> tuple[Survey | None, list[Fault]]:
    try:
        hidden = draft.stored.survey.model_dump(include=_NOT_SHOWN)
        survey = _with_merges(Survey.parse(written.definition | hidden), written)
        with store.read() as transaction:
            life_cycle.check_storable(transaction, survey, draft.stored.key)
    except (InvalidInput, Conflict) as refusal:
        return None, faults_of(written, refusal.problems)
    return survey, []


def view(store: Store, stored: StoredSurvey, actor: Actor) -> Outcome:
    with store.read() as transaction:
        draft = Draft.find(transaction, stored.mark, actor)
    work, clashes = draft.current()
    faults = _checked(store, draft, Written(work))[1] if draft.unfinished else []
    return Outcome(draft, work, faults, clashes=clashes)


def _meaning(work: Work) -> object:
    written = Written(work)
    merges = [own.model_dump() | written.answers(own) for own in work.merges]
    return written.definition, work.design, work.publish and written.ids(work.publish), merges


def _joined(draft: Draft, edit: Edit) -> Outcome:
    """Join the page's work with whatever another tab, the Plan tab or the API has done since."""
    theirs, clashes = draft.current(edit.prefer)
    if clashes or (edit.version == draft.version and not edit.prefer):
        return Outcome(draft, edit.work, clashes=clashes)
    if _meaning(theirs) == (mine := _meaning(edit.work)):  # It was sent twice.
        return Outcome(draft, edit.work)
    work, clashes = merging.merged(edit.base, edit.work, theirs, edit.prefer)
    if clashes or _meaning(work) == mine:
        return Outcome(draft, edit.work, clashes=clashes)
    return Outcome(draft, work, changed_elsewhere=True)


def _with_address(store: Store, draft: Draft, work: Work, actor: Actor) -> Work:
    """Fill an empty address in from the title. The draft's own address counts as free."""
    if work.slug.strip():
        return work.model_copy(update={"slug": work.slug.strip()})
    with store.read() as transaction:
        own = draft.stored.survey.slug
        addresses = addresses_for(transaction, actor, work.title)
        free = (a for a in addresses if a == own or not transaction.surveys.find(a))
        return work.model_copy(update={"slug": next(free)})


def _judged(store: Store, joined: Outcome, base: Work, actor: Actor) -> Outcome:
    """Work out what the draft is to become."""
    draft, earlier = joined.draft, joined.draft.stored.survey
    written = Written(work := _with_address(store, draft, joined.work, actor))
    if _meaning(work) == _meaning(draft.saved):
        return replace(joined, draft=Draft(draft.stored, None), work=work)
    typed, faults = _checked(store, draft, written)
    if typed is None:
        if draft.unfinished:
            earlier_base = Unfinished.model_validate_json(draft.unfinished).base
            base = merging.with_keys_of(earlier_base, base, work)
        kept = Unfinished(base=merging.with_keys_of(draft.saved, base, work), work=work)
        aside = Draft(draft.stored, kept.model_dump_json())
        return replace(joined, draft=aside, work=work, faults=faults)
    publish = None if work.publish is None else written.ids(work.publish)
    survey, notes = following.edited(earlier, typed, work.design, publish)
    if len(survey.merges or ()) < len(earlier.merges or ()):
        notes.append("Merged options in the results were removed with their question or option.")
    work = work.model_copy(update={"design": survey.plan and survey.plan.design})
    if survey.levels != typed.levels:
        work = work.model_copy(update={"levels": work_of(survey).levels})
    saved = Draft(replace(draft.stored, survey=survey), None)
    return replace(joined, draft=saved, work=work, notes=notes)


def _log_once(transaction: Transaction, actor: Actor, stored: StoredSurvey) -> None:
    """Log an edit, unless this person's edit of the last hour is the latest news of the survey."""
    slug = stored.survey.slug
    latest = next((own for own in transaction.log.newest(50) if own.subject == slug), None)
    is_mine = latest and (latest.actor, latest.action) == (str(actor), _ACTION)
    if not (latest and is_mine and datetime.now(UTC) - latest.at < _ONE_SITTING):
        log.add_to_survey(transaction, actor, _ACTION, stored)


def _contents(draft: Draft) -> object:
    return draft.stored.survey.definition(), draft.unfinished


def _swapped(store: Store, before: Draft, after: Draft, actor: Actor) -> bool:
    """Store the new state, unless the draft is no longer as it was."""
    if _contents(before) == _contents(after):
        return True
    key, mark = before.stored.key, before.stored.mark
    with store.write() as transaction:
        holder = transaction.surveys.find(after.stored.survey.slug)
        is_taken = holder is not None and holder.key != key
        if is_taken or _contents(Draft.find(transaction, mark, actor)) != _contents(before):
            return False
        transaction.surveys.replace(key, after.stored.survey)
        transaction.surveys.set_unfinished(key, after.unfinished)
        _log_once(transaction, actor, before.stored)
    return True


def save(store: Store, edit: Edit, actor: Actor) -> Outcome:
    """Save a page's work. Fitting a design is slow, so it is done before the write begins."""
    for _ in range(3):
        with store.read() as transaction:
            draft = Draft.find(transaction, edit.survey, actor)
        if (joined := _joined(draft, edit)).clashes:
            return joined
        outcome = _judged(store, joined, edit.base, actor)
        if _swapped(store, draft, outcome.draft, actor):
            return outcome
    raise Unavailable("This draft is being changed elsewhere just now. Try again.")
