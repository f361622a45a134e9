"""`dpsurvey plan`: the margins that a survey will give, and a budget for it."""

import textwrap
from dataclasses import replace
from typing import Any, BinaryIO

import click

from dpsurvey.cli.tables import printable, text_table
from dpsurvey.errors import InvalidInput
from dpsurvey.model.plan import Plan
from dpsurvey.model.promise import odds_bound
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import advice
from dpsurvey.service.planning.forecasts import MARGIN_RATIO, Forecast
from dpsurvey.service.planning.noise_advice import NoiseAdvice
from dpsurvey.service.surveys import definitions

_ONE_QUESTION = {
    "slug": "example",
    "title": "Example",
    "questions": [{"id": "yes_no", "type": "yes_no", "text": "Any yes/no question"}],
}


def _margins(forecast: Forecast) -> str:
    plan = forecast.plan
    head = ["question", "dashboard", f"{plan.subgroup:.0%} subgroup", "released", "if proposed"]
    rows = [[*head, f"people for {100 * plan.margin:g}", "people for power"]]
    for found in forecast.questions:
        margins = (found.dashboard, found.subgroup, found.released, found.released_if_proposed)
        needed = (found.people_for_margin, found.people_for_power)
        rows.append(
            [
                found.id,
                *("-" if margin is None else f"{100 * margin:.1f}" for margin in margins),
                *("-" if people is None else f"{people:,}" for people in needed),
            ]
        )
    mix = ", ".join(f"{level} {part:.0%}" for level, part in forecast.level_mix.items())
    return (
        f"Margins in points to either side, at 95%, for {plan.people:,} people and a true share "
        f"of {100 * plan.expected_share:g}%:\n\n{text_table(rows)}\n\n"
        f"Assumed choice of levels: {mix}.\n"
        f"Power: {plan.power:.0%} to tell {100 * plan.detect:g}% from {100 * plan.baseline:g}%, "
        f"one-sided at {plan.alpha:g}."
    )


def _proposal(budgets: dict[str, float], forecast: Forecast, delta: float) -> str:
    rows = [["level", "budget", "all releases together shift the odds about one person by"]]
    for level, budget in budgets.items():
        odds = odds_bound(budget)
        shift = f"at most {odds:,g} times" if odds else "over a million times"
        rows.append([level, f"{budget:g}", shift + (f", but for delta {delta:g}" if delta else "")])
    return (
        f"Proposed budget, for released margins within {MARGIN_RATIO} times the dashboard's, at a "
        f"share of {forecast.share_per_release:g} for each release:\n\n{text_table(rows)}"
    )


def _noise(noise: NoiseAdvice, delta: float) -> str:
    text = (
        f"{noise.more_accurate.title()} noise is more accurate for {noise.releases:,} "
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
    return textwrap.fill(text, 96)


@click.command("plan")
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--people", type=int, help="How many will answer.")
@click.option(
    "--publish",
    help="Ids of the questions to publish, with commas.  [default: all but plain numbers]",
)
@click.option("--rounds", type=int, help="How many times each is published.  [default: 1]")
@click.option("--expected-share", type=float, help="The true share to assume.  [default: 0.5]")
@click.option("--subgroup", type=float, help="A subgroup's share of people.  [default: 0.25]")
@click.option("--margin", type=float, help="The margin wanted.  [default: 0.05]")
@click.option("--detect", type=float, help="A true share to tell from --baseline.  [default: 0.1]")
@click.option("--baseline", type=float, help="The share to tell --detect from.  [default: 0]")
@click.option("--power", type=float, help="The power wanted.  [default: 0.8]")
@click.option("--alpha", type=float, help="The one-sided significance level.  [default: 0.05]")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(file: BinaryIO | None, as_json: bool, **options: Any) -> None:
    """Show the margins that a survey will give, and propose a budget.

    FILE is a survey's definition. Without it, plan one yes/no question at the default levels.
    """
    survey = definitions.read(file) if file else Survey.parse(_ONE_QUESTION)
    given = {name: value for name, value in options.items() if value is not None}
    if "publish" in given:
        given["publish"] = [name.strip() for name in given["publish"].split(",") if name.strip()]
    if survey.plan is None and "people" not in given:
        raise InvalidInput.at("people", "say how many will answer")
    try:
        plan = Plan.parse((survey.plan.model_dump() if survey.plan else {}) | given)
        review = advice.review(survey.changed(plan=plan))
    except InvalidInput as refusal:
        # A fault at `publish[0]` or at `plan.publish` is a fault of the flag for `publish`.
        where = {p: next((f for f in given if f in p.path), p.where) for p in refusal.problems}
        raise InvalidInput(*(replace(p, where=where[p]) for p in where)) from None
    if as_json or review.forecast is None:
        click.echo(review.model_dump_json(indent=2))
        return
    parts = [_margins(review.forecast)]
    if review.forecast.proposed_budgets:
        parts.append(_proposal(review.forecast.proposed_budgets, review.forecast, survey.delta))
    if review.forecast.noise:
        parts.append(_noise(review.forecast.noise, survey.delta))
    for concern in review.concerns:
        text = printable(f"{concern.finding} {concern.remedy}")
        parts.append(textwrap.fill(text, 96, initial_indent="* ", subsequent_indent="  "))
    click.echo("\n\n".join(parts))
