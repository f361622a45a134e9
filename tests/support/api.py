"""A script that uses the API."""

import math
import secrets

import httpx

from dpsurvey.model.responses import Report
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival

COPIED = {"id": "copied", "type": "yes_no", "text": "Have you copied?"}
DRINKS = {
    "id": "drinks",
    "type": "scale",
    "text": "How often do you drink?",
    "options": ["Never", "Monthly", "Weekly"],
    "optional": True,
}
SCHOOL = {
    "id": "school",
    "type": "choice",
    "text": "Your school",
    "randomized": False,
    "options": [{"id": "arts", "label": "Arts and Letters"}, {"id": "science", "label": "Science"}],
}
CAUGHT = {
    "id": "caught",
    "type": "yes_no",
    "text": "Were you caught?",
    "show_if": {"question": "copied", "answers": ["yes"]},
}
USED = {"id": "used", "type": "multi_choice", "text": "Used which?", "options": ["Notes", "Phone"]}
HOURS = {"id": "hours", "type": "number", "text": "Hours of study", "min": 0, "max": 40}
EVERY_TYPE = [COPIED, CAUGHT, DRINKS, USED, HOURS, SCHOOL]

ODDS = {"strongest": 2, "strong": 3, "moderate": 9, "light": 19}
EPSILONS = {level: math.log(odds) for level, odds in ODDS.items()}
# Changes a yes/no answer once in 22,000 times.
NEARLY_PLAIN = [{"id": "strong", "epsilon": 10, "budget": 100}]


def definition(*questions, **settings):
    return {"slug": "campus", "title": "Campus life", "questions": questions or [COPIED]} | settings


class Api:
    """Its methods act on the survey that it made last."""

    def __init__(self, base_url, token, **options):
        self.slug = None
        self.public = httpx.Client(base_url=base_url, trust_env=False, timeout=60, **options)
        self.http = httpx.Client(
            base_url=base_url,
            headers={"Authorization": f"Bearer {token}"},
            trust_env=False,
            timeout=60,
            **options,
        )

    @classmethod
    def in_process(cls, app, token):
        return cls("http://localhost", token, transport=httpx.WSGITransport(app))

    def path(self, rest=""):
        return f"/api/v1/surveys/{self.slug}{rest}"

    def get(self, rest="", **query):
        return self.http.get(self.path(rest), params=query)

    def read(self, rest="", **query):
        return self.get(rest, **query).raise_for_status().json()

    def post(self, rest, body=None, **options):
        return self.http.post(self.path(rest), json=body, **options)

    def create(self, body):
        return self.http.post("/api/v1/surveys", json=body)

    def draft(self, *questions, **settings):
        made = self.create(definition(*questions, **settings))
        assert made.status_code == 201, made.text
        self.slug = made.json()["slug"]
        return made.json()

    def open(self, *questions, **settings):
        self.draft(*questions, **settings)
        return self.post("/open").raise_for_status().json()

    def respond(self, answers=None, level="strong", **rest):
        body = {"submission_id": secrets.token_hex(16), "level": level} | rest
        if answers is not None:
            body["answers"] = answers
        return self.public.post(self.path("/responses"), json=body)

    def release(self, question="copied", mechanism="laplace", share=0.1, headers=None, **rest):
        body = {"question": question, "mechanism": mechanism, "share": share} | rest
        return self.post("/releases", body, headers=headers)

    def results(self):
        return self.public.get(f"/s/{self.slug}/results.json").raise_for_status().json()


def store_reports(store, slug, counts):
    """Put known reports in: `counts` maps (level number, outcome, outcome, ...) to how many."""
    key = life_cycle.get(store, slug).key
    store.submit(
        [
            Arrival(key, secrets.token_hex(16), None, Report(level, tuple(outcomes)))
            for (level, *outcomes), count in counts.items()
            for _ in range(count)
        ]
    )


def assert_refused(response, status, field):
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    assert field in response.json()["detail"]
