"""People who answer, and an organiser who publishes, while something goes wrong."""

import secrets
import threading
import time
from collections import Counter
from contextlib import contextmanager
from functools import partial

import httpx
import pytest

from dpsurvey.store.sql.tables import fingerprint
from tests.support.api import HOURS
from tests.support.stored import assert_consistent, eventually, query

PEOPLE_AT_ONCE = 8
# Each person gives a number that nobody else does, so that their report can be found.
MARK = HOURS | {"randomized": False, "max": 1e6}


class Crowd:
    """It answers `campus`, whose questions are `COPIED` and `MARK`."""

    def __init__(self, api):
        self.api, self.sent, self.acknowledged, self.releases = api, [], set(), []
        self.statuses = Counter()  # of the responses, with None where no reply came
        self.api.slug, self._lock, self._surprises = "campus", threading.Lock(), []

    def send(self, mark):
        answers = {"copied": "yes", "hours": mark}
        return self.api.respond(answers, submission_id=self.sent[mark]).status_code

    def _answer(self):
        with self._lock:
            mark, status = len(self.sent), None
            self.sent.append(secrets.token_hex(16))
        try:
            status = self.send(mark)
        finally:
            with self._lock:
                self.statuses[status] += 1
        if status in (200, 201):
            self.acknowledged.add(mark)
        return status in (200, 201)

    def _publish(self):
        jointly = len(self.sent) % 2
        joint = partial(self.api.post, "/releases/joint", {"share": 0.001})
        response = joint() if jointly else self.api.release(share=0.001)
        if response.status_code == 201:
            self.releases += response.json().get("releases", [response.json()])
        elif response.status_code not in (409, 502, 503):
            self._surprises.append(response.status_code)
        return response.status_code == 201

    @contextmanager
    def at_work(self):
        def repeat(action):
            while not done.is_set():
                try:
                    time.sleep(0 if action() else 0.2)
                except httpx.TransportError:
                    time.sleep(0.2)

        done, actions = threading.Event(), [self._publish] + [self._answer] * PEOPLE_AT_ONCE
        threads = [threading.Thread(target=repeat, args=[action]) for action in actions]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            done.set()
            for thread in threads:
                thread.join()

    def wait_for(self, more):
        enough = len(self.acknowledged) + more
        eventually(lambda: len(self.acknowledged) >= enough, 60)

    def assert_each_counts_once(self, data):
        """Check what is stored, have all who got no answer send again, and check once more."""

        def stored_marks():
            rows = query(data, "SELECT outcomes, count FROM reports")
            return Counter(int(o.split(",")[1]) // 100 for o, count in rows for _ in range(count))

        marks = stored_marks()
        assert self.acknowledged <= marks.keys() and not self._surprises
        assert {row[0] for row in query(data, "SELECT hash FROM submissions")} == {
            fingerprint(self.sent[mark]) for mark in marks
        }
        for mark in set(range(len(self.sent))) - self.acknowledged:
            assert self.send(mark) == (200 if mark in marks else 201)
        assert stored_marks() == Counter(range(len(self.sent)))
        assert_consistent(data)

        results = self.api.results()
        assert self.releases
        assert all(release in results["releases"] for release in self.releases)
        assert query(data, "SELECT release FROM ledger ORDER BY 1") == [
            (release["id"],) for release in results["releases"]
        ]
        credits = query(data, "SELECT release, credits FROM ledger WHERE credits != '[]'")
        assert credits == [(1, '["copied"]')]
        for level in results["budget"]["levels"]:
            charged = sum(release["charged"][level["id"]] for release in results["releases"])
            assert level["spent"] == pytest.approx(charged)
