"""`dpsurvey log`: printing what organisers did."""

from contextlib import closing

import click

from dpsurvey.cli.options import place
from dpsurvey.service.access import log
from dpsurvey.store import Place, open_store


@click.command("log")
@click.option(
    "--last", type=click.IntRange(min=1), default=100, show_default=True, help="How many entries."
)
@place
def command(last: int, data: Place) -> None:
    """Print what organisers did, oldest first: when (UTC), who, what, and to what."""
    with closing(open_store(data, create=False)) as store:
        for entry in reversed(log.newest(store, last)):
            when = f"{entry.at:%Y-%m-%dT%H:%M:%SZ}"
            click.echo("\t".join((when, entry.actor, entry.action, entry.subject)))
