"""Small random surveys, and the exact worst case of each, found by trying every way to answer.

Nothing here reads the promise or the links between questions. Answers go through the real checks,
and the chance of each report comes from feeding draws to the real randomizer.
"""

import itertools
import math
from bisect import bisect_left
from collections import Counter
from contextlib import suppress
from fractions import Fraction
from functools import cache
from unittest.mock import patch

from dpsurvey.errors import InvalidInput
from dpsurvey.model import responses
from dpsurvey.model.survey import Survey
from dpsurvey.privacy import randomized_response
from tests.support.api import definition
from tests.support.combined import when

OPTIONS = {"choice": ["a", "b", "c"], "scale": ["a", "b", "c"], "multi_choice": ["a", "b"]}
ANSWERS = OPTIONS | {"yes_no": ["yes", "no"], "number": [0, 1, 2]}
ANSWERS["multi_choice"] = [[], ["a"], ["b"], ["a", "b"]]
NOT_ASKED = "not asked"
_ROUNDINGS = 24  # Every number here is a whole number of 24ths of the way between its bounds.


def _condition(rng, source):
    options = source.get("options", ["yes", "no"])
    return when(source["id"], *rng.sample(options, rng.randint(1, len(options) - 1)))


def _rule(rng, earlier):
    conditions = [_condition(rng, own) for own in rng.choices(earlier, k=rng.choice([1, 1, 2]))]
    return {rng.choice(["any", "all"]): conditions} if conditions[1:] else conditions[0]


def _question(rng, earlier):
    scales = [own["id"] for own in earlier if own["type"] == "scale"]
    kind = rng.choice(
        [*ANSWERS, "scale", *["any_of"] * 2 * bool(earlier), *["score"] * 3 * bool(scales)]
    )
    question = {"id": "abcde"[len(earlier)], "type": kind, "text": "Well?"}
    question["randomized"] = rng.random() > 0.15
    if earlier and rng.random() < 0.5:
        question["show_if"] = _rule(rng, earlier)
    if kind == "any_of":
        sources = rng.sample(earlier, rng.randint(1, len(earlier)))
        return question | {"of": [_condition(rng, own) for own in sources]}
    if kind == "score":
        return question | {"of": scales, "at_least": rng.choice([None, 1, 2])}
    question["optional"] = rng.random() < 0.25
    if kind == "number":
        return question | {"min": 0, "max": 2}
    return question | ({"options": OPTIONS[kind]} if kind in OPTIONS else {})


def _inputs(question):
    rule = question.get("show_if", {})
    parts = [*question.get("of", ()), *(rule.get("any") or rule.get("all") or [rule or None])]
    return [part["question"] if isinstance(part, dict) else part for part in parts]


def _level(rng, name):
    def epsilon(most):
        awkward = [math.log(3), math.log(19), math.log(3.000000005), 1.1000000005, 10]
        return rng.choice([rng.choice(awkward), math.exp(rng.uniform(-3, math.log(most)))])

    return {"id": name, "epsilon": epsilon(10), "budget": epsilon(100)}


def _in_arms(rng, questions):
    """Put an assigned question first, and keep most of the others to some of its arms."""
    arm = {"id": "arm", "type": "assigned", "text": "Arm", "options": [*"xyz"[: rng.randint(2, 3)]]}
    for question in questions:
        if rng.random() < 0.7:
            rule, own = question.get("show_if"), _condition(rng, arm)
            match = next(iter(rule)) if rule and "question" not in rule else None
            others = rule[match] if match else [rule] * bool(rule)
            match = match or rng.choice(["any", "all"])
            question["show_if"] = {match: [*others, own]} if others else own
    return [arm, *questions]


def random_survey(rng, with_arms=False, **settings):
    while True:
        questions = []
        for _ in range(rng.randint(2, 5)):
            questions.append(_question(rng, questions))
        for position, question in enumerate(questions):
            if any(question["id"] in _inputs(later) for later in questions[position:]):
                question["stored"] = rng.random() < 0.5
        levels = [
            _level(rng, name)
            for name in "uvwxyzst"[: rng.choice([1, 1, 1, 1, 2, 2, 2, 2, 2, 2, 3, 8])]
        ]
        drawn = {
            "levels": levels,
            "delta": rng.choice([0, 0, 1e-6, 7e-5, 1.23456e-3]),
            "randomize_on": rng.choice(["server", "device"]),
            "language": rng.choice(["en", "es", "zh", "fr", "ar"]),
        }
        if rng.random() < 0.25:
            first = rng.randrange(1, len(questions))
            questions[first]["section"] = "more"
            rule = _rule(rng, questions[:first])
            drawn["sections"] = [{"id": "more", "title": "More", "show_if": rule}]
        if with_arms:
            questions = _in_arms(rng, questions)
        if sum(own["type"] in ANSWERS for own in questions) <= 4:
            with suppress(InvalidInput):
                return Survey.parse(definition(*questions, **drawn | settings))


