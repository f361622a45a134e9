"""The surveys that the benchmarks of reading use, and answering them through the API."""

import random
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tests.support.api import Api

PEOPLE = 1500


def _question(number: int, kind: str, options: int = 0, **settings: Any) -> dict[str, Any]:
    text = f"How often in the last year did the thing that question {number} asks about happen?"
    question = {"id": f"q{number}", "type": kind, "text": text, **settings}
    listed = [{"id": f"a{n}", "label": f"Possible answer {n}"} for n in range(options)]
    return question | ({"options": listed} if listed else {})


def _plain(options: int) -> dict[str, Any]:
    return _question(100, "choice", options, randomized=False) | {"id": "unit"}


_MIXED = [_question(n, "scale", 5) if n % 2 else _question(n, "yes_no") for n in range(29)]
_FIFTY_LEVELS = [{"id": f"level-{n}", "epsilon": 1 + n / 10, "budget": 20} for n in range(50)]
SURVEYS: dict[str, dict[str, Any]] = {
    "usual": {"title": "30 questions", "questions": [*_MIXED, _plain(5)]},
    "units": {"title": "30 questions, one of 300 options", "questions": [*_MIXED, _plain(300)]},
    "scales": {
        "title": "100 seven-point scales",
        "questions": [_question(n, "scale", 7) for n in range(100)],
    },
    "largest": {
        "title": "99 questions of 30 options and one of 300, with 50 levels",
        "questions": [*(_question(n, "choice", 30) for n in range(99)), _plain(300)],
        "levels": _FIFTY_LEVELS,
    },
}


def _answer(question: dict[str, Any], draws: random.Random) -> str:
    options = [own["id"] for own in question.get("options", ())] or ["no", "yes"]
    return options[int(len(options) * draws.random() ** 2)]


def draft(api: Api, name: str, slug: str) -> None:
    settings = dict(SURVEYS[name])
    api.draft(*settings.pop("questions"), slug=slug, **settings)


def open_and_answer(api: Api, name: str) -> None:
    """Open the draft that the client has just made, which is of this survey, and answer it."""
    levels = [own["id"] for own in api.post("/open").raise_for_status().json()["levels"]]
    draws = random.Random(api.slug)
    people = [
        ({own["id"]: _answer(own, draws) for own in SURVEYS[name]["questions"]}, level)
        for level in draws.choices(levels, k=PEOPLE)
    ]
    with ThreadPoolExecutor(8) as threads:
        list(threads.map(lambda person: api.respond(*person).raise_for_status(), people))


def publish(api: Api, name: str, releases: int) -> None:
    """Publish the survey's questions in turn, until there are so many releases."""
    ids = [own["id"] for own in SURVEYS[name]["questions"]]
    asked = [
        {"question": ids[n % len(ids)], "mechanism": "laplace", "share": round(0.9 / releases, 4)}
        for n in range(releases)
    ]
    for start in range(0, releases, 100):
        api.post("/releases/batch", {"releases": asked[start : start + 100]}).raise_for_status()
