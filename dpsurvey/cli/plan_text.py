"""A survey's plan as text for the terminal."""

import textwrap
from collections.abc import Iterable, Iterator

from dpsurvey.cli.tables import printable, text_table
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning.advice import Review
from dpsurvey.service.planning.comparing import Comparison, Offer
from dpsurvey.service.planning.forecasts import Forecast
from dpsurvey.service.planning.margins import MARGIN_RATIO
from dpsurvey.service.planning.noise_advice import NoiseAdvice
from dpsurvey.service.planning.wording import points, shift


def paragraphs(texts: Iterable[str | None], first: str = "") -> str:
    """Wrap each text, starting it with `first`, and put one under the other."""
    return "\n".join(
        textwrap.fill(printable(text), 96, initial_indent=first, subsequent_indent=" " * len(first))
        for text in texts
        if text
    )


def _offer(offer: Offer, recommended: bool) -> str:
    found = offer.accuracy
    group = f", {points(found.group_margin)} in the smallest group" if found.group_margin else ""
    if group and not found.groups_published:
        group += " (on the dashboard only)"
    lines = [
        offer.shortfall,
        f"Margin: {points(found.margin)}{group}. "
        f"It {'meets' if found.meets_need else 'misses'} the need.",
        f"A result would read: {found.example}",
        *(
            f"{'Protected' if own.holds else 'Not protected'} from the {own.party}: {own.promise}"
            for own in offer.protections
        ),
        " ".join(offer.changes) or "The survey has this design.",
    ]
    mark = ", recommended" + " with a weaker promise" * bool(offer.shortfall) if recommended else ""
    return f"{offer.title} (--design {offer.name}){mark}\n{paragraphs(lines, '  - ')}"


def _designs(designs: Comparison | None) -> Iterator[str]:
    if designs is None:
        yield "To compare designs, give the rarest share that matters, as in --rarest 0.05."
        return
    yield paragraphs([" ".join(designs.findings), designs.need])
    yield from (_offer(offer, offer.name == designs.recommended) for offer in designs.offers)


def _margins(forecast: Forecast) -> str:
    plan = forecast.plan
    joint = {found.id: found for found in forecast.joint.questions} if forecast.joint else {}
    head = ["question", "dashboard", f"{plan.subgroup:.0%} subgroup", "joint", "if proposed"]
    head += ["one by one", "if proposed", f"people for {100 * plan.margin:g}", "for power"]
    rows = [head]
    for found in forecast.questions:
        own = joint.get(found.id)
        margins: list[float | None] = [found.dashboard, found.subgroup]
        margins += [own.released, own.released_if_proposed] if own else [None, None]
        margins += [found.released, found.released_if_proposed]
        needed = (found.people_for_margin, found.people_for_power)
        rows.append(
            [
                found.id,
                *("-" if margin is None else f"{100 * margin:.1f}" for margin in margins),
                *("-" if people is None else f"{people:,}" for people in needed),
            ]
        )
        if among := found.among_asked:
            margin = f"{100 * among.dashboard:.1f}" if among.dashboard < 1 else "too few"
            needed = (among.people_for_margin, among.people_for_power)
            counts = ("-" if people is None else f"{people:,}" for people in needed)
            rows.append([f"{found.id}, of those asked", margin, *"-----", *counts])
    mix = ", ".join(f"{level} {part:.0%}" for level, part in forecast.level_mix.items())
    return (
        f"The survey as it is. Margins in points, at 95%, for {plan.people:,} people and a true "
        f"share of {100 * plan.expected_share:g}%:\n\n{text_table(rows)}\n\n"
        f"Assumed choice of levels: {mix}.\n"
        f"Power: {plan.power:.0%} to tell {100 * plan.detect:g}% from {100 * plan.baseline:g}%, "
        f"one-sided at {plan.alpha:g}."
    )


def _gaps(forecast: Forecast) -> str:
    plan, size = forecast.plan, f"{100 * forecast.planned_gap:.3g}"
    rows = [["comparison", "smallest gap", f"power for {size}", f"people for {size}"]]
    for own in forecast.gaps:
        name = " against ".join(own.questions)
        rows.append(
            [
                name if own.questions[1:] else f"{name}, by {own.assigned}",
                f"{100 * own.smallest_gap:.1f}" if own.smallest_gap else "too few",
                f"{own.power:.0%}",
                f"{own.people_for_power:,}" if own.people_for_power else "-",
            ]
        )
    return (
        f"The experiment. Gaps in points that are found {plan.power:.0%} of the time, from a true "
        f"share of {100 * plan.expected_share:g}%:\n\n{text_table(rows)}"
    )


def _proposals(forecast: Forecast, delta: float) -> Iterator[str | None]:
    if (joint := forecast.joint) is None:
        return
    if joint.proposed_budget is None:
        yield f"No budget keeps published margins within {MARGIN_RATIO} times the dashboard's."
    else:
        yield (
            f"Proposed budget: {joint.proposed_budget:g} for every level, which keeps a joint "
            f"release{', with its groups,' if joint.by else ''} within {MARGIN_RATIO} times the "
            "dashboard's margins. All releases together "
            f"then shift the odds about one person by {shift(joint.proposed_budget)}"
            + (f", but for delta {delta:g}." if delta else ".")
        )
        yield joint.warning
    if forecast.proposed_budgets:
        yield (
            f"Releases made one by one, at a share of {forecast.share_per_release:g} each, would "
            f"take {max(forecast.proposed_budgets.values()):g}."
        )
        yield forecast.warning


def _noise(noise: NoiseAdvice, delta: float) -> str:
    text = (
        f"{noise.more_accurate.title()} noise is more accurate for {noise.releases:,} single "
        f"release{'s' * (noise.releases > 1)}. With the present budget, the mean margin is "
        f"{100 * noise.laplace:.1f} with Laplace noise at delta 0, and {100 * noise.gaussian:.1f} "
        f"with Gaussian noise at delta {noise.delta:g}."
    )
    if noise.gaussian_from:
        text += f" Gaussian noise wins from about {noise.gaussian_from:,} such releases."
    if noise.more_accurate == "gaussian" and not delta:
        text += f' To use it, set "delta": {noise.delta:g}, a chance that the promise fails.'
    elif noise.more_accurate == "laplace" and delta:
        text += ' Set "delta": 0 for that, which is also the stronger promise.'
    return text


def report(survey: Survey, review: Review) -> str:
    parts = [*_designs(review.designs), paragraphs(own.finding for own in review.combinations)]
    if forecast := review.forecast:
        parts += [_margins(forecast), _gaps(forecast) if forecast.gaps else ""]
        parts.append(paragraphs(_proposals(forecast, survey.delta)))
        parts.append(paragraphs([_noise(forecast.noise, survey.delta) if forecast.noise else None]))
    parts += [paragraphs([f"{own.finding} {own.remedy}"], "* ") for own in review.concerns]
    return "\n\n".join(filter(None, parts))
