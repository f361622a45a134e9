"""`dpsurvey token`."""

from contextlib import closing
from pathlib import Path

import click

from dpsurvey.cli.options import data_folder
from dpsurvey.service import accounts
from dpsurvey.store import Store


@click.group("token")
def command() -> None:
    """Manage API tokens."""


@command.command()
@click.argument("name")
@data_folder
def create(name: str, data: Path) -> None:
    """Print a new API token with an owner's rights. It is not shown again."""
    with closing(Store.prepare(data)) as store:
        click.echo(accounts.create_token(store, name))
