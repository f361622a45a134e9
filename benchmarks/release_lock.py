"""How long a release holds the write lock. Run `python -m benchmarks.release_lock [PEOPLE]`."""

import secrets
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

import numpy as np

from dpsurvey.model.releases import BatchRequest, ReleaseRequest
from dpsurvey.model.responses import Report
from dpsurvey.model.survey import StoredSurvey, Survey
from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, Store, Transaction, open_store

QUESTIONS, OPTIONS, RELEASES = 6, 10, 3000


def _filled(store: Store, people: int) -> StoredSurvey:
    """Open a survey and fill it with mostly distinct reports, the worst case for a scan."""
    question = {"type": "choice", "text": "?", "options": list(map(str, range(OPTIONS)))}
    questions = [question | {"id": f"q{n}", "randomized": n > 0} for n in range(QUESTIONS)]
    life_cycle.create(
        store, Survey.parse({"slug": "s", "title": "?", "delta": 1e-6, "questions": questions})
    )
    stored, rng = life_cycle.open_survey(store, "s"), np.random.default_rng(0)
    for start in range(0, people, 10_000):
        shape = (min(10_000, people - start), 1 + QUESTIONS)
        rows = rng.integers(0, [4, *[OPTIONS] * QUESTIONS], shape)
        reports = (Report(level, tuple(outcomes)) for level, *outcomes in rows.tolist())
        store.submit([Arrival(stored.key, secrets.token_hex(16), None, r) for r in reports])
    return stored


def _time(name: str, store: Store, stored: StoredSurvey, request: ReleaseRequest) -> None:
    write, locked = store.write, []

    @contextmanager
    def timed() -> Iterator[Transaction]:
        with write() as transaction:
            start = time.perf_counter()
            yield transaction
        locked.append(time.perf_counter() - start)

    with patch.object(store, "write", timed):
        start = time.perf_counter()
        publish.release_all(store, stored, request, secrets.token_hex(8))
        total = time.perf_counter() - start
    print(f"{name}: {total:.3f} s, locked {sum(locked):.4f} s ({sum(locked) / total:.2%})")


def main(people: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        store = open_store(Path(folder))
        stored = _filled(store, people)
        by = ReleaseRequest(question="q1", mechanism="laplace", share=0.1, by="q0")
        _time(f"By subgroup, {people:,} people", store, stored, by)
        small = [
            ReleaseRequest(question="q1", mechanism="exponential", share=0.0001 + n / 7e7)
            for n in range(RELEASES)
        ]
        for start in range(0, RELEASES, 100):
            publish.release_all(store, stored, BatchRequest(releases=small[start : start + 100]))
        _time(f"After {RELEASES:,} releases", store, stored, small[0])
        with store.read() as transaction:
            spent = transaction.ledger.spent(stored.key).values()
        print(f"Longest denominator: {max(len(str(part.denominator)) for part in spent)} digits")
        store.close()


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
