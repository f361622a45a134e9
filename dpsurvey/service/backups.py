"""Backing up the data folder, and restoring surveys from a backup."""

from contextlib import closing, suppress
from pathlib import Path

from dpsurvey.errors import Unavailable
from dpsurvey.service.access import log
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Store
from dpsurvey.store.sqlite import backups, restoring
from dpsurvey.store.sqlite.merging import Outcome
from dpsurvey.store.sqlite.restoring import Restored

__all__ = ["Outcome", "back_up", "restore"]


def back_up(folder: Path, file: Path) -> None:
    backups.back_up(folder, file)
    # A full disk is a reason to take a backup, and must not make it look failed.
    with closing(Store(folder)) as store, suppress(Unavailable):
        log.record(store, "backup")


def restore(folder: Path, file: Path, trust_ledger: bool = False) -> Restored:
    restored = restoring.restore(folder, file, trust_ledger)
    with closing(Store(folder)) as store:
        life_cycle.catch_up(store)
        log.record(store, "restore, trusting its ledger" if trust_ledger else "restore")
    return restored
