"""Setting the designs side by side, and recommending one."""

from collections.abc import Iterator

from pydantic import Field

from dpsurvey.model.base import Frozen
from dpsurvey.model.levels import Level
from dpsurvey.model.plan import DesignName, Plan
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import designs, needs, protection, switching
from dpsurvey.service.planning.accuracy import Accuracy, accuracy
from dpsurvey.service.planning.publication import splitting_question
from dpsurvey.service.planning.wording import about, named, percent


class Offer(Frozen):
    """One design, as it would be for this survey."""

    name: DesignName
    title: str
    accuracy: Accuracy
    protections: list[protection.Protection]
    shortfall: str | None = Field(description="Says so if it lacks a protection that is needed.")
    levels: tuple[Level, ...]
    changes: list[str] = Field(description="What applying it would change; empty if it is in use.")


class Comparison(Frozen):
    wanted_margin: float
    wanted_group_margin: float | None
    need: str = Field(description="Those margins in a sentence.")
    findings: list[str] = Field(description="What to know first, such as that randomizing fails.")
    recommended: DesignName | None = Field(description="Null if no design would be of any use.")
    offers: list[Offer]


def _recommended(offers: list[Offer], rarest: float) -> Offer | None:
    """Pick the first design that meets the need, but put the protection that is needed first.

    That protection is given up only if no design that has it gives even a rough answer.
    """
    rough = [own for own in offers if own.accuracy.margin <= needs.rough_margin(rarest)]
    candidates = [own for own in rough if not own.shortfall] or rough
    meeting = (own for own in candidates if own.accuracy.meets_need)
    return next(meeting, min(candidates, key=lambda own: own.accuracy.margin, default=None))


def _people_needed(survey: Survey, rarest: float) -> str:
    assert survey.plan
    need, takes = needs.Need(survey, survey.plan, rarest), []
    for people, limit in need.limits.items():
        if (needed := need.people_for(survey.levels, limit)) > people:
            whom = "people" if people == survey.plan.people else "in the smallest group"
            takes.append(f"{about(needed)} {whom}")
    return " and ".join(takes) or "fewer published questions"


def _findings(
    surveys: dict[DesignName, Survey], offers: dict[DesignName, Offer], plan: Plan, rarest: float
) -> Iterator[str]:
    plain_plan = surveys["plain"].plan or plan
    if "fixed" not in offers:
        yield "No question is randomized. Mark the sensitive ones so, to compare more designs."
    elif not (lightest := offers["fixed"].accuracy).meets_need:
        yield "Randomizing cannot tell you what you need."
        takes = _people_needed(surveys["fixed"], rarest)
        yield f"Even at the lightest level it would take {takes}."
        if (hardest := surveys["fixed"].question(lightest.question)).items[0].answers > 2:
            yield f"Fewer options in {named(surveys['fixed'], [hardest])} would help."
    elif "choice" not in offers:
        yield "There are too few people to let respondents choose their level."
    if not any(offer.accuracy.meets_need for offer in offers.values()):
        takes = _people_needed(surveys["plain"], rarest)
        yield f"Plain questions fall short{' too' * ('fixed' in offers)}: they would take {takes}."
    if plan.smallest_group and plan.smallest_group < (least := needs.least_group(plan)):
        yield (
            f"No design can report on a group of {plan.smallest_group:,}, so groups are left out. "
            f"Merge them into groups of {least:,} or more."
        )
    elif needs.planned_group(plan) and not splitting_question(surveys["plain"], plain_plan):
        yield "To report on groups, add a plain question that asks which one a person is in."


def _reason(best: Offer | None) -> Iterator[str]:
    """Explain a recommendation that is not simply the most private design that does the job."""
    if best is None:
        yield "No design would give a result that you could act on, so none is recommended."
    elif best.shortfall:
        yield (
            "No design gives both a usable result and the protection that you asked for. Use the "
            "recommended one only if respondents can do without that protection."
        )
    elif not best.accuracy.meets_need:
        yield "The recommended design gives a rough answer, with the protection that you asked for."


def compare(survey: Survey) -> Comparison | None:
    """Compare the designs for the survey's plan, or return None if it names no rarest share."""
    if (plan := survey.plan) is None or (rarest := plan.rarest) is None:
        return None
    made = {name: designs.designed(survey, plan, name) for name in designs.TITLES}
    surveys = {name: own for name, own in made.items() if own}
    offers = {
        name: Offer(
            name=name,
            title=designs.TITLES[name],
            accuracy=accuracy(own, rarest),
            protections=protection.protections(own),
            shortfall=protection.shortfall(own, plan),
            levels=own.levels,
            changes=switching.changes(survey, own),
        )
        for name, own in surveys.items()
    }
    best = _recommended(shown := list(offers.values()), rarest)
    return Comparison(
        wanted_margin=needs.wanted_margin(rarest),
        wanted_group_margin=needs.GROUP_MARGIN if needs.planned_group(plan) else None,
        need=f"To tell {percent(rarest)} from nothing, you need {needs.in_words(plan, rarest)}.",
        findings=[*_findings(surveys, offers, plan, rarest), *_reason(best)],
        recommended=best.name if best else None,
        offers=shown,
    )
