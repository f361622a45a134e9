"""A staff survey whose stored reports are given by hand, so that results can be worked out too."""

from tests.support.api import COPIED, store_reports


def plain(name, *options, **fields):
    return {"id": name, "type": "choice", "text": f"Your {name}", "randomized": False} | {
        "options": list(options),
        **fields,
    }


TEAM, GRADE = plain("team", "Sales", "Legal", "Post"), plain("grade", "Junior", "Senior")
HAPPY = {"id": "happy", "type": "yes_no", "text": "Are you happy?", "randomized": False}
QUESTIONS = [TEAM, GRADE, HAPPY, COPIED]
# By team and grade: how many are happy, and how many are not.
PEOPLE = {
    (0, 0): (60, 20),
    (0, 1): (10, 30),
    (1, 0): (20, 20),
    (1, 1): (4, 16),
    (2, 0): (6, 4),
    (2, 1): (5, 5),
}


def answer(store, slug, people=PEOPLE):
    """Store these people, all at the second level. The happy ones report that they copied."""
    counts = {
        (1, team, grade, unhappy, unhappy): count
        for (team, grade), own in people.items()
        for unhappy, count in enumerate(own)
    }
    store_reports(store, slug, counts)


def run(api, store, people=PEOPLE, questions=QUESTIONS, **settings):
    api.open(*questions, **settings)
    answer(store, api.slug, people)


def put(api, rest, body):
    return api.http.put(api.path(rest), json=body)


def happy(found):
    """The share of yes in a question's results."""
    return found["shares"][0]["estimate"]


def warned(found, kind):
    return " ".join(own["message"] for own in found["warnings"] if own["kind"] == kind)
