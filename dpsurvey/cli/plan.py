"""`dpsurvey plan`: designs for what a survey must tell, its margins, and a budget for it."""

import json
from dataclasses import replace
from typing import Any, BinaryIO, get_args

import click

from dpsurvey.cli import plan_text
from dpsurvey.errors import InvalidInput
from dpsurvey.model.plan import DesignName, Party, Plan
from dpsurvey.service.planning import advice, drafts
from dpsurvey.service.surveys import definitions


@click.command("plan")
@click.argument("file", type=click.File("rb"), required=False)
@click.option("--people", type=int, help="How many will answer.")
@click.option("--rarest", type=float, help="The rarest share that matters. It brings up designs.")
@click.option("--smallest-group", type=int, help="People in the smallest group to report on.")
@click.option(
    "--protect-from",
    type=click.Choice(get_args(Party)),
    help="Whom respondents must be protected from.  [default: organiser]",
)
@click.option(
    "--design",
    type=click.Choice(get_args(DesignName)),
    help="Print the definition with this design applied, instead of the plan.",
)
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
    """Compare designs for a survey, show its margins, and propose a budget.

    FILE is a survey's definition. Without it, plan one yes/no question at the default levels.
    """
    survey = definitions.read(file) if file else drafts.stand_in(bool(options["smallest_group"]))
    given = {name: value for name, value in options.items() if value is not None}
    if "publish" in given:
        given["publish"] = [name.strip() for name in given["publish"].split(",") if name.strip()]
    if survey.plan is None and "people" not in given:
        raise InvalidInput.at("people", "say how many will answer")
    try:
        plan = Plan.parse((survey.plan.model_dump() if survey.plan else {}) | given)
        survey = survey.changed(plan=plan)
        made = drafts.with_design(survey) if "design" in given else None
    except InvalidInput as refusal:
        # A fault at `publish[0]` or at `plan.publish` is a fault of the flag for `publish`.
        where = {p: next((f for f in given if f in p.path), p.where) for p in refusal.problems}
        raise InvalidInput(*(replace(p, where=where[p]) for p in where)) from None
    if made:
        click.echo(json.dumps(made.definition(), ensure_ascii=False, indent=1))
        click.echo(plan_text.paragraphs(drafts.notes_on(survey, made)), err=True)
        return
    review = advice.review(survey, with_designs=True)
    click.echo(review.model_dump_json(indent=2) if as_json else plan_text.report(survey, review))
