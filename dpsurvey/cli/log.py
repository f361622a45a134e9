"""`dpsurvey log`."""

from pathlib import Path

import click

from dpsurvey.cli._existing import existing_store
from dpsurvey.cli.options import data_folder
from dpsurvey.service import activity


@click.command("log")
@click.option(
    "--last", type=click.IntRange(min=1), default=100, show_default=True, help="How many entries."
)
@data_folder
def command(last: int, data: Path) -> None:
    """Print what organisers did, oldest first: when (UTC), who, what, and to what."""
    with existing_store(data) as store:
        for entry in reversed(activity.newest(store, last)):
            when = f"{entry.at:%Y-%m-%dT%H:%M:%SZ}"
            click.echo("\t".join((when, entry.actor, entry.action, entry.subject)))
