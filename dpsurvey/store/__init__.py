"""Where everything is kept. Services use the names here, and nothing of a particular database."""

from pathlib import Path

from dpsurvey import sqlite_version
from dpsurvey.errors import NotFound
from dpsurvey.store.interface import Arrival, Receipt, Restored, SentForm, Store, Transaction
from dpsurvey.store.sqlite import database

__all__ = [
    "DEFAULT_FOLDER",
    "Arrival",
    "Receipt",
    "Restored",
    "SentForm",
    "Store",
    "Transaction",
    "open_store",
]

DEFAULT_FOLDER = "dpsurvey-data"


def open_store(folder: Path, create: bool = True, as_is: bool = False) -> Store:
    """Open the store in a data folder, migrating it if it is from an earlier release.

    Without `create`, a mistyped folder is refused, so that it cannot pass for an empty store.
    With `as_is`, nothing is created or migrated, which is what `back_up` and `restore` need.
    """
    sqlite_version.refuse_if_unsuitable()
    store = database.Store(folder)
    if not create and not store.path.is_file():
        raise NotFound.at("data", f"{folder} is not a dpsurvey data folder")
    if not as_is:
        store.prepare()
    return store
