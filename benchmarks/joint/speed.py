"""The time of a joint release of 100 questions, against a batch of 100 Laplace releases."""

import secrets
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

from benchmarks.joint.simulation import survey_of
from dpsurvey.model.releases import BatchRequest, JointRequest
from dpsurvey.model.responses import Answers
from dpsurvey.service.publishing import publish
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival, Store, open_store

PEOPLE, REPEATS = 400, 9


def _seconds(store: Store, options: int, joint: bool) -> float:
    """Time the first release of a new survey, which is the one that takes the credit."""
    survey = survey_of(99, options).changed(slug=secrets.token_hex(8))
    life_cycle.create(store, survey, actor=None)
    stored = life_cycle.open_survey(store, survey.slug, actor=None)
    answers = Answers(survey, {question.id: "0" for question in survey.questions})
    reports = (answers.randomize(n % 4) for n in range(PEOPLE))
    store.submit([Arrival(stored.key, secrets.token_hex(16), None, own) for own in reports])
    each = [{"question": q.id, "mechanism": "laplace", "share": 0.01} for q in survey.questions]
    asked = JointRequest(share=1) if joint else BatchRequest.parse({"releases": each})
    start = time.perf_counter()
    publish.release_all(store, stored, asked, actor=None)
    return time.perf_counter() - start


def table() -> None:
    print("Options | Joint | Batch | Ratio")
    with tempfile.TemporaryDirectory() as folder, closing(open_store(Path(folder))) as store:
        for options in (2, 5, 30):
            times = [
                [_seconds(store, options, own) for own in (True, False)] for _ in range(REPEATS)
            ]
            joint, batch = map(median, zip(*times, strict=True))
            print(
                f"{options} | {1000 * joint:.0f} ms | {1000 * batch:.0f} ms | {joint / batch:.2f}"
            )
