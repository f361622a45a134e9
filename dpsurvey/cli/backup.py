"""`dpsurvey backup`."""

from pathlib import Path

import click

from dpsurvey.cli.options import place
from dpsurvey.service import backups
from dpsurvey.store import Place


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@place
def command(file: Path, data: Place) -> None:
    """Copy the database to FILE, a new private file. The server may be running."""
    backups.back_up(data, file)
