"""`dpsurvey backup`."""

from pathlib import Path

import click

from dpsurvey.cli.options import data_folder
from dpsurvey.service import backups


@click.command("backup")
@click.argument("file", type=click.Path(dir_okay=False, path_type=Path))
@data_folder
def command(file: Path, data: Path) -> None:
    """Copy the database to FILE, a new private file. The server may be running."""
    backups.back_up(data, file)
