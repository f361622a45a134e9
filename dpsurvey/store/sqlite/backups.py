"""The files of backup and restore: making a copy, checking one, and keeping what is replaced."""

import secrets
import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from sqlite_utils import Database

from dpsurvey.errors import Conflict, NotFound, Unavailable
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.sqlite import connections, migrations
from dpsurvey.store.sqlite.folder import create_private, flush
from dpsurvey.store.sqlite.surveys import Surveys


@contextmanager
def _partial_copy(source: Database, beside: Path) -> Iterator[Path]:
    """Yield a private copy of one snapshot, and then remove it unless it has been renamed."""
    path = beside.absolute().with_name(f"{beside.name}.{secrets.token_hex(4)}.partial")
    create_private(path)
    try:
        # SQLite's backup API would copy pages as they are, and the order of arrival with them.
        source.execute("VACUUM INTO ?", [str(path)])
        yield path
    finally:
        path.unlink(missing_ok=True)


def _save(source: Database, target: Path) -> Path:
    with _partial_copy(source, target) as path:
        with closing(connections.connect(path)) as copy:
            copy.execute(f"PRAGMA application_id = {migrations.BACKUP_ID}")
        flush(path)
        path.rename(target)
    flush(target.absolute().parent)
    return target


def back_up(live: Path, target: Path) -> None:
    if not live.exists() or not migrations.check_format(live):
        raise NotFound.at("data", f"there is no database in {live.parent}")
    if target.exists() or target.is_symlink():
        raise Conflict(f"{target} exists already, and a backup replaces nothing")
    if not target.absolute().parent.is_dir():
        raise NotFound(f"there is no folder {target.parent}")
    try:
        with closing(connections.connect(live)) as db:
            _save(db, target)
    except sqlite3.DatabaseError as error:
        raise Unavailable(f"no backup was made ({error})") from error


def _is_sound(path: Path) -> bool:
    try:
        with closing(connections.connect_unchanging(path)) as db:
            return db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
    except sqlite3.OperationalError as error:  # locked or unreadable, which is not damage
        raise Conflict(f"{path} cannot be read ({error})") from error
    except sqlite3.DatabaseError:
        return False


@contextmanager
def staged(file: Path, live: Path) -> Iterator[tuple[Path, list[StoredSurvey]]]:
    """Check a backup, and yield a migrated copy beside `live` with its surveys, oldest first."""
    if not migrations.check_format(file):
        raise Conflict(f"{file} is empty, and no backup")
    if live.exists() and file.samefile(live):
        raise Conflict(f"{file} is the data folder's own database; move it out first")
    if not _is_sound(file):
        raise Conflict(f"{file} is damaged; nothing was restored")
    live.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with ExitStack() as stack:
        try:
            with closing(connections.connect_unchanging(file)) as source:
                path = stack.enter_context(_partial_copy(source, live))
            with closing(connections.connect(path)) as db:
                migrations.apply(db)
                surveys = Surveys(db).all()[::-1]
        except (sqlite3.DatabaseError, ValueError) as error:
            raise Conflict(f"{file} cannot be restored ({error})") from error
        yield path, surveys


def _free_name(live: Path, what: str) -> Path:
    stem = f"dpsurvey.{what}-{datetime.now(UTC):%Y-%m-%d}"
    paths = (live.with_name(f"{stem}-{number}.db") for number in count(1))
    return next(path for path in paths if not path.exists())


def set_aside_if_damaged(live: Path) -> Path | None:
    if not live.exists() or _is_sound(live):
        return None
    target = _free_name(live, "damaged")
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{live}{ending}").rename(f"{target}{ending}")
    return target


def save_before_restore(db: Database, live: Path) -> Path | None:
    has_surveys = db.execute("SELECT 1 FROM main.surveys").fetchall()
    return _save(db, _free_name(live, "before-restore")) if has_surveys else None
