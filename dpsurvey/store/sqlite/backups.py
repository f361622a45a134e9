"""The files of backup and restore: making a copy, checking one, and keeping what is replaced.

A copy has no name until it is whole. So a command that is killed leaves no reports behind.
"""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from dpsurvey.errors import Conflict, NotFound, Unavailable
from dpsurvey.store.sql.transaction import Transaction
from dpsurvey.store.sqlite import connections, folder, migrations
from dpsurvey.store.sqlite.connections import Connection
from dpsurvey.store.sqlite.responses import transaction_on


@contextmanager
def new_backup(target: Path) -> Iterator[Connection]:
    """Yield an empty database, and save it as the backup `target` once the block has filled it."""
    if target.exists() or target.is_symlink():
        raise Conflict(f"{target} exists already, and a backup replaces nothing")
    if not (beside := target.absolute().parent).is_dir():
        raise NotFound(f"there is no folder {target.parent}")
    descriptor, name = tempfile.mkstemp(folder.PARTIAL, f"{target.name}.", beside)
    try:
        with open(descriptor, "rb") as content:  # noqa: PTH123
            with closing(connections.connect(Path(name))) as db:
                db.run("PRAGMA journal_mode = MEMORY")  # so that SQLite needs the name no more
                with suppress(PermissionError):  # Windows keeps the name of an open file
                    Path(name).unlink()
                yield db
                db.run(f"PRAGMA main.application_id = {migrations.BACKUP_ID}")
            folder.save_whole(content, target)
    except sqlite3.DatabaseError as error:
        raise Unavailable(f"no backup was made ({error})") from error
    finally:
        Path(name).unlink(missing_ok=True)


def back_up(live: Path, target: Path) -> None:
    """Copy a file of any format by its rows, since its pages would show the order of arrival."""
    if not live.exists() or not migrations.check_format(live):
        raise NotFound.at("data", f"there is no database in {live.parent}")
    with new_backup(target) as db:
        db.run("ATTACH ? AS live", connections.uri_of(live))
        with db.conn:
            db.run("BEGIN")
            schema = "SELECT type, name, sql FROM live.sqlite_master WHERE sql NOT NULL"
            for kind, name, sql in db.run(f"{schema} ORDER BY type != 'table', rowid").fetchall():
                if not name.startswith("sqlite_"):
                    db.run(sql)
                    if kind == "table":
                        db.run(f'INSERT INTO main."{name}" SELECT * FROM live."{name}"')
            (version,) = db.run("PRAGMA live.user_version").fetchone()
            db.run(f"PRAGMA main.user_version = {version}")


def _is_sound(path: Path) -> bool:
    try:
        with closing(connections.connect_unchanging(path)) as db:
            return db.run("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
    except sqlite3.OperationalError as error:  # locked or unreadable, which is not damage
        raise Conflict(f"{path} cannot be read ({error})") from error
    except sqlite3.DatabaseError:
        return False


@contextmanager
def opened(file: Path, live: Path | None = None) -> Iterator[Transaction]:
    """Check a backup, and yield a migrated copy of it, which is in a scratch file."""
    if not migrations.check_format(file):
        raise Conflict(f"{file} is empty, and no backup")
    if live and live.exists() and file.samefile(live):
        raise Conflict(f"{file} is the data folder's own database; move it out first")
    if not _is_sound(file):
        raise Conflict(f"{file} is damaged; nothing was restored")
    with closing(Connection()) as db:
        backup = transaction_on(db)
        try:
            with closing(connections.connect_unchanging(file)) as source:
                source.conn.backup(db.conn)
            migrations.apply(db)
            backup.surveys.all()
        except (sqlite3.DatabaseError, ValueError) as error:
            raise Conflict(f"{file} cannot be restored ({error})") from error
        yield backup


def free_name(live: Path, what: str) -> Path:
    stem = f"dpsurvey.{what}-{datetime.now(UTC):%Y-%m-%d}"
    paths = (live.with_name(f"{stem}-{number}.db") for number in count(1))
    return next(path for path in paths if not path.exists())


def set_aside_if_damaged(live: Path) -> Path | None:
    if not live.exists() or _is_sound(live):
        return None
    target = free_name(live, "damaged")
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{live}{ending}").rename(f"{target}{ending}")
    return target
