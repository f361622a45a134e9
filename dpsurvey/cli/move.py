"""`dpsurvey move`."""

from pathlib import Path

import click

from dpsurvey.cli.options import data_folder, database_url
from dpsurvey.service import backups
from dpsurvey.store import DatabaseUrl


@click.command("move")
@data_folder
@database_url("An empty PostgreSQL database, as postgresql://USER@HOST/NAME.", required=True)
def command(data: Path, database: str) -> None:
    """Move everything in a data folder into an empty PostgreSQL database.

    Open surveys stay open, and links, accounts and tokens go on working. The folder cannot be
    served afterwards, since two copies could each spend the same budget.
    """
    surveys, responses = backups.move(data, DatabaseUrl(database))
    click.echo(f"Moved. Surveys: {surveys}. Responses: {responses}.")
    click.echo(f"Serve from the database now, and delete {data} once you are satisfied.")
