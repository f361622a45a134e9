"""Backing up the data folder, and restoring surveys from a backup."""

from contextlib import closing
from pathlib import Path

from dpsurvey.service import surveys
from dpsurvey.store import Store, restoring
from dpsurvey.store.backups import back_up
from dpsurvey.store.merging import Outcome
from dpsurvey.store.restoring import Restored

__all__ = ["Outcome", "back_up", "restore"]


def restore(folder: Path, file: Path, trust_ledger: bool = False) -> Restored:
    restored = restoring.restore(folder, file, trust_ledger)
    with closing(Store(folder)) as store:
        surveys.catch_up(store)
    return restored
