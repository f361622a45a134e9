"""`dpsurvey token`: managing API tokens."""

from contextlib import closing

import click

from dpsurvey.cli.options import place
from dpsurvey.service.access import accounts, tokens
from dpsurvey.store import Place, open_store


@click.group("token")
def command() -> None:
    """Manage API tokens."""


@command.command()
@click.argument("name")
@click.option("--account", metavar="NAME", help="The account whose rights it has.")
@place
def create(name: str, account: str | None, data: Place) -> None:
    """Print a new API token, which is not shown again.

    Without an account, it has an owner's rights over the shared surveys, and sees no others.
    """
    with closing(open_store(data, create=account is None)) as store:
        holder = None if account is None else accounts.get(store, account)
        click.echo(tokens.create(store, name, account=holder))


@command.command("list")
@place
def list_tokens(data: Place) -> None:
    """Print each token's number, the time it was made (UTC) and its name."""
    with closing(open_store(data, create=False)) as store:
        for token in tokens.get_all(store):
            click.echo(f"{token.key}\t{token.created:%Y-%m-%dT%H:%M:%SZ}\t{token.name}")


@command.command()
@click.argument("number")
@place
def revoke(number: str, data: Place) -> None:
    """Stop a token from working, at once. NUMBER is from `dpsurvey token list`."""
    with closing(open_store(data, create=False)) as store:
        click.echo(f"Revoked {tokens.revoke(store, number)}.")
