"""Where everything is kept. Services use the names here, and nothing of a particular database."""

from pathlib import Path

from dpsurvey.errors import NotFound
from dpsurvey.store.sqlite.database import Store
from dpsurvey.store.sqlite.responses import Arrival, Receipt
from dpsurvey.store.sqlite.transaction import Transaction

__all__ = ["DEFAULT_FOLDER", "Arrival", "Receipt", "Store", "Transaction", "open_store"]

DEFAULT_FOLDER = "dpsurvey-data"


def open_store(folder: Path, create: bool = True) -> Store:
    """Open the store in a data folder, migrating it if it is from an earlier release.

    Without `create`, a mistyped folder is refused, so that it cannot pass for an empty store.
    """
    if not create and not Store(folder).path.is_file():
        raise NotFound.at("data", f"{folder} is not a dpsurvey data folder")
    return Store.prepare(folder)
