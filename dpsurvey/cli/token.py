"""`dpsurvey token`: managing API tokens."""

from contextlib import closing
from pathlib import Path

import click

from dpsurvey.cli.options import data_folder
from dpsurvey.service.access import tokens
from dpsurvey.store import open_store


@click.group("token")
def command() -> None:
    """Manage API tokens."""


@command.command()
@click.argument("name")
@data_folder
def create(name: str, data: Path) -> None:
    """Print a new API token with an owner's rights. It is not shown again."""
    with closing(open_store(data)) as store:
        click.echo(tokens.create(store, name))


@command.command("list")
@data_folder
def list_tokens(data: Path) -> None:
    """Print each token's number, the time it was made (UTC) and its name."""
    with closing(open_store(data, create=False)) as store:
        for token in tokens.get_all(store):
            click.echo(f"{token.key}\t{token.created:%Y-%m-%dT%H:%M:%SZ}\t{token.name}")


@command.command()
@click.argument("number")
@data_folder
def revoke(number: str, data: Path) -> None:
    """Stop a token from working, at once. NUMBER is from `dpsurvey token list`."""
    with closing(open_store(data, create=False)) as store:
        click.echo(f"Revoked {tokens.revoke(store, number)}.")
