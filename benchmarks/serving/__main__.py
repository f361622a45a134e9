import argparse
import os
import platform
import shutil
import sqlite3
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from benchmarks.serving import growth, on_postgres, pages, readers, submissions
from tests.support import postgres


def main() -> None:
    parser = argparse.ArgumentParser(prog="make bench ARGS=")
    parser.add_argument("--only", choices=["submissions", "postgres", "growth", "readers", "pages"])
    parser.add_argument("--rounds", type=int, default=5, help="of load, for each side")
    parser.add_argument("--responses", type=int, default=1_000_000, help="in the large survey")
    parser.add_argument("--folder", default=".", help="on the disk that is to be measured")
    options = parser.parse_args()
    if not shutil.which("wrk"):
        sys.exit("The benchmark needs wrk: apt-get install wrk")
    print(
        f"{os.cpu_count()} cores (load {os.getloadavg()[0]:.1f} at the start), "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, "
        f"granian {version('granian')}"
    )
    # /tmp is avoided because it is often kept in memory, where a flush costs nothing.
    with tempfile.TemporaryDirectory(prefix=".bench-", dir=options.folder) as folder:
        if options.only in (None, "submissions"):
            submissions.measure(Path(folder).resolve(), options.rounds)
        if options.only in (None, "postgres") and postgres.programs():
            on_postgres.measure(Path(folder).resolve())
        if options.only in (None, "growth"):
            growth.measure(Path(folder).resolve(), options.responses)
        if options.only in (None, "readers"):
            readers.measure(Path(folder).resolve(), options.rounds)
        if options.only in (None, "pages"):
            pages.measure(Path(folder).resolve())


main()
