"""Keeping a design's levels and budget in step with the questions, as those are written."""

import hashlib
from collections.abc import Sequence

from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import designs, switching
from dpsurvey.service.planning.wording import kept, weak_budget_warning


def solved_again(survey: Survey) -> tuple[Survey, list[str]]:
    """Fit the levels and the budget of the survey's design to its questions, and say so."""
    plan = survey.plan
    if plan is None or plan.design is None or plan.rarest is None:
        return survey, []
    fitted = designs.solved(survey, plan.design, plan.rarest)
    fitted = fitted or designs.with_needed_budget(survey, plan, plan.rarest)
    if fitted.levels == survey.levels:
        return survey, []
    budget = fitted.levels[0].budget
    note = f"To fit these questions, the budget is now {budget:g}"
    if [own.epsilon for own in fitted.levels] != [own.epsilon for own in survey.levels]:
        note += f", and a yes or no is kept {kept(fitted.levels)} instead of {kept(survey.levels)}"
    return fitted, list(filter(None, [f"{note}.", weak_budget_warning(budget)]))


def _still_plain(earlier: Survey, edited: Survey, ids: Sequence[str] | None) -> list[str]:
    """Find these plain questions again after an edit, which may have changed an id or a text."""
    texts = {q.text for q in earlier.questions if q.id in (ids or ()) and q.id not in edited.by_id}
    return [q.id for q in edited.questions if q.plain and (q.id in (ids or ()) or q.text in texts)]


def edited(earlier: Survey, typed: Survey) -> tuple[Survey, list[str]]:
    """Carry a draft's plan and design over to its edited version. Return that, and notes on it.

    The design's levels and budget follow the questions, until the organiser sets them by hand.
    """
    survey = typed.with_plan_of(earlier)
    if (plan := survey.plan) is None:
        return survey, []
    plain = _still_plain(earlier, survey, plan.made_plain)
    if plan.design == "plain":
        # Nothing marks a new question as sensitive here. All are taken to be, but for lists of
        # unordered options, which usually name groups.
        new = (q for q in survey.questions if q.plain and q.id not in earlier.by_id)
        plain += [
            q.id for q in new if (q.is_yes_or_no or q.ordered or q.bounds) and q.id not in plain
        ]
    stored = _still_plain(earlier, survey, plan.made_stored)
    plan = switching.replanned(plan, made_plain=plain or None, made_stored=stored or None)
    is_plain = all(question.plain for question in survey.questions)
    if plan.design and (survey.levels != earlier.levels or is_plain != (plan.design == "plain")):
        note = "The survey now differs from its design, so its levels and budget are left to you."
        return survey.changed(plan=switching.replanned(plan, design=None)), [note]
    survey = survey.changed(plan=plan)
    is_same = survey.definition()["questions"] == earlier.definition()["questions"]
    return (survey, []) if is_same else solved_again(survey)


def version(survey: Survey) -> str:
    """Sum up what the builder edits, so that a save can tell whether that changed meanwhile."""
    edited_fields = survey.model_dump_json(exclude={"plan", "merges"})
    return hashlib.sha256(edited_fields.encode()).hexdigest()[:16]


def is_repeat(earlier: Survey, typed: Survey) -> bool:
    """Return whether this has been saved already, but for levels that a design has fitted since."""
    if earlier.plan and earlier.plan.design:
        typed = typed.changed(levels=earlier.levels)
    return version(typed) == version(earlier)
