"""Backing up, restoring surveys from a backup, and moving a data folder to PostgreSQL."""

from contextlib import closing, suppress
from pathlib import Path

from dpsurvey.errors import Unavailable
from dpsurvey.model.accounts import COMMAND_LINE
from dpsurvey.service.access import log, offices
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import DatabaseUrl, Place, Restored, move_to_postgres, open_store


def back_up(place: Place, file: Path) -> None:
    with closing(open_store(place, as_is=True)) as store:
        store.back_up(file)
        # A full disk is a reason to take a backup, and must not make it look failed.
        with suppress(Unavailable), store.write() as transaction:
            log.add(transaction, COMMAND_LINE, "backup")


def restore(place: Place, file: Path, trust_ledger: bool = False) -> Restored:
    action = "restore, trusting its ledger" if trust_ledger else "restore"
    with closing(open_store(place, as_is=True)) as store:
        with store.restore(file, trust_ledger) as (transaction, restored):
            log.add(transaction, COMMAND_LINE, action)
        life_cycle.catch_up(store)
    return restored


def without_owner(place: Place) -> list[str]:
    """List the addresses of the surveys that are not shared, and that no account owns."""
    with closing(open_store(place)) as store:
        found = ((own, offices.people(store, own)) for own in life_cycle.get_all(store))
        return [own.survey.slug for own, has in found if not (has.is_shared or has.has_owner)]


def move(folder: Path, url: DatabaseUrl) -> tuple[int, int]:
    """Move a data folder, and return how many surveys and responses the database then has."""
    move_to_postgres(folder, url)
    with closing(open_store(url)) as store, store.write() as transaction:
        log.add(transaction, COMMAND_LINE, "move")
        surveys = transaction.surveys.all()
        return len(surveys), sum(transaction.responses.count(own.key) for own in surveys)
