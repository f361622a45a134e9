"""Options that several commands share."""

from pathlib import Path

import click

from dpsurvey.store import DEFAULT_FOLDER

data_folder = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="DPSURVEY_DATA",
    default=DEFAULT_FOLDER,
    show_default=True,
    show_envvar=True,
    help="The data folder.",
)
