import random
import secrets
import threading
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import httpx
import pytest

from dpsurvey.store.sql.tables import fingerprint
from tests.support.api import COPIED, HOURS, Api
from tests.support.quick_server import QuickServer
from tests.support.stored import assert_consistent, eventually, query

KILLS, PEOPLE_AT_ONCE = 20, 8
# Each person gives a number that nobody else does, so that their report can be found.
MARK = HOURS | {"randomized": False, "max": 1e6}


class Crowd:
    """People who answer, and an organiser who publishes, until the server is gone."""

    def __init__(self, api):
        self.api, self.sent, self.acknowledged = api, [], set()
        self.releases, self.surprises = [], []
        self._lock = threading.Lock()

    def send(self, mark):
        answers = {"copied": "yes", "hours": mark}
        return self.api.respond(answers, submission_id=self.sent[mark]).status_code

    def _answer(self):
        with self._lock:
            mark = len(self.sent)
            self.sent.append(secrets.token_hex(16))
        if (status := self.send(mark)) == 201:
            self.acknowledged.add(mark)
        else:
            self.surprises.append(status)

    def _publish(self):
        jointly = len(self.sent) % 2
        joint = partial(self.api.post, "/releases/joint", {"share": 0.001})
        response = joint() if jointly else self.api.release(share=0.001)
        if response.status_code == 201:
            self.releases += response.json().get("releases", [response.json()])
        elif response.status_code != 409:
            self.surprises.append(response.status_code)

    def start(self):
        def repeat(action):
            with suppress(httpx.TransportError):
                while True:
                    action()

        actions = [self._publish] + [self._answer] * PEOPLE_AT_ONCE
        threads = [threading.Thread(target=repeat, args=[action]) for action in actions]
        for thread in threads:
            thread.start()
        return threads


def test_kill_9_under_load_loses_nothing_and_counts_nothing_twice(data):
    with QuickServer(data) as server:
        server.api().open(COPIED, MARK)
    crowd = Crowd(Api(server.url, server.token))
    crowd.api.slug, delays = "campus", random.Random(9)
    for _ in range(KILLS):
        # Nothing but the next server opens the file, so it is the one that recovers the log.
        with QuickServer(data, port=server.port):
            enough, threads = len(crowd.acknowledged) + 20, crowd.start()
            eventually(lambda: len(crowd.acknowledged) >= enough)  # noqa: B023
            time.sleep(delays.uniform(0, 0.1))
        for thread in threads:
            thread.join()

    def stored_marks():
        rows = query(data, "SELECT outcomes, count FROM reports")
        return Counter(int(o.split(",")[1]) // 100 for o, count in rows for _ in range(count))

    with QuickServer(data, port=server.port):
        marks = stored_marks()
        assert not crowd.surprises
        assert crowd.acknowledged <= marks.keys()
        assert {row[0] for row in query(data, "SELECT hash FROM submissions")} == {
            fingerprint(crowd.sent[mark]) for mark in marks
        }
        cut_off = set(range(len(crowd.sent))) - crowd.acknowledged
        assert len(cut_off) >= KILLS
        for mark in cut_off:
            assert crowd.send(mark) == (200 if mark in marks else 201)
        assert stored_marks() == Counter(range(len(crowd.sent)))
        assert_consistent(data)

        results = crowd.api.results()
        assert crowd.releases
        assert all(release in results["releases"] for release in crowd.releases)
        assert query(data, "SELECT release FROM ledger ORDER BY 1") == [
            (release["id"],) for release in results["releases"]
        ]
        assert query(data, "SELECT release, credits FROM ledger WHERE credits != '[]'") == [
            (1, '["copied"]')
        ]
        for level in results["budget"]["levels"]:
            charged = sum(release["charged"][level["id"]] for release in results["releases"])
            assert level["spent"] == pytest.approx(charged)
