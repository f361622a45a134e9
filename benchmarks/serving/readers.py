"""Measure what a read of the public results costs, and what many readers cost respondents."""

import os
import signal
import subprocess
from collections import Counter, defaultdict
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from benchmarks.serving import load, surveys, usage
from benchmarks.serving.tables import duration, print_table
from tests.support.api import Api
from tests.support.server import Server

READERS = 80
RELEASES = (30, 1000)
PAGES = ("results", "results.json")
SECONDS = 3
Wrk = subprocess.Popen[str]


def _read(url: str, readers: int, seconds: int, encoding: str = "gzip", pause_ms: int = 0) -> Wrk:
    script = Path(__file__).with_name("read.lua")
    options = ["-t1", f"-c{readers}", f"-d{seconds}s", "--timeout", "60s", "-s", str(script)]
    return subprocess.Popen(
        ["wrk", *options, "-H", f"Accept-Encoding: {encoding}", url],
        stdout=subprocess.PIPE,
        text=True,
        env=os.environ | {"PAUSE_MS": str(pause_ms)},
    )


def _submit(server: Server, seconds: int, connections: int = load.CONNECTIONS) -> Wrk:
    return load.start(f"{server.url}/api/v1/surveys/live/responses", seconds, connections)


def _cpu_for_each(server: Server, start: Callable[[], Wrk]) -> float:
    before, run = usage.cpu_seconds(server), load.finish(start())
    if run.errors:
        raise SystemExit(f"{run.errors} requests failed.")
    return (usage.cpu_seconds(server) - before) / run.answered


def _costs(server: Server, rounds: int) -> None:
    """Print the CPU time of a repeated read over that of a submission, with as many clients."""
    ratios, submissions = defaultdict(list), defaultdict(list)
    urls = {(n, page): f"{server.url}/s/with-{n}/{page}" for n in RELEASES for page in PAGES}
    ways = [
        (1, "gzip"),
        (1, "identity"),
        (load.CONNECTIONS, "gzip"),
        (load.CONNECTIONS, "identity"),
    ]
    for url in urls.values():
        load.finish(_read(url, 8, 2))
    for _ in range(rounds):
        for clients, encoding in ways:
            submissions[clients].append(_cpu_for_each(server, partial(_submit, server, 1, clients)))
            for name, url in urls.items():
                each = _cpu_for_each(server, partial(_read, url, clients, 1, encoding))
                ratios[name, clients, encoding].append(each / submissions[clients][-1])
    rows = [
        [f"{name[0]:,}", f"`/{name[1]}`", *(f"{median(ratios[name, *own]):.2f}" for own in ways)]
        for name in urls
    ]
    costs = [f"{n} at once ({1000 * median(own):.2f} ms)" for n, own in submissions.items()]
    head = [words for cost in costs for words in (cost, "Without gzip")]
    print_table(["Releases", "Repeated read, in submissions", *head], rows)


def _beside_readers(server: Server, url: str, pause_ms: int) -> tuple[load.Run, load.Run]:
    reading = _read(url, READERS, 60, pause_ms=pause_ms)
    try:
        submissions = load.finish(_submit(server, SECONDS))
    finally:
        reading.send_signal(signal.SIGINT)
    return submissions, load.finish(reading)


def _waits(server: Server, api: Api, rounds: int) -> None:
    """Print the 99th percentile of submissions beside readers, over that without them."""
    url, runs, reads = f"{server.url}/s/{api.slug}/results", defaultdict(list), defaultdict(Counter)
    ways = {
        "All at once, every second": 1000,
        "The same, after a new release": 1000,
        "Without a pause": 0,
    }
    usage.forget_peak(server)
    for _ in range(rounds):
        runs["None"].append(load.finish(_submit(server, SECONDS)))
        for name, pause_ms in ways.items():
            if "release" in name:  # Each worker must then write the page anew, under that load.
                api.release("q0", share=0.0001).raise_for_status()
            run, read = _beside_readers(server, url, pause_ms)
            runs[name].append(run)
            reads[name].update(served=read.answered, refused=read.errors)
    rows = []
    for name, own in runs.items():
        ratios = [one.p99 / alone.p99 for one, alone in zip(own, runs["None"], strict=True)]
        rows.append(
            [
                name,
                f"{median(run.rate for run in own):,.0f}",
                duration(median(run.p99 for run in own)),
                f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
                sum(run.errors for run in own),
                f"{reads[name]['served']:,} / {reads[name]['refused']:,}",
            ]
        )
    head = [f"{READERS} readers of {RELEASES[-1]:,} releases", "Submissions, /s", "Their p99"]
    print_table([*head, "Ratio (range)", "Failed", "Reads served / refused"], rows)
    print(f"\nA worker's peak memory during those was {usage.peak_megabytes(server):.0f} MB.")


def measure(folder: Path, rounds: int) -> None:
    with Server(folder / "readers") as server:
        api = server.api()
        api.open(*load.QUESTIONS, slug="live")
        for releases in RELEASES:
            surveys.draft(api, "usual", f"with-{releases}")
            surveys.open_and_answer(api, "usual")
            surveys.publish(api, "usual", releases)
        _costs(server, rounds)
        _waits(server, api, rounds)
