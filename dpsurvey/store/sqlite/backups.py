"""Copies of the database, with no trace of the order in which responses arrived."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from sqlite_utils import Database

from dpsurvey.errors import Conflict, NotFound, Unavailable
from dpsurvey.store.sqlite import connections, migrations
from dpsurvey.store.sqlite.folder import FILE_NAME, create_private, flush


@contextmanager
def partial_copy(source: Database, beside: Path) -> Iterator[Path]:
    """A private copy of one snapshot, which is removed afterwards unless it has been renamed."""
    path = beside.absolute().with_name(f"{beside.name}.{secrets.token_hex(4)}.partial")
    create_private(path)
    try:
        # SQLite's backup API would copy pages as they are, and the order of arrival with them.
        source.execute("VACUUM INTO ?", [str(path)])
        yield path
    finally:
        path.unlink(missing_ok=True)


def save(source: Database, target: Path) -> None:
    """`target` appears only once it is whole and on disk."""
    with partial_copy(source, target) as path:
        with closing(connections.connect(path)) as copy:
            copy.execute(f"PRAGMA application_id = {migrations.BACKUP_ID}")
        flush(path)
        path.rename(target)
    flush(target.absolute().parent)


def back_up(folder: Path, target: Path) -> None:
    """It holds up no writer and migrates nothing, so any release may run it while serving."""
    path = folder / FILE_NAME
    if not path.exists() or not migrations.inspect(path).version:
        raise NotFound(f"there is no database in {folder}; name the data folder with --data")
    if target.exists() or target.is_symlink():
        raise Conflict(f"{target} exists already, and a backup replaces nothing")
    if not target.absolute().parent.is_dir():
        raise NotFound(f"there is no folder {target.parent}")
    try:
        with closing(connections.connect(path)) as db:
            save(db, target)
    except sqlite3.DatabaseError as error:
        raise Unavailable(f"no backup was made ({error})") from error
