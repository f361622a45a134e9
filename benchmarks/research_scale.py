"""CPU time and peak memory of a real worker on large analyses and exports. Linux only.

Run `python -m benchmarks.research_scale [RESPONSES]`. Nearly every report is distinct, which is
the worst case. The exit status is 1 if a worker passes 200 MB.
"""

import os
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np

from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import open_store
from tests.support.api import COPIED, DRINKS, SCHOOL
from tests.support.server import Server

PLAIN = {"type": "number", "text": "A number", "randomized": False, "min": 0, "max": 100}
QUESTIONS = [
    *(COPIED | {"id": f"yes{n}"} for n in range(5)),
    *(DRINKS | {"id": f"scale{n}"} for n in range(2)),
    *(SCHOOL | {"id": name, "options": list("abcdef")} for name in ("school", "town")),
    PLAIN | {"id": "score"},
]
REQUESTS = [
    "breakdown?question=yes0&by=school",
    "estimates?by=school",
    "association?first=yes0&second=scale0",
    "reports",
    "reports?format=csv",
    "reports?format=xlsx",
    "regression?question=yes0&predictors=school,town,score",
]


def fill(data: Path, people: int) -> None:
    """Write reports straight into the tables, since a million submissions would take minutes."""
    store = open_store(data)
    stored = life_cycle.get(store, "campus")
    store.close()
    sizes = [len(stored.survey.levels), *(item.outcomes for item in stored.survey.items)]
    drawn = np.random.default_rng(0).integers(0, np.prod(sizes), people)
    distinct, counts = np.unique(drawn, return_counts=True)
    level, *items = np.unravel_index(distinct, sizes)
    texts = map(",".join, zip(*(map(str, item.tolist()) for item in items), strict=True))
    with closing(sqlite3.connect(store.path)) as db, db:
        rows = zip(level.tolist(), texts, counts.tolist(), strict=True)
        db.executemany(f"INSERT INTO reports VALUES ({stored.key}, ?, ?, ?)", rows)
        for number, (item, size) in enumerate(zip(items, sizes[1:], strict=True)):
            tally = enumerate(np.bincount(level * size + item, counts).tolist())
            db.executemany(
                f"INSERT INTO tallies VALUES ({stored.key}, {number}, ?, ?, ?)",
                ((*divmod(cell, size), int(count)) for cell, count in tally if count),
            )


def usage(server: Server) -> tuple[float, float]:
    """Return the CPU seconds of the server's processes, and the peak megabytes of any one."""
    seconds, megabytes, pids = 0.0, 0.0, [str(server.process.pid)]
    for pid in pids:
        folder = Path("/proc", pid)
        pids += [child for f in folder.glob("task/*/children") for child in f.read_text().split()]
        ticks = (folder / "stat").read_text().rpartition(")")[2].split()[11:13]
        seconds += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
        peak = (folder / "status").read_text().partition("VmHWM:")[2].split()[0]
        megabytes = max(megabytes, int(peak) * 1024 / 1e6)
    return seconds, megabytes


def measure(people: int) -> dict[str, tuple[float, float]]:
    found = {}
    with (
        tempfile.TemporaryDirectory() as folder,
        Server(Path(folder, "data"), "--workers", "1") as server,
    ):
        api = server.api()
        api.open(*QUESTIONS)
        fill(server.data, people)
        print(f"{people:,} responses; the worker starts at {usage(server)[1]:.0f} MB")
        for path in REQUESTS:
            before = usage(server)[0]
            with api.http.stream("GET", api.path(f"/{path}"), timeout=600) as response:
                size = sum(map(len, response.raise_for_status().iter_bytes()))
            seconds, megabytes = usage(server)
            found[path] = seconds - before, megabytes
            print(f"  {path}: {seconds - before:.1f} s, {size:,} bytes, {megabytes:.0f} MB so far")
    return found


if __name__ == "__main__":
    people = int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000
    small, large = measure(people // 10), measure(people)
    for path in REQUESTS:
        print(f"{path}: {large[path][0] / small[path][0]:.1f} times as long on ten times the rows")
    sys.exit(any(megabytes > 200 for _, megabytes in large.values()))
