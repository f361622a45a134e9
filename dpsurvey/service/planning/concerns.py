"""What to think over about accuracy before a survey opens, each point with a remedy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from dpsurvey.analysis.planning import USELESS_MARGIN, expected_margin
from dpsurvey.analysis.tally import Design
from dpsurvey.model.levels import PRESETS
from dpsurvey.model.plan import Plan
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import needs, switching
from dpsurvey.service.planning.accuracy import accuracy
from dpsurvey.service.planning.forecasts import Forecast
from dpsurvey.service.planning.margins import MARGIN_RATIO, dashboard_margin, level_mix
from dpsurvey.service.planning.publication import Publication, keeps_ratio, serves
from dpsurvey.service.planning.wording import about, named, percent, points


@dataclass(frozen=True)
class Concern:
    kind: str
    finding: str
    remedy: str


_UNPLANNED = Concern(
    "plan",
    "You have not said how many people will answer, so the margins are unknown. Randomizing is "
    "costly: 150 people at the default levels give about ±15 points on a yes/no question.",
    "Fill in the plan. It takes one number.",
)


def _margin(epsilons: Sequence[float | None], outcomes: int, survey: Survey, plan: Plan) -> float:
    """Return the margin that a question would have with other epsilons or other outcomes."""
    sizes = plan.people * level_mix(survey.levels)
    return expected_margin(Design.of_epsilons(epsilons, outcomes), sizes, plan.expected_share)


def _useless_margins(survey: Survey, forecast: Forecast) -> Iterator[Concern]:
    plan = forecast.plan
    margins = {found.id: found for found in forecast.questions}
    wide = [q for q in survey.stored_questions if margins[q.id].dashboard > USELESS_MARGIN]
    if not wide:
        return
    worst = max(wide, key=lambda question: margins[question.id].dashboard)
    remedies = []
    if needed := margins[worst.id].people_for_margin:
        remedies.append(f"ask {needed:,} people ({points(plan.margin)})")
    at_fixed = dashboard_margin(PRESETS["fixed"], worst, plan.people, plan.expected_share)
    if at_fixed < 0.99 * margins[worst.id].dashboard:
        remedies.append(f"offer one fixed level, Strong ({points(at_fixed)})")
    if worst.randomized:
        if worst.items[0].answers > 2:
            remedies.append("use fewer options")
        if len(survey.levels) > 1:
            remedies.append("drop the most private level")
    if switching.with_plain(survey, worst.id):
        if_plain = _margin([None] * len(survey.levels), 2, survey, plan)
        remedies.append(
            "ask it as a plain question, which you can read and only central noise "
            f"protects in public ({points(if_plain)})"
        )
    yield Concern(
        "margin",
        f"With {plan.people:,} people, {named(survey, wide)} will be too uncertain to act "
        f"on: up to {points(margins[worst.id].dashboard)} on the dashboard."
        + (f" It takes {about(needed)} people for {points(plan.margin)}." if needed else ""),
        f"For {named(survey, [worst])}: {'; or '.join(remedies)}.",
    )


def _follow_ups(survey: Survey, forecast: Forecast) -> Iterator[Concern]:
    among = {found.id: found.among_asked for found in forecast.questions if found.among_asked}
    if not (wide := [name for name, own in among.items() if own.dashboard > USELESS_MARGIN]):
        return
    worst = among[name := max(wide, key=lambda name: among[name].dashboard)]
    result = "no result" if worst.dashboard >= 1 else f"a margin of {points(worst.dashboard)}"
    needed = worst.people_for_margin
    yield Concern(
        "follow_up",
        f"Few people may be asked {named(survey, (survey.by_id[own] for own in wide))}. If "
        f"{percent(worst.asked)} are asked {named(survey, [survey.by_id[name]])}, expect {result} "
        "among them."
        + (
            f" It takes {about(needed)} people for {points(forecast.plan.margin)}."
            if needed
            else ""
        ),
        "Ask more people, or read such a question only as a share of everybody.",
    )


def _unmet_needs(survey: Survey, plan: Plan) -> Iterator[Concern]:
    if plan.rarest and not (found := accuracy(survey, plan.rarest)).meets_need:
        group = (
            f", and {points(found.group_margin)} in the smallest group"
            if found.group_margin
            else ""
        )
        yield Concern(
            "need",
            f"Something that {percent(plan.rarest)} of people experience will be measured to "
            f"{points(found.margin)}{group}. You need {needs.in_words(plan, plan.rarest)}.",
            "Ask more people, or expect only a rough answer."
            if plan.design
            else "Use one of the designs that the plan compares.",
        )


def _small_budget(survey: Survey, forecast: Forecast) -> Iterator[Concern]:
    plan, joint = forecast.plan, forecast.joint
    if joint is None:
        return
    together = points(max(found.released for found in joint.questions))
    if not keeps_ratio(survey, plan, slack=1.01)(Publication(survey, plan, bool(joint.by))):
        need = needs.Need(survey, plan, plan.rarest) if plan.design and plan.rarest else None
        if need and serves(need)(Publication(survey, plan)):
            return  # The design has only the budget that the need takes.
        remedy = "Use the budget that the plan proposes, or publish fewer questions."
        if joint.warning or not joint.proposed_budget:
            remedy = "Publish fewer questions or ask more people, as no budget that promises "
            remedy += "anything is large enough."
        groups = " for everybody, and more in groups" if joint.by else ""
        finding = f"The budget is small for what you plan to publish: up to {together}{groups}."
        yield Concern("budget", finding, remedy)
    elif all(level.budget == level.epsilon for level in survey.levels):
        # Nobody has chosen this budget, and it leaves little room for releases made one by one.
        alone = [(found.released or 0, found.dashboard) for found in forecast.questions]
        if noisy := [own for own, dashboard in alone if own > 1.01 * MARGIN_RATIO * dashboard]:
            yield Concern(
                "budget",
                f"The budget is enough to publish everything at once, at up to {together}. "
                f"Published one by one, results would have up to {points(max(noisy))}.",
                "Publish them together, as the Publish tab proposes.",
            )


def _optional(survey: Survey, plan: Plan) -> Iterator[Concern]:
    optional = [q for q in survey.stored_questions if q.optional and q.randomized]
    if not optional:
        return
    item = min((question.items[0] for question in optional), key=lambda item: item.outcomes)
    wider, narrower = (
        _margin(survey.epsilons(item), item.outcomes - fewer, survey, plan) for fewer in (0, 1)
    )
    cost = wider / narrower
    yield Concern(
        "optional",
        f"Skipping is randomized like any answer, so “optional” costs accuracy on "
        f"{named(survey, optional)}: the margin is up to {cost - 1:.0%} wider, and making up for "
        f"that takes {cost**2 - 1:.0%} more people.",
        "Make them required, unless your ethics rules say otherwise: the randomizing already "
        "gives deniability, and anybody can leave without sending.",
    )


def about_accuracy(survey: Survey, forecast: Forecast | None) -> list[Concern]:
    if forecast is None:
        return [_UNPLANNED, *_optional(survey, Plan(people=10_000))]
    return [
        *_unmet_needs(survey, forecast.plan),
        *_useless_margins(survey, forecast),
        *_follow_ups(survey, forecast),
        *_small_budget(survey, forecast),
        *_optional(survey, forecast.plan),
    ]
