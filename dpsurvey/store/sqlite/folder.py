"""Keeping the data folder's files private to their user, and safely on disk."""

import os
import re
import shutil
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

FILE_NAME = "dpsurvey.db"
_OURS = "dpsurvey."  # how the name of every file that we make there starts
_OTHER_USERS = 0o077
PARTIAL = ".unfinished"
_LEFT_BEHIND = re.compile(r"\.[0-9a-f]{8}\.partial(-journal)?$")


def create_private(path: Path) -> None:
    """Make an empty file, or raise FileExistsError. SQLite gives a file's WAL the same mode."""
    # Never open a database that exists: closing it would drop this process's SQLite locks.
    path.touch(mode=0o600, exist_ok=False)


def make_private(folder: Path) -> None:
    """Shut other users out of our files, and out of the folder unless it has another use too."""
    entries = list(folder.iterdir())
    ours = [path for path in entries if path.name.startswith(_OURS) and path.is_file()]
    has_other_use = len(ours) < len(entries) or folder.stat().st_mode & stat.S_ISVTX
    for path in ours:
        with suppress(FileNotFoundError):  # SQLite's WAL comes and goes
            _shut_others_out(path)
    if not has_other_use:
        with suppress(PermissionError):  # a mounted volume may be root's; the files are private
            _shut_others_out(folder)


def _shut_others_out(path: Path) -> None:
    mode = stat.S_IMODE(path.stat().st_mode)
    if mode & _OTHER_USERS and os.name == "posix":
        path.chmod(mode & ~_OTHER_USERS)


def flush(path: Path) -> None:
    """Force a file that SQLite has closed, or a folder's list of names, onto the disk."""
    if path.is_dir() and os.name != "posix":
        return
    descriptor = os.open(path, os.O_RDONLY if path.is_dir() else os.O_RDWR)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def remove_partial_copies(folder: Path) -> None:
    """Remove the copies of all reports that an earlier release left when a command was killed."""
    for path in folder.iterdir():
        if _LEFT_BEHIND.search(path.name):
            path.unlink(missing_ok=True)


def _pour(content: BinaryIO, descriptor: int) -> None:
    with open(descriptor, "wb", closefd=False) as copy:
        shutil.copyfileobj(content, copy)
    os.fsync(descriptor)


def save_whole(content: BinaryIO, target: Path) -> None:
    """Make a private file that appears only once it is whole on disk."""
    beside = target.absolute().parent
    try:
        descriptor = os.open(beside, os.O_TMPFILE | os.O_WRONLY, 0o600)
    except (AttributeError, OSError):  # Only Linux has files with no name, and not on every disk.
        with tempfile.NamedTemporaryFile(suffix=PARTIAL, dir=beside, delete=False) as partial:
            try:
                _pour(content, partial.fileno())
                partial.close()
                Path(partial.name).rename(target)
            finally:
                Path(partial.name).unlink(missing_ok=True)
    else:
        try:
            _pour(content, descriptor)
            # Python follows the link in /proc only if it is given a descriptor, which is not used.
            os.link(f"/proc/self/fd/{descriptor}", target, src_dir_fd=descriptor)
        finally:
            os.close(descriptor)
    flush(beside)
