"""The changes to a draft that answer a concern, each of which can be applied as it stands."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass

from dpsurvey.errors import InvalidInput
from dpsurvey.model.levels import PRESETS, Level
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import comparing, designs, margins, switching
from dpsurvey.service.planning.advice import Review
from dpsurvey.service.planning.concerns import Concern
from dpsurvey.service.planning.joint_forecasts import SOUND_BUDGET
from dpsurvey.service.planning.noise_advice import SUGGESTED_DELTA
from dpsurvey.service.planning.publication import Publication
from dpsurvey.service.planning.wording import kept, named, points, shift


@dataclass(frozen=True)
class Remedy:
    """`survey` is the draft with the remedy applied, so the remedy is known to be valid."""

    name: str
    label: str
    effect: str
    survey: Survey


def _by_hand(survey: Survey) -> Survey:
    """Leave the design, which would otherwise undo the change when a question is next edited."""
    return survey.changed(plan=survey.plan and switching.replanned(survey.plan, design=None))


def _design(survey: Survey, review: Review) -> Iterator[Remedy]:
    compared = comparing.compare(survey)
    needs_accuracy = any(concern.kind == "need" for concern in review.concerns)
    for offer in compared.offers if compared and survey.plan else ():
        is_better = offer.accuracy.meets_need or not needs_accuracy
        if survey.plan and offer.changes and is_better and not offer.shortfall:
            if made := designs.designed(survey, survey.plan, offer.name):
                label = f"Use the design “{offer.title}”"
                yield Remedy("design", label, " ".join(offer.changes), made)
            return


def _smaller_groups(survey: Survey, review: Review) -> Iterator[Remedy]:
    assert survey.plan
    size = survey.plan.smallest_group or survey.plan.people
    effect = "It is easier to guess a person's answers from a result about fewer people."
    with suppress(InvalidInput):
        lowered = survey.changed(smallest_group=size)
        yield Remedy("smallest_group", f"Show results from {size} people up", effect, lowered)


def _narrower_margins(survey: Survey, review: Review) -> Iterator[Remedy]:
    assert review.forecast
    plan, found = review.forecast.plan, max(review.forecast.questions, key=lambda q: q.dashboard)

    def margin(changed: Survey) -> float:
        question = changed.by_id[found.id]
        return margins.dashboard_margin(changed.levels, question, plan.people, plan.expected_share)

    def with_levels(name: str, label: str, levels: list[Level]) -> Iterator[Remedy]:
        if levels and margin(changed := survey.changed(levels=levels)) < 0.99 * found.dashboard:
            effect = f"A yes or no is then kept {kept(levels)}, for {points(margin(changed))}."
            yield Remedy(name, label, effect, _by_hand(changed))

    least_budget = min(level.budget for level in survey.levels)
    fixed = [level.model_copy(update={"budget": least_budget}) for level in PRESETS["fixed"]]
    yield from with_levels("fixed", "Offer one fixed level", fixed)
    strictest = min(survey.levels, key=lambda level: level.epsilon)
    others = [level for level in survey.levels if level != strictest]
    yield from with_levels("drop_level", "Drop the most private level", others)
    if plain := switching.with_plain(survey, found.id):
        label = f"Stop randomizing {named(survey, [survey.by_id[found.id]])}"
        effect = (
            f"Its margin is then {points(margin(plain))}, but its answers are stored as given, "
            "and nobody can deny theirs."
        )
        yield Remedy("plain", label, effect, _by_hand(plain))


def _with_budget(name: str, label: str, changed: Survey) -> Remedy:
    budget = max(level.budget for level in changed.levels)
    effect = f"All releases together then shift the odds about a person by {shift(budget)}."
    if (plan := changed.plan) and (published := Publication(changed, plan)).questions:
        case = (plan.expected_share, plan.people)
        widest = max(published.margin(question, *case) for question in published.questions)
        effect += f" Published margins are up to {points(widest)}."
    return Remedy(name, label, effect, _by_hand(changed))


def _larger_budget(survey: Survey, review: Review) -> Iterator[Remedy]:
    joint = review.forecast and review.forecast.joint
    budget = min((joint and joint.proposed_budget) or SOUND_BUDGET, SOUND_BUDGET)
    if budget > min(level.budget for level in survey.levels):
        changed = margins.with_budget(survey, budget)
        yield _with_budget("raise_budget", f"Set the budget to {budget:g}", changed)


def _smaller_budget(survey: Survey, review: Review) -> Iterator[Remedy]:
    budgets = {level.id: min(level.budget, SOUND_BUDGET) for level in survey.levels}
    changed = margins.with_budgets(survey, budgets)
    yield _with_budget("lower_budget", f"Lower the budget to {SOUND_BUDGET:g}", changed)


def _smaller_delta(survey: Survey, review: Review) -> Iterator[Remedy]:
    effect = "Published margins become somewhat wider."
    changed = survey.changed(delta=SUGGESTED_DELTA)
    yield Remedy("delta", "Lower that chance to one in a million", effect, changed)


def _required(survey: Survey, review: Review) -> Iterator[Remedy]:
    optional = [q for q in survey.stored_questions if q.optional and q.randomized]
    questions = [
        q.model_dump() | ({"optional": False} if q in optional else {}) for q in survey.questions
    ]
    effect = "Anybody can still leave without sending. Check that your ethics rules allow it."
    with suppress(InvalidInput):
        changed = survey.changed(questions=questions)
        yield Remedy("required", f"Make {named(survey, optional)} required", effect, changed)


def _seal(survey: Survey, review: Review) -> Iterator[Remedy]:
    if not survey.sealed:
        effect = "You then see no estimates until it closes, and cannot export the records."
        yield Remedy("seal", "Seal the survey", effect, survey.changed(sealed=True))


_FOR_KIND: dict[str, Callable[[Survey, Review], Iterator[Remedy]]] = {
    "protection": _design,
    "need": _design,
    "withheld": _smaller_groups,
    "margin": _narrower_margins,
    "budget": _larger_budget,
    "promise": _smaller_budget,
    "delta": _smaller_delta,
    "optional": _required,
    "total": _seal,
    "singling_out": _seal,
}


def for_concern(survey: Survey, review: Review, concern: Concern) -> list[Remedy]:
    """List the remedies for one of the review's concerns. It may have none."""
    find = _FOR_KIND.get(concern.kind)
    return list(find(survey, review)) if find else []
