"""The released version of the app, unpacked from git so that it can be served beside this one."""

import io
import subprocess
import sys
import tarfile
from pathlib import Path

COMMIT = "eccc242"


def command(folder: Path) -> tuple[str, ...] | None:
    """Return the command that runs that version, or None if git or the commit is missing."""
    try:
        archive = subprocess.run(
            ["git", "archive", COMMIT, "dpsurvey", "templates", "static"],
            cwd=Path(__file__).parents[2],
            capture_output=True,
            check=True,
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as files:
        files.extractall(folder, filter="data")
    # With -P, Python does not look in the current folder, which has this version.
    return "env", f"PYTHONPATH={folder}", sys.executable, "-P", "-m", "dpsurvey"
