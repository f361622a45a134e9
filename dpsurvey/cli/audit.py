"""`dpsurvey audit`: measure each mechanism's privacy loss."""

import json
import math
from dataclasses import asdict

import click

from dpsurvey.audit import FALSE_ALARM, Audit, Loss, Sensitivity, audit


def _row(row: Loss | Sensitivity) -> dict[str, object]:
    fields = {name: None if value == math.inf else value for name, value in asdict(row).items()}
    return {**fields, "passed": row.passed}


def _print_json(result: Audit) -> None:
    document = {
        "passed": result.passed,
        "false_alarm": FALSE_ALARM,
        "mechanisms": [_row(loss) for loss in result.losses],
        "sensitivities": [_row(sensitivity) for sensitivity in result.sensitivities],
    }
    click.echo(json.dumps(document, allow_nan=False))


def _print_tables(result: Audit) -> None:
    verdict = {True: "ok", False: "EXCEEDED"}
    click.echo(f"{'Privacy loss':<36}{'Unit':<14}{'Claimed':>13}{'At least':>13}")
    for loss in result.losses:
        figures = f"{loss.claimed:>13.3f}{loss.lower_bound:>13.3f}"
        click.echo(f"{loss.mechanism:<36}{loss.unit:<14}{figures}  {verdict[loss.passed]}")
    click.echo(f"\n{'Sensitivity':<36}{'Norm':<14}{'Stated':>13}{'Found':>13}")
    for row in result.sensitivities:
        figures = f"{row.stated:>13}{row.found:>13.0f}"
        click.echo(f"{row.mechanism:<36}{row.norm:<14}{figures}  {verdict[row.passed]}")
    if result.passed:
        click.echo(
            "\nNo claim was refuted. An audit can find faults; it cannot prove their absence."
        )
    else:
        click.echo("\nA claim is false. Publish nothing from this installation, and report this.")


@click.command("audit")
@click.option("--json", "as_json", is_flag=True, help="Print JSON.")
def command(as_json: bool) -> None:
    """Measure each mechanism's privacy loss; fail if one exceeds its claim."""
    if not as_json:
        click.echo("Running every mechanism. This takes about half a minute.", err=True)
    result = audit()
    (_print_json if as_json else _print_tables)(result)
    if not result.passed:
        raise SystemExit(1)
