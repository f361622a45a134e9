"""The `dpsurvey` command. Each module here that has a `command` is a subcommand."""

import pkgutil
from importlib import import_module
from typing import Any

import click

from dpsurvey.errors import Refusal


class _Commands(click.Group):
    """Imports a subcommand only when it is used, so that none pays for the others."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        modules = (module.name for module in pkgutil.iter_modules(__path__))
        return [name for name in modules if self.get_command(ctx, name)]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in {module.name for module in pkgutil.iter_modules(__path__)}:
            return None
        return getattr(import_module(f"{__name__}.{cmd_name}"), "command", None)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise
        except (Refusal, OSError) as error:
            raise click.ClickException(str(error)) from None


@click.group(cls=_Commands)
@click.version_option(package_name="dpsurvey")
def main() -> None:
    """Surveys for sensitive questions."""
