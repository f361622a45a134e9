"""A long survey like a campus's, and simulated people who answer any survey."""

import random
import secrets

from dpsurvey.model.conditions import all_hold
from dpsurvey.model.responses import Answers
from dpsurvey.service.surveys import life_cycle
from dpsurvey.store import Arrival

AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
FREQUENCY = ["Never", "Once", "A few times", "Monthly", "Weekly"]


def long_survey():
    """Return thirty questions: plain ones, scales, rare yes/no ones and follow-ups."""

    def many(name, count, **fields):
        text = "Since you started here, and thinking of the last twelve months, how about {} {}?"
        return [{"id": f"{name}{n}", "text": text.format(name, n)} | fields for n in range(count)]

    plain, optional = {"randomized": False}, {"optional": True}
    after = {"show_if": {"question": "event0", "answers": ["yes"]}} | optional
    return [
        *many("group", 5, type="choice", options=["North", "South", "East", "West"], **plain),
        *many("view", 8, type="scale", options=AGREEMENT, **plain, **optional),
        *many("conduct", 5, type="scale", options=FREQUENCY, **optional),
        *many("event", 7, type="yes_no", **optional),
        *many("step", 3, type="yes_no", **after),
        *many("reason", 2, type="multi_choice", options=list("ABCDE"), **after),
    ]


def _answer(question, people):
    ids = [choice.id for choice in question.choices]
    if question.assigned:
        return people.choice(ids)
    if question.bounds:
        return round(people.triangular(question.bounds.low, question.bounds.high))
    if question.multiple:
        return [own for n, own in enumerate(ids) if people.random() < 0.5 / (n + 1)]
    # Each question has shares of its own, which are the same for everybody.
    own = random.Random(question.id)
    if question.main_answer:
        yes = own.choice([0.02, 0.065, 0.15]) if question.randomized else 0.6
        return "yes" if people.random() < (0.5 if question.show_if else yes) else "no"
    if question.happened:
        return people.choices(ids, [1 / (n + 1) ** 2.5 for n in range(len(ids))])[0]
    return people.choices(ids, [own.random() ** 2 + 0.03 for _ in ids])[0]


def answer_with(store, slug, people):
    """Randomize and store these people, each given as a level's number and their answers."""
    stored = life_cycle.get(store, slug)
    reports = (Answers(stored.survey, given).randomize(level) for level, given in people)
    store.submit([Arrival(stored.key, secrets.token_hex(16), None, own) for own in reports])


def answer_with_crowd(store, slug, count, seed=0):
    """Store the reports of so many invented people, made by the real randomizer."""
    survey, people, crowd = life_cycle.get(store, slug).survey, random.Random(seed), []
    for _ in range(count):
        given = {}
        for question in (own for own in survey.questions if not own.combined):
            if not all_hold(question.clauses, given):
                continue
            if not question.optional or people.random() > 0.04:
                given[question.id] = _answer(question, people)
        level = people.choices(
            range(len(survey.levels)), ([25, 35, 25, 15] * 9)[: len(survey.levels)]
        )[0]
        crowd.append((level, given))
    answer_with(store, slug, crowd)
