"""Options that several commands share."""

from pathlib import Path

import click

data_folder = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    envvar="DPSURVEY_DATA",
    default="dpsurvey-data",
    show_default=True,
    show_envvar=True,
    help="The data folder.",
)
