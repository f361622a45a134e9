"""Keeping a design's levels and budget in step with the questions, as those are written."""

from collections.abc import Sequence

from dpsurvey.model.plan import DesignName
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


def _shape(survey: Survey) -> object:
    """Return all that a design is solved for, which leaves out the words."""
    return (
        survey.levels,
        survey.delta,
        [
            (
                question.type,
                question.bounds,
                [(item.answers, item.silences, item.randomized) for item in question.items],
                list(map(survey.number, question.inputs)),
            )
            for question in survey.questions
        ],
    )


def edited(
    earlier: Survey, typed: Survey, design: DesignName | None, publish: Sequence[str] | None
) -> tuple[Survey, list[str]]:
    """Carry a draft's plan over to its edited version. Return that, and notes on it.

    The levels and the budget follow the questions while there is a `design`. The builder drops
    that when the organiser sets them by hand. `publish` has the ids as they are after the edit.
    """
    if (plan := earlier.plan) is None:
        return typed, []
    plain = _still_plain(earlier, typed, plan.made_plain)
    if design == "plain":
        # Nothing marks a new question as sensitive here. All are taken to be, but for lists of
        # unordered options, which usually name groups. A change of type makes a question new,
        # because it is saved as a yes/no question before the organiser picks its type.
        types = {question.id: question.type for question in earlier.questions}
        new = [q for q in typed.questions if q.plain and types.get(q.id) != q.type]
        grouping = {q.id for q in new if not (q.is_yes_or_no or q.ordered or q.bounds)}
        grouping |= {q.id for q in typed.assigned_questions}
        unmarked = grouping & {q.id for q in earlier.questions if q.main_answer}
        plain = [name for name in plain if name not in unmarked]
        plain += [q.id for q in new if q.id not in grouping and q.id not in plain]
    is_plain = all(question.plain for question in typed.questions)
    design = None if design == "plain" and not is_plain else design
    survey = typed.changed(
        plan=switching.replanned(
            plan,
            design=design,
            publish=publish and [name for name in publish if name in typed.item_numbers],
            made_plain=plain or None,
            made_stored=_still_plain(earlier, typed, plan.made_stored) or None,
        )
    )
    if plan.design and not design:
        note = "The survey now differs from its design, so its levels and budget are left to you."
        return survey, [note]
    # A survey is saved as it is written, so its first randomized question may be yet to come.
    if _shape(survey) == _shape(earlier) or (is_plain and design != "plain"):
        return survey, []
    return solved_again(survey)
