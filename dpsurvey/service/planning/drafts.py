"""Changing a draft by its plan: saving the plan, applying a design, and combining questions."""

import hashlib
from collections.abc import Callable, Sequence

from dpsurvey.errors import Conflict, InvalidInput
from dpsurvey.model.accounts import Actor
from dpsurvey.model.plan import Plan
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.planning import (
    advice,
    combining,
    designs,
    following,
    joint_forecasts,
    margins,
    protection,
    remedies,
    switching,
)
from dpsurvey.service.planning.wording import weak_budget_warning
from dpsurvey.service.surveys import definitions, life_cycle
from dpsurvey.store import Store

CHANGED = "the survey has changed in the meantime; look at its plan again"
_STAND_INS = (
    {"id": "yes_no", "type": "yes_no", "text": "Any yes/no question"},
    {"id": "group", "type": "choice", "text": "Group", "options": ["A", "B"], "randomized": False},
)


def stand_in(with_groups: bool = False) -> Survey:
    """Return a survey to plan with while there are no real questions."""
    questions = _STAND_INS[: 1 + with_groups]
    return Survey.parse({"slug": "example", "title": "Example", "questions": questions})


def beginning(starter: str, plan: Plan | None) -> Survey:
    """Return what a new survey begins as: a starter or a stand-in, with its plan and design."""
    survey = definitions.starters().get(starter) or stand_in(bool(plan and plan.smallest_group))
    survey = survey.changed(plan=plan)
    return with_design(survey) if plan and plan.design else survey


def planned(survey: Survey, plan: Plan) -> Survey:
    """Attach a new plan, which keeps the old one's record of a design unless it has its own."""
    record = {"design", "made_plain", "made_stored"} - plan.model_fields_set
    kept_record = survey.plan.model_dump(include=record) if survey.plan else {}
    return survey.changed(plan=switching.replanned(plan, **kept_record))


def with_design(survey: Survey) -> Survey:
    """Apply the design that the survey's plan names, or refuse one that is not on offer."""
    if survey.plan is None or survey.plan.design is None:
        raise InvalidInput.at("design", "is required")
    if survey.plan.rarest is None:
        raise InvalidInput.at("rarest", "is required, because a design is solved for it")
    if (made := designs.designed(survey, survey.plan, survey.plan.design)) is None:
        raise InvalidInput.at("design", "is not one of those on offer for this plan")
    return made


def notes_on(before: Survey, after: Survey) -> list[str]:
    """Say what applying a design has changed, and where its promise is weak."""
    lacking = protection.shortfall(after, after.plan) if after.plan else None
    weak = weak_budget_warning(max(level.budget for level in after.levels))
    return list(filter(None, [*switching.changes(before, after), lacking, weak]))


def fingerprint(survey: Survey) -> str:
    """Sum up the plan and questions that designs are solved for, which applying one leaves alone.

    A page sends it back, so that a second tab cannot apply a design other than the one it showed.
    """
    plan = survey.plan and survey.plan.model_dump(exclude={"design", "made_plain", "made_stored"})
    questions = [q.model_dump(exclude={"randomized", "stored"}) for q in survey.questions]
    return hashlib.sha256(repr((plan, questions)).encode()).hexdigest()[:16]


def _change(
    store: Store, slug: str, change: Callable[[Survey], Survey], actor: Actor, action: str
) -> StoredSurvey:
    """Edit a draft, but do the solving first, as other surveys' responses wait for the edit."""
    before = life_cycle.get(store, slug)
    after = change(before.survey) if before.state == "draft" else before.survey

    def swap(survey: Survey) -> Survey:
        if survey.definition() not in (before.survey.definition(), after.definition()):
            raise Conflict.at("state", CHANGED)
        return after

    return life_cycle.edit(store, slug, swap, actor, action)


def save_plan(store: Store, slug: str, plan: Plan, actor: Actor) -> None:
    def save(survey: Survey) -> Survey:
        return survey.with_plan(planned(survey, plan).plan or plan)

    life_cycle.edit(store, slug, save, actor, "plan survey")


def adopt_proposal(store: Store, slug: str, actor: Actor) -> float:
    """Give a draft the proposed budget, but none that promises next to nothing, and return it."""

    def adopt(survey: Survey) -> Survey:
        proposed = joint_forecasts.propose_budget(survey, survey.plan)[0] if survey.plan else None
        if proposed is None:
            raise Conflict.at("plan", "there is no proposed budget for this plan")
        return margins.with_budget(survey, min(proposed, joint_forecasts.SOUND_BUDGET))

    return _change(store, slug, adopt, actor, "adopt budget").survey.levels[0].budget


def apply_remedy(store: Store, slug: str, name: str, seen: str, actor: Actor) -> list[str]:
    """Apply a remedy that was offered for the version `seen`. Return notes on what it changed."""
    notes: list[str] = []
    unfinished = life_cycle.unfinished(store, life_cycle.get(store, slug))

    def apply(survey: Survey) -> Survey:
        if life_cycle.version(survey, unfinished) == seen:
            review = advice.review(survey)
            for concern in review.concerns:
                for remedy in remedies.for_concern(survey, review, concern):
                    if remedy.name == name:
                        fitted, notes[:] = following.solved_again(remedy.survey)
                        notes.insert(0, f"Done: {remedy.label}. {remedy.effect}")
                        return fitted
        raise Conflict.at("state", "the draft has changed since you checked it; check it again")

    _change(store, slug, apply, actor, "apply remedy")
    return notes


def apply_design(store: Store, slug: str, plan: Plan, actor: Actor) -> StoredSurvey:
    """Give a draft this plan, and the design that the plan names."""
    if plan.design is None:
        raise InvalidInput.at("design", "is required")
    return _change(store, slug, lambda s: with_design(planned(s, plan)), actor, "apply design")


def apply_shown_design(store: Store, slug: str, name: str, shown: str, actor: Actor) -> None:
    """Apply a design for the draft's own plan. `shown` is the fingerprint of what was compared."""

    def apply(survey: Survey) -> Survey:
        if survey.plan is None or fingerprint(survey) != shown:
            raise Conflict.at("state", CHANGED)
        return with_design(survey.changed(plan=switching.replanned(survey.plan, design=name)))

    _change(store, slug, apply, actor, "apply design")


def combine(
    store: Store, slug: str, sources: Sequence[str], store_sources: bool, actor: Actor
) -> list[str]:
    """Add a suggested combined question. Return notes on what else that has changed."""
    notes: list[str] = []

    def add(survey: Survey) -> Survey:
        added = combining.combined(survey, sources, store_sources)
        added, notes[:] = following.solved_again(added)
        return added

    _change(store, slug, add, actor, "combine questions")
    return notes
