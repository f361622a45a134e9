"""`dpsurvey audit`: measure each mechanism's privacy loss."""

import json
import math
from dataclasses import asdict

import click

from dpsurvey.audit import FALSE_ALARM, Audit, Loss, Sensitivity, audit
from dpsurvey.cli.tables import text_table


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
    rows = [["Privacy loss", "Unit", "Claimed", "At least", ""]]
    for loss in result.losses:
        figures = f"{loss.claimed:.3f}", f"{loss.lower_bound:.3f}"
        rows.append([loss.mechanism, loss.unit, *figures, verdict[loss.passed]])
    rows += [[""] * 5, ["Sensitivity", "Norm", "Stated", "Found", ""]]
    for row in result.sensitivities:
        figures = str(row.stated), f"{row.found:.0f}"
        rows.append([row.mechanism, row.norm, *figures, verdict[row.passed]])
    click.echo(text_table(rows, left=(0, 1, 4)) + "\n")
    if result.passed:
        click.echo("No claim was refuted. An audit can find faults; it cannot prove their absence.")
    else:
        click.echo("A claim is false. Publish nothing from this installation, and report this.")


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
