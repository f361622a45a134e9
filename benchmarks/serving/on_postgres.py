"""Measure the two things that limit one PostgreSQL database: a survey's lock, and its processor."""

import random
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from benchmarks.serving import load, usage
from benchmarks.serving.tables import print_table
from dpsurvey.model.responses import Report
from dpsurvey.model.survey import Survey
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival
from tests.support import places
from tests.support.api import definition
from tests.support.postgres import Postgres

TRANSACTIONS = 500
CLOSED_WITH = 1_000_000


@contextmanager
def server_in(folder: Path) -> Iterator[Postgres]:
    """Start a server with its default settings, and let folders stand for its schemas."""
    folder.chmod(0o711)  # It may run as another user.
    with Postgres(folder=folder) as server, places.kept_in(server):
        yield server


def _arrivals(key: int, count: int) -> list[Arrival]:
    def report() -> Report:
        outcomes = (*random.choices(range(2), k=5), *random.choices(range(5), k=5))
        return Report(random.randrange(4), outcomes)

    return [Arrival(key, secrets.token_hex(16), None, report()) for _ in range(count)]


def measure(folder: Path) -> None:
    with server_in(folder) as server:
        store, rows = places.store_at(folder / "limits"), []
        life_cycle.create(store, Survey.parse(definition(*load.QUESTIONS)))
        key = life_cycle.open_survey(store, "campus").key
        for together in (1, 32):
            times, before = [], usage.postgres_cpu_seconds(server)
            for _ in range(TRANSACTIONS):
                arrivals, started = _arrivals(key, together), time.perf_counter()
                store.submit(arrivals)
                times.append(time.perf_counter() - started)
            cpu = (usage.postgres_cpu_seconds(server) - before) / TRANSACTIONS / together
            each = median(times)
            rows.append([together, f"{1000 * each:.1f} ms", f"{together / each:,.0f}"])
            rows[-1].append(f"{1000 * cpu:.2f} ms")
        head = ["Submissions in a transaction", "Its time", "So one survey takes, /s"]
        print_table([*head, "PostgreSQL's CPU for each"], rows)

        for _ in range((CLOSED_WITH - 33 * TRANSACTIONS) // 500):
            store.submit(_arrivals(key, 500))
        started = time.perf_counter()
        life_cycle.close_survey(store, "campus")
        seconds = time.perf_counter() - started
        print(
            f"\nClosing it with {CLOSED_WITH:,} responses, and its rewrite, took {seconds:.1f} s."
        )
