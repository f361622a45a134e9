"""`dpsurvey account`: managing organisers' accounts."""

import sys
from contextlib import closing
from typing import get_args

import click

from dpsurvey.cli.options import place
from dpsurvey.errors import InvalidInput
from dpsurvey.model.accounts import Credentials, Named, NewPassword, Role
from dpsurvey.service.access import accounts
from dpsurvey.store import Place, open_store

_ROLES = click.Choice(get_args(Role))


def _password() -> str:
    """Ask for a password. An argument would be seen by other users, and in the shell's history."""
    if sys.stdin.isatty():
        return str(click.prompt("Password", hide_input=True, confirmation_prompt=True, err=True))
    try:
        return sys.stdin.buffer.readline(8192).decode("utf-8-sig").rstrip("\r\n")
    except UnicodeDecodeError:
        raise InvalidInput.at("password", "must be UTF-8 text") from None


@click.group("account")
def command() -> None:
    """Manage organisers' accounts."""


@command.command()
@click.argument("name")
@click.option("--role", type=_ROLES, required=True)
@place
def add(name: str, role: Role, data: Place) -> None:
    """Add an account. Its password is asked for, or read from standard input."""
    Named.parse({"name": name})
    credentials = Credentials.parse({"name": name, "password": _password()})
    with closing(open_store(data)) as store:
        click.echo(f"Added the {role} {accounts.add(store, credentials, role).name}.")


@command.command("list")
@place
def list_accounts(data: Place) -> None:
    """Print each account's role and name."""
    with closing(open_store(data, create=False)) as store:
        for account in accounts.get_all(store):
            click.echo(f"{account.role}\t{account.name}")


@command.command("role")
@click.argument("name")
@click.argument("role", type=_ROLES)
@place
def set_role(name: str, role: Role, data: Place) -> None:
    """Change an account's role. Its tokens follow."""
    with closing(open_store(data, create=False)) as store:
        accounts.set_role(store, name, role)
    click.echo(f"The role of {name} is now {role}.")


@command.command()
@click.argument("name")
@click.option("--remove-second-factor", is_flag=True, help="For a lost phone and lost codes.")
@place
def reset(name: str, remove_second_factor: bool, data: Place) -> None:
    """Set a new password, asked for or read from standard input, and end the account's sessions."""
    with closing(open_store(data, create=False)) as store:
        account = accounts.get(store, name)
        new = NewPassword.parse({"password": _password()})
        accounts.reset_password(store, name, new, remove_second_factor)
    click.echo(f"{account.name} has a new password, and is signed out everywhere.")


@command.command()
@click.argument("name")
@place
def remove(name: str, data: Place) -> None:
    """Remove an account, with its sessions and tokens. Its surveys stay."""
    with closing(open_store(data, create=False)) as store:
        accounts.remove(store, name)
    click.echo(f"Removed {name}.")
