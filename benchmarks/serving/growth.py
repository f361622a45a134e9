"""Time an organiser's requests on a small and a large survey, and what they cost respondents."""

import re
import secrets
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from benchmarks.serving import load, usage
from benchmarks.serving.tables import duration, print_table
from dpsurvey.model.responses import Report
from dpsurvey.model.survey import Survey
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, open_store
from tests.support.api import Api, definition
from tests.support.organiser import NAME, PASSWORD
from tests.support.server import Server

SMALL = 10_000
QUICK_ROUNDS = 25
SURVEY = "/api/v1/surveys/campus"
SCANS = {
    "Estimates by subgroup": f"{SURVEY}/estimates?by=q9",
    "Breakdown": f"{SURVEY}/breakdown?question=q0&by=q9",
    "Regression": f"{SURVEY}/regression?question=q0&predictors=q9",
    "Export as JSON": f"{SURVEY}/reports",
    "Export as CSV": f"{SURVEY}/reports?format=csv",
    "Export as xlsx": f"{SURVEY}/reports?format=xlsx",
}


def _fill(data: Path, responses: int) -> None:
    """Store invented reports, drawn uniformly so that as many as possible differ."""
    draws = np.random.default_rng(0)
    with closing(open_store(data)) as store:
        for slug in ("live", "closing", "campus"):
            life_cycle.create(store, Survey.parse(definition(*load.QUESTIONS, slug=slug)))
            stored = life_cycle.open_survey(store, slug)
        sizes = [len(stored.survey.levels), *(item.outcomes for item in stored.survey.items)]
        for start in range(0, responses, 100_000):
            rows = draws.integers(sizes, size=(min(100_000, responses - start), len(sizes)))
            reports = (Report(level, tuple(rest)) for level, *rest in sorted(rows.tolist()))
            store.submit([Arrival(stored.key, secrets.token_hex(16), None, r) for r in reports])


class Site:
    """A server with one large survey, an organiser who is signed in, and an API client."""

    def __init__(self, server: Server) -> None:
        self.server, self.api = server, server.api()
        self.api.slug, self.api.http.timeout = "campus", httpx.Timeout(600)
        page = self.api.http.get(server.setup_link).text
        token = re.search(r'name="csrf_token"[^>]* value="([^"]+)"', page)[1]
        account = {"name": NAME, "password": PASSWORD, "csrf_token": token}
        self.api.http.post(server.setup_link, data=account)

    def get(self, path: str) -> None:
        with self.api.http.stream("GET", path) as response:
            for _ in response.raise_for_status().iter_raw():
                pass


def _timed(action: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    action(*arguments)
    return time.perf_counter() - start


@contextmanager
def _people_answering(server: Server) -> Iterator[list[tuple[int, float]]]:
    """Submit up to ten responses a second to another survey, and yield their statuses and waits."""
    api, seen, done = Api(server.url, "none"), [], threading.Event()
    api.slug = "live"

    def answer() -> None:
        while not done.wait(0.1):
            start = time.perf_counter()
            try:
                status = api.respond(load.ANSWERS).status_code
            except httpx.TransportError:
                status = 0
            seen.append((status, time.perf_counter() - start))

    (thread := threading.Thread(target=answer)).start()
    try:
        yield seen
    finally:
        done.set()
        thread.join()


def _compare(sites: list[Site], rounds: tuple[int, int], action: Callable[[Site], object]) -> list:
    times: list[list[float]] = [[], []]
    for number in range(max(rounds)):
        for side, site in enumerate(sites):
            try:
                if number < rounds[side]:
                    times[side].append(_timed(action, site))
            except httpx.HTTPStatusError as error:
                if not error.response.is_client_error:
                    raise
                measured = duration(median(times[0])) if times[0] else ""
                return [measured, f"refused ({error.response.status_code})", "", ""]
    small, large = map(median, times)
    peaks = " / ".join(f"{usage.peak_megabytes(site.server):.0f}" for site in sites)
    return [duration(small), duration(large), f"{large / small:.2f}", peaks]


def _close_under_load(site: Site) -> tuple[float, load.Run]:
    """Time the closing of a survey while wrk answers another and an export's client stalls."""
    wrk = load.start(f"{site.server.url}/api/v1/surveys/live/responses", 120)
    try:
        with site.api.http.stream("GET", f"{SURVEY}/reports") as export:
            next(paused := export.iter_raw())
            time.sleep(1)
            close = "/api/v1/surveys/closing/close"
            seconds = _timed(lambda: site.api.http.post(close).raise_for_status())
            paused.close()
        time.sleep(1)
    finally:
        wrk.send_signal(signal.SIGINT)
    with closing(open_store(site.server.data)) as store, store.read() as transaction:
        if transaction.settings.get("rewrite_owed"):
            sys.exit("Closing left the rewrite undone.")
    return seconds, load.finish(wrk)


def measure(folder: Path, responses: int) -> None:
    _fill(folder / "small", SMALL)
    _fill(folder / "large", responses)
    file_size = (folder / "large/dpsurvey.db").stat().st_size
    with Server(folder / "small") as small:
        start = time.perf_counter()
        with Server(folder / "large") as large:
            ready = time.perf_counter() - start
            sites = [Site(small), Site(large)]
            quick: dict[str, Callable[[Site], object]] = {
                "Dashboard": lambda site: site.get("/admin/s/campus"),
                "Estimates": lambda site: site.get(f"{SURVEY}/estimates"),
                "Unsplit release": lambda s: s.api.release("q0", share=0.01).raise_for_status(),
            }
            with _people_answering(small), _people_answering(large) as seen:
                rows = [[n, *_compare(sites, (QUICK_ROUNDS,) * 2, a)] for n, a in quick.items()]
                for name, path in SCANS.items():
                    rows.append([name, *_compare(sites, (5, 1), lambda s, p=path: s.get(p))])
            closed_in, run = _close_under_load(sites[1])
            peak = usage.peak_megabytes(sites[1].server)
    sizes = [f"At {SMALL:,}", f"At {responses:,}"]
    print_table(["Request", *sizes, "Ratio", "Peak worker so far, MB"], rows)
    failed, slowest = sum(status != 201 for status, _ in seen), max(wait for _, wait in seen)
    print_table(
        [f"With {responses:,} responses ({file_size / 1e6:.0f} MB)", "Figure"],
        [
            ["Server ready", duration(ready)],
            ["Submissions during the requests above", f"{failed} of {len(seen):,} failed"],
            ["The slowest of those", duration(slowest)],
            ["Closing another survey, with the rewrite", duration(closed_in)],
            ["Submissions around that", f"{run.errors} of {run.answered + run.errors:,} failed"],
            ["The slowest of those", duration(run.slowest)],
            ["Peak worker", f"{peak:.0f} MB"],
        ],
    )
