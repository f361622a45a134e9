"""Options that several commands share."""

from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from dpsurvey.store import DEFAULT_FOLDER, DatabaseUrl


def _refuse_url(_: click.Context, __: click.Parameter, folder: Path) -> Path:
    if folder.parts[:1] in (("postgresql:",), ("postgres:",)):
        raise click.BadParameter("this takes a folder; give a database's address with --database")
    return folder


data_folder = click.option(
    "--data",
    type=click.Path(file_okay=False, path_type=Path),
    callback=_refuse_url,
    envvar="DPSURVEY_DATA",
    default=DEFAULT_FOLDER,
    show_default=True,
    show_envvar=True,
    help="The data folder.",
)


def database_url(help: str, required: bool = False) -> Callable[[Any], Any]:
    return click.option(
        "--database",
        metavar="URL",
        envvar="DPSURVEY_DATABASE",
        show_envvar=True,
        required=required,
        help=help,
    )


def place(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--data` and `--database`, and give the command whichever applies as `data`.

    A flag comes before a variable, and of the two variables the database comes first.
    """

    @wraps(command)
    def choosing(data: Path, database: str | None, **others: Any) -> None:
        source = click.get_current_context().get_parameter_source
        if source("data") is ParameterSource.COMMANDLINE:
            if source("database") is ParameterSource.COMMANDLINE:
                raise click.UsageError("Give either --data or --database.")
            database = None
        command(data=data if database is None else DatabaseUrl(database), **others)

    either = database_url("A PostgreSQL database to use instead, as postgresql://USER@HOST/NAME.")
    decorated: Callable[..., None] = data_folder(either(choosing))
    return decorated
