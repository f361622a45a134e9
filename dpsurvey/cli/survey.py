"""`dpsurvey survey`: seeing and mending who has each survey."""

from contextlib import closing
from typing import Literal

import click

from dpsurvey.cli.options import place
from dpsurvey.model.accounts import COMMAND_LINE, SurveyRole
from dpsurvey.service.access import offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Place, open_store


@click.group("survey")
def command() -> None:
    """See who has each survey, and give one a new owner."""


@command.command("list")
@place
def list_surveys(data: Place) -> None:
    """Print each survey's address and state, whether it is shared, and its members who own it."""
    with closing(open_store(data, create=False)) as store:
        for stored in life_cycle.get_all(store):
            people = offices.people(store, stored)
            owners = ", ".join(own.account.name for own in people.members if own.role == "owner")
            sharing = "shared" if people.is_shared else "not shared"
            click.echo("\t".join((stored.survey.slug, stored.state, sharing, owners)))


@command.command()
@click.argument("slug")
@click.argument("name")
@click.argument("role", type=click.Choice(["owner", "viewer", "none"]))
@place
def member(slug: str, name: str, role: SurveyRole | Literal["none"], data: Place) -> None:
    """Make the account NAME an owner or a viewer of the survey at SLUG, or take it off."""
    with closing(open_store(data, create=False)) as store:
        offices.set_member(store, slug, name, None if role == "none" else role, COMMAND_LINE)
    click.echo(f"The role of {name} in {slug} is now {role}.")
