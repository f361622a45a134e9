"""Compare the rate of submissions with that of a bare route that does one durable insert."""

import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.serving import load, on_postgres
from benchmarks.serving.tables import duration, print_table
from dpsurvey.server.bridge import THREADS
from tests.support import postgres
from tests.support.server import Server

SECONDS = 3
DELAY_MS = 5
BARE = (sys.executable, "-m", "benchmarks.serving.bare")


def _wait_until_idle(server: Server) -> None:
    """Wait for the requests that wrk left unanswered, so that they do not slow the next run."""

    def work_done() -> list[list[str]]:
        return [Path(f"/proc/{pid}/stat").read_text().split()[13:15] for pid in server.workers]

    before = None
    while before != (before := work_done()):
        time.sleep(0.25)


def _rounds(folder: Path, rounds: int, variables: dict[str, str]) -> dict[str, list[load.Run]]:
    folder.mkdir()
    env = os.environ | {"DPSURVEY_RATE_LIMIT": "off"} | variables
    threads = ("--threads", str(THREADS))
    runs = defaultdict(list)
    with (
        Server(folder / "ours", env=env) as ours,
        Server(folder / "bare.db", *threads, command=BARE, env=env) as bare,
    ):
        api = ours.api()
        api.open(*load.QUESTIONS)
        sides = [("ours", ours, api.path("/responses")), ("insert", bare, "/insert")]
        for number in range(rounds + 1):  # the first warms up
            for name, server, path in [*sides[:: (-1) ** number], ("empty", bare, "/empty")]:
                seconds = SECONDS if number and name != "empty" else 1
                runs[name].append(load.finish(load.start(server.url + path, seconds)))
                _wait_until_idle(server)
        if api.read("/count")["responses"] < sum(run.answered for run in runs["ours"]):
            sys.exit("Fewer responses are stored than were acknowledged.")
    return {name: its_runs[1:] for name, its_runs in runs.items()}


def _row(database: str, runs: dict[str, list[load.Run]]) -> list[object]:
    ours, bare = runs["ours"], runs["insert"]
    ratios = [one.rate / other.rate for one, other in zip(ours, bare, strict=True)]
    return [
        database,
        *(f"{median(run.rate for run in side):,.0f}" for side in (runs["empty"], bare, ours)),
        f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
        *(duration(median(run.p99 for run in side)) for side in (bare, ours)),
        sum(run.errors for run in ours),
    ]


def measure(folder: Path, rounds: int) -> None:
    rows = [_row("SQLite", _rounds(folder / "fast", rounds, {}))]
    if shutil.which("cc"):
        source, shim = Path(__file__).with_name("slow_disk.c"), folder / "slow_disk.so"
        build = ["cc", "-shared", "-fPIC", f"-DDELAY_MS={DELAY_MS}", "-o", shim, source]
        subprocess.run(build, check=True)
        runs = _rounds(folder / "slow", rounds, {"LD_PRELOAD": str(shim)})
        rows.append(_row(f"SQLite, with {DELAY_MS} ms more for each flush", runs))
    else:
        print("\nThere is no C compiler, so the slow disk is left out.")
    if postgres.programs():
        with on_postgres.server_in(folder):
            rows.append(_row("PostgreSQL", _rounds(folder / "postgres", rounds, {})))
    else:
        print("\nPostgreSQL's server is not installed, so it is left out.")
    rates = ["Empty route, /s", "Bare insert, /s", "Submissions, /s"]
    print_table(["Database", *rates, "Ratio (range)", "Bare p99", "Our p99", "Errors"], rows)
