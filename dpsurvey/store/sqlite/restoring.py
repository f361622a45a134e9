"""Bringing surveys back from a backup, without bringing back budget, invitations or access.

The backup is merged into the live file in one transaction. No file is swapped, so a running
server sees all of it or none, and what the folder knows and the backup does not is kept.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from pathlib import Path

from sqlite_utils import Database

from dpsurvey.errors import Conflict
from dpsurvey.model.survey import StoredSurvey
from dpsurvey.store.sqlite import backups, connections, migrations
from dpsurvey.store.sqlite.database import Store
from dpsurvey.store.sqlite.folder import FILE_NAME
from dpsurvey.store.sqlite.merging import Merge, Outcome
from dpsurvey.store.sqlite.surveys import Surveys
from dpsurvey.store.sqlite.transaction import Transaction


@dataclass(frozen=True)
class Restored:
    surveys: list[tuple[str, Outcome]]  # by the slug that each has now
    replaced: Path | None  # what the folder held before
    has_accounts: bool


def restore(folder: Path, file: Path, trust_ledger: bool) -> Restored:
    live = folder / FILE_NAME
    if not migrations.inspect(file).version:
        raise Conflict(f"{file} is empty, and no backup")
    if live.exists() and file.samefile(live):
        raise Conflict(f"{file} is the data folder's own database; move it out first")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    with _staged(file, live) as (staged, saved):
        damaged = _set_aside(live) if live.exists() and not _is_sound(live) else None
        with closing(Store.prepare(folder)) as store, store.writer() as db:
            db.execute("ATTACH ? AS backup", [str(staged)])
            replaced = damaged or _save_present_state(db, live)
            deadline = time.monotonic() + connections.LOCK_WAIT_SECONDS
            connections.execute_when_free(db, "BEGIN IMMEDIATE", deadline)
            outcomes = [Merge(db, stored).run(trust_ledger) for stored in saved]
            _merge_actions(db)
            has_accounts = db.execute("SELECT 1 FROM main.accounts").fetchall() != []
            Transaction(db).mark_for_erasing()
            db.conn.commit()
    return Restored(outcomes, replaced, has_accounts)


def _is_sound(path: Path) -> bool:
    try:
        with closing(connections.connect_unchanging(path)) as db:
            return db.execute("PRAGMA integrity_check(1)").fetchall() == [("ok",)]
    except sqlite3.OperationalError as error:  # locked or unreadable, which is not damage
        raise Conflict(f"{path} cannot be read ({error})") from error
    except sqlite3.DatabaseError:
        return False


@contextmanager
def _staged(file: Path, live: Path) -> Iterator[tuple[Path, list[StoredSurvey]]]:
    """A checked copy in the current format, and its surveys, oldest first."""
    if not _is_sound(file):
        raise Conflict(f"{file} is damaged; nothing was restored")
    with ExitStack() as stack:
        try:
            with closing(connections.connect_unchanging(file)) as source:
                path = stack.enter_context(backups.partial_copy(source, live))
            with closing(connections.connect(path)) as db:
                migrations.apply(db)
                saved = Surveys(db).all()[::-1]
        except (sqlite3.DatabaseError, ValueError) as error:
            raise Conflict(f"{file} cannot be restored ({error})") from error
        yield path, saved


def _free_name(live: Path, what: str) -> Path:
    stem = f"dpsurvey.{what}-{datetime.now(UTC):%Y-%m-%d}"
    paths = (live.with_name(f"{stem}-{number}.db") for number in count(1))
    return next(path for path in paths if not path.exists())


def _set_aside(live: Path) -> Path:
    target = _free_name(live, "damaged")
    for ending in ("-wal", "-shm", ""):
        with suppress(FileNotFoundError):
            Path(f"{live}{ending}").rename(f"{target}{ending}")
    return target


def _save_present_state(db: Database, live: Path) -> Path | None:
    if not db.execute("SELECT 1 FROM main.surveys").fetchall():
        return None
    backups.save(db, path := _free_name(live, "before-restore"))
    return path


def _merge_actions(db: Database) -> None:
    columns = "at, actor, action, subject"
    db.execute(
        f"INSERT INTO main.actions ({columns}) SELECT {columns} FROM backup.actions"
        f" WHERE ({columns}) NOT IN (SELECT {columns} FROM main.actions) ORDER BY id"
    )