@cache
def _chances(randomizer, truth):
    """Find the chance of each report. The draws that give one are a run, whose end is searched."""

    def report(draw):
        with patch.object(randomized_response.secrets, "randbits", lambda bits: draw):
            return randomized_response.report_each([(randomizer, truth)])[0]

    chances, start, draws = Counter(), 0, range(2**48)
    while start < len(draws):
        own = report(start)
        end = bisect_left(draws, True, start, key=lambda draw: report(draw) != own)
        chances[own] += Fraction(end - start, len(draws))
        start = end
    return [chances[outcome] for outcome in range(randomizer.outcomes)]


@cache
def _mixed(handed_over):
    """Average the chances of an item's reports over the ways in which a number can be rounded."""
    each = (_chances(*pair) for pair in handed_over)
    return tuple(sum(own) / len(handed_over) for own in zip(*each, strict=True))


class Person:
    """One valid way to answer. `items` has what each randomizer is handed, for each rounding."""

    def __init__(self, survey, level, given):
        runs = []
        rounds = any(own.bounds and own.randomized for own in survey.stored_questions)

        def record(pairs):
            runs.append(pairs)
            return [0] * len(pairs)

        for step in range(_ROUNDINGS if rounds else 1):
            with (
                patch.object(responses, "report_each", record),
                patch("secrets.randbelow", lambda span, n=step: span * n // _ROUNDINGS),
            ):
                # The outcomes that are not randomized are all that differs between these reports.
                self.plain = responses.Answers(survey, given).randomize(level)
        self.given, self.items = given, [_mixed(own) for own in zip(*runs, strict=True)]
        applying = responses.applicable_answers(survey, given)
        self.answers = {name: repr(applying.get(name, NOT_ASKED)) for name in survey.by_id}


class WorstCase:
    """The greatest ratios between the chances of a report, for two people at one level.

    `of_question` compares people who differ in that answer and in nothing needless. A difference
    is needless if the same answer can be had by changing fewer of those that both were asked.
    """

    def __init__(self, survey, level):
        self.survey, self.people = survey, []
        asked = [*survey.asked_questions, *survey.assigned_questions]
        ways = ([*own.labels()] if own.assigned else [*ANSWERS[own.type], None] for own in asked)
        for answers in itertools.product(*ways):
            given = {own.id: answer for own, answer in zip(asked, answers, strict=True)}
            with suppress(InvalidInput):
                self.people.append(Person(survey, level, given))
        self.of_item, self.of_all, self.of_question = 1, 1, dict.fromkeys(survey.by_id, 1)
        kinds = list({own for person in self.people for own in person.items})
        ratios = [
            [float(max(p / q for p, q in zip(a, b, strict=False))) for b in kinds] for a in kinds
        ]
        numbered = [(own, [kinds.index(item) for item in own.items]) for own in self.people]
        for x, first in numbered:
            others = []
            for y, second in numbered:
                if x.plain == y.plain:
                    each = [ratios[a][b] for a, b in zip(first, second, strict=True)]
                    self.of_item = max([self.of_item, *each])
                    self.of_all = max(self.of_all, math.prod(each))
                    others.append((y.answers, self._changed(x, y), math.prod(each)))
            for name, own in x.answers.items():
                ways = {(y[name], changed) for y, changed, _ in others if y[name] != own}
                least = {(a, c) for a, c in ways if not any(a == b and d < c for b, d in ways)}
                found = [ratio for y, changed, ratio in others if (y[name], changed) in least]
                self.of_question[name] = max([self.of_question[name], *found])

    def _changed(self, x, y):
        pairs = {q.id: {x.answers[q.id], y.answers[q.id]} for q in self.survey.asked_questions}
        return frozenset(n for n, two in pairs.items() if len(two - {repr(NOT_ASKED)}) == 2)

    def _owners(self):
        return [q for q in self.survey.stored_questions if q.randomized for _ in q.items]

    def keep_rates(self):
        """Map each randomized question to the chance that an item's report is its true outcome."""
        rates = {}
        for person in self.people:
            for question, chances in zip(self._owners(), person.items, strict=True):
                rates[question.id] = max(rates.get(question.id, 0), *chances)
        return rates

    def chances_of_a_stray_yes(self):
        """List the chance of a stored yes for each person who says no to all that they can."""
        return [
            1
            - math.prod(
                1 - chances[0]
                for question, chances in zip(self._owners(), person.items, strict=True)
                if question.item_values[0] == "yes"
            )
            for person in self.people
            if not any(
                own == "yes" or (own and isinstance(own, list)) for own in person.given.values()
            )
        ]
