"""Backing up the data folder, and restoring surveys from a backup."""

from contextlib import closing, suppress
from pathlib import Path

from dpsurvey.errors import Unavailable
from dpsurvey.model.accounts import COMMAND_LINE
from dpsurvey.service.access import log
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Restored, open_store


def back_up(folder: Path, file: Path) -> None:
    with closing(open_store(folder, as_is=True)) as store:
        store.back_up(file)
        # A full disk is a reason to take a backup, and must not make it look failed.
        with suppress(Unavailable), store.write() as transaction:
            log.add(transaction, COMMAND_LINE, "backup")


def restore(folder: Path, file: Path, trust_ledger: bool = False) -> Restored:
    action = "restore, trusting its ledger" if trust_ledger else "restore"
    with closing(open_store(folder, as_is=True)) as store:
        with store.restore(file, trust_ledger) as (transaction, restored):
            log.add(transaction, COMMAND_LINE, action)
        life_cycle.catch_up(store)
    return restored
