"""Making sensitive questions plain and back again, and saying what differs between two drafts."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Any

from dpsurvey.errors import InvalidInput
from dpsurvey.model.links import affected_by
from dpsurvey.model.plan import Plan
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.wording import kept, named


def replanned(plan: Plan, **fields: Any) -> Plan:
    return Plan.parse(plan.model_dump() | fields)


def made_plain(survey: Survey, plan: Plan) -> Survey:
    """Make every question plain, and note in the plan which were not, so that it can be undone.

    Nothing plain may come from an answer that is not stored, so those answers become stored too.
    """
    was_plain, was_stored = plan.made_plain or (), plan.made_stored or ()
    plain = [q.id for q in survey.questions if not q.plain or q.id in was_plain]
    stored = [q.id for q in survey.questions if not q.stored or q.id in was_stored]
    return survey.changed(
        questions=[
            q.model_dump() | {"randomized": False, "stored": True} for q in survey.questions
        ],
        plan=replanned(plan, made_plain=plain or None, made_stored=stored or None),
    )


def with_plain(survey: Survey, question_id: str) -> Survey | None:
    """Make one question plain, or return None if it is so already or may not be."""
    if survey.plan is None or survey.by_id[question_id].plain:
        return None
    questions = [
        q.model_dump() | ({"randomized": False} if q.id == question_id else {})
        for q in survey.questions
    ]
    plain = dict.fromkeys([*(survey.plan.made_plain or ()), question_id])
    with suppress(InvalidInput):
        return survey.changed(questions=questions, plan=replanned(survey.plan, made_plain=[*plain]))
    return None


def _protected(
    survey: Survey, plan: Plan, ids: Collection[str], unstored: Collection[str]
) -> Survey:
    """Randomize these questions and all that depend on them, and stop storing the `unstored`."""
    changing = {question.id for question in affected_by(survey.questions, ids) if question.plain}
    questions = [
        q.model_dump()
        | ({"randomized": True, "stored": q.id not in unstored} if q.id in changing else {})
        for q in survey.questions
    ]
    publish = plan.publish and [name for name in plan.publish if name not in unstored]
    left = [
        q.id
        for q in survey.questions
        if q.id in (plan.made_plain or ()) and q.plain and q.id not in changing
    ]
    plan = replanned(plan, publish=publish, made_plain=left or None, made_stored=None)
    return survey.changed(questions=questions, plan=plan)


def randomized_again(survey: Survey, plan: Plan) -> Survey:
    """Undo `made_plain`. A question that can no longer be randomized stays plain, and noted."""
    if not plan.made_plain:
        return survey.changed(plan=plan)
    used = {name for question in survey.questions for name in question.inputs}
    unstored = used.intersection(plan.made_stored or (), plan.made_plain)
    with suppress(InvalidInput):
        return _protected(survey, plan, plan.made_plain, unstored)
    possible: list[str] = []
    for name in plan.made_plain:
        with suppress(InvalidInput):
            _protected(survey, plan, [*possible, name], unstored.intersection([*possible, name]))
            possible.append(name)
    return _protected(survey, plan, possible, unstored.intersection(possible))


def _budgets(survey: Survey) -> str:
    budgets = sorted({level.budget for level in survey.levels})
    return f"{budgets[0]:.3g}" + (f"–{budgets[-1]:.3g}" if len(budgets) > 1 else "")


def _question_changes(before: Survey, after: Survey) -> Iterator[str]:
    pairs = list(zip(before.questions, after.questions, strict=True))
    for words, changed in (
        ("Makes {} plain.", [new for old, new in pairs if new.plain and not old.plain]),
        ("Stores the answers to {}.", [new for old, new in pairs if new.stored > old.stored]),
        ("Randomizes {}.", [new for old, new in pairs if old.plain and new.stored > new.plain]),
        ("Stops storing {}.", [new for old, new in pairs if new.stored < old.stored]),
    ):
        if changed:
            yield words.format(named(after, changed))


def changes(before: Survey, after: Survey) -> list[str]:
    """Say what a design changes in a draft. The list is empty if the draft has that design."""
    found = list(_question_changes(before, after))
    old, new = ([(own.id, own.label, own.epsilon) for own in s.levels] for s in (before, after))
    if old != new:
        randomizes = any(item.randomized for item in after.items)
        found.append(
            f"Sets levels that keep a yes or no {kept(after.levels)}."
            if randomizes
            else "Leaves no level to choose."
        )
    if {level.budget for level in before.levels} != {level.budget for level in after.levels}:
        found.append(f"Changes the budget from {_budgets(before)} to {_budgets(after)}.")
    if after.sealed != before.sealed:
        found.append("Seals the survey: no estimates until it closes, and no export of records.")
    if after.smallest_group != before.smallest_group:
        found.append(f"Withholds any result about fewer than {after.smallest_group} people.")
    if after.randomize_on != before.randomize_on:
        found.append("Randomizes on the device, which needs JavaScript.")
    return found
