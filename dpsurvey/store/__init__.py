"""Where everything is kept. Services use the names here, and nothing of a particular database."""

from contextlib import closing
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from dpsurvey import sqlite_version
from dpsurvey.errors import NotFound, Unavailable
from dpsurvey.store.interface import Arrival, Receipt, Restored, SentForm, Store, Transaction
from dpsurvey.store.sqlite import database as sqlite

if TYPE_CHECKING:
    from dpsurvey.store.postgres import database as postgres

__all__ = [
    "DEFAULT_FOLDER",
    "Arrival",
    "DatabaseUrl",
    "Place",
    "Receipt",
    "Restored",
    "SentForm",
    "Store",
    "Transaction",
    "move_to_postgres",
    "open_store",
]

DEFAULT_FOLDER = "dpsurvey-data"


@dataclass(frozen=True)
class DatabaseUrl:
    """The address of a PostgreSQL database, which may have a password in it."""

    text: str = field(repr=False)


Place = Path | DatabaseUrl


def _in_folder(folder: Path, create: bool) -> sqlite.Store:
    store = sqlite.Store(folder)
    if not create and not store.path.is_file():
        raise NotFound.at("data", f"{folder} is not a dpsurvey data folder")
    return store


def _in_postgres(url: DatabaseUrl, create: bool) -> "postgres.Store":
    if not (find_spec("psycopg") and find_spec("psycopg_pool")):
        raise Unavailable.at("database", 'PostgreSQL needs an extra: pip install ".[postgres]"')
    from dpsurvey.store.postgres import database

    store = database.Store(url.text)
    if not create and not store.format():
        raise NotFound.at("database", "it is empty, and not a dpsurvey database yet")
    return store


def open_store(place: Place, create: bool = True, as_is: bool = False) -> Store:
    """Open the store in a data folder or a database, migrating it if it is from an earlier release.

    Without `create`, a mistyped place is refused, so that it cannot pass for an empty store.
    With `as_is`, nothing is created or migrated, which is what `back_up` and `restore` need.
    """
    sqlite_version.refuse_if_unsuitable()
    store = (
        _in_postgres(place, create) if isinstance(place, DatabaseUrl) else _in_folder(place, create)
    )
    if not as_is:
        store.prepare()
        if isinstance(store, sqlite.Store):
            with closing(store):
                store.refuse_if_moved()
    return store


def move_to_postgres(folder: Path, url: DatabaseUrl) -> None:
    """Copy a data folder whole into an empty database, and keep it from being used again."""
    with closing(_in_folder(folder, create=False)) as source:
        source.prepare()
        with closing(_in_postgres(url, create=True)) as target:
            from dpsurvey.store import moving

            target.prepare()
            moving.move(source, target)
