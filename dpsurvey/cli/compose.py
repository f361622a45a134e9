"""`dpsurvey compose`: what a plan of releases costs."""

import json
from dataclasses import asdict

import click

from dpsurvey.cli.tables import text_table
from dpsurvey.privacy.composition import Exponential, Gaussian, Laplace, PlannedStep, compose

_LABELS = {
    "basic": "Basic",
    "advanced": "Advanced",
    "zcdp": "zCDP",
    "renyi": "Renyi",
    "renyi_continuous": "Renyi, were the noise continuous",
}

Pairs = tuple[tuple[int, float], ...]


@click.command("compose")
@click.option(
    "--laplace",
    type=(int, float),
    multiple=True,
    metavar="COUNT EPSILON",
    help="Releases with Laplace noise, or by any epsilon-DP mechanism.",
)
@click.option(
    "--exponential",
    type=(int, float),
    multiple=True,
    metavar="COUNT EPSILON",
    help="Choices by the exponential mechanism.",
)
@click.option(
    "--gaussian",
    type=(int, float),
    multiple=True,
    metavar="COUNT SIGMA",
    help="Releases with Gaussian noise of SIGMA times their sensitivity.",
)
@click.option("--delta", default=1e-6, show_default=True, help="The delta of the whole plan.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(
    laplace: Pairs, exponential: Pairs, gaussian: Pairs, delta: float, as_json: bool
) -> None:
    """Compare ways of adding up a plan of releases. Each kind may be given several times."""
    plan: list[PlannedStep] = [
        *(Laplace(*pair) for pair in laplace),
        *(Exponential(*pair) for pair in exponential),
        *(Gaussian(*pair) for pair in gaussian),
    ]
    if not plan:
        raise click.UsageError("Give at least one release, such as --laplace 50 0.05.")
    result = compose(plan, delta)
    if as_json:
        click.echo(json.dumps({**asdict(result), "best": result.best}, allow_nan=False))
        return
    rows = []
    for name, label in _LABELS.items():
        value = getattr(result, name)
        shown = "n/a" if value is None else format(value, ".3f" if 0.1 <= value < 1e6 else ".3g")
        rows.append([label, f"{shown:>8}", "least" if name == result.best else ""])
    click.echo(f"Epsilon of the whole plan at delta = {delta:g}\n{text_table(rows)}")
