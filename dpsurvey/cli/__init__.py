"""The `dpsurvey` command. It parses its arguments, calls a service and prints."""

from importlib import import_module
from typing import Any

import click

from dpsurvey import sqlite_version
from dpsurvey.errors import Refusal

# Each is a module of this package, which has a `command`.
COMMANDS = [
    "account",
    "analyse",
    "audit",
    "backup",
    "compose",
    "import",
    "log",
    "move",
    "plan",
    "restore",
    "serve",
    "survey",
    "token",
]


def _flags(command: click.Command | None) -> dict[str | None, str]:
    """Map each field to the flag that sets it, in this command or in its subcommands."""
    commands = [command, *getattr(command, "commands", {}).values()]
    options = (p for c in commands if c for p in c.params if isinstance(p, click.Option))
    return {option.name: option.opts[0] for option in options}


class _Commands(click.Group):
    """Imports a subcommand only when it is used, and words its refusals with its flags."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except OSError as error:
            raise click.ClickException(str(error)) from None
        except Refusal as refusal:
            flags = _flags(self.get_command(ctx, ctx.invoked_subcommand or ""))
            said = (p.worded(lambda field: flags.get(field, field)) for p in refusal.problems)
            raise click.ClickException("; ".join(said)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="dpsurvey")
def main() -> None:
    """Surveys for sensitive questions."""
    sqlite_version.refuse_if_unsuitable()
