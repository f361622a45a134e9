"""`dpsurvey restore`."""

from pathlib import Path

import click

from dpsurvey.cli.options import place
from dpsurvey.service import backups
from dpsurvey.store import Place
from dpsurvey.store.interface import Outcome

_OUTCOMES: dict[Outcome, str] = {
    "draft": "restored as a draft",
    "left_alone": "left as it is: the backup has only its draft",
    "ledger_kept": "restored and closed, with the newer releases and ledger that were here",
    "ledger_trusted": "restored and closed, with the budget that the backup had left",
    "written_off": "restored and closed; its budget counts as spent, because what was published "
    "after the backup is not known",
}


@click.command("restore")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option(
    "--trust-ledger",
    is_flag=True,
    help="You know that nothing was published after the backup. Without this, a survey whose "
    "newer ledger is not here can never publish again.",
)
@place
def command(file: Path, trust_ledger: bool, data: Place) -> None:
    """Bring back the surveys in the backup FILE, closed.

    Their responses go back to what the backup holds. Spent budget and invitations stay spent,
    accounts and tokens are not restored, and other surveys are left alone.
    """
    restored = backups.restore(data, file, trust_ledger)
    for slug, outcome in restored.surveys:
        click.echo(f"{slug}: {_OUTCOMES[outcome]}")
    if not restored.surveys:
        click.echo("The backup holds no survey.")
    if restored.replaced:
        click.echo(f"What was here before is in {restored.replaced}.")
    if unowned := backups.without_owner(data):
        click.echo(
            f"No account can manage {', '.join(unowned)}. "
            "Give each an owner with `dpsurvey survey member`."
        )
    if not restored.has_accounts:
        click.echo("Accounts and tokens are not restored; `dpsurvey serve` prints a setup link.")
