"""The odds stated for one answer, against every pair of ways to fill in small random surveys."""

import itertools
import random

import pytest

from dpsurvey.errors import InvalidInput
from dpsurvey.model.promise import Promise
from dpsurvey.model.survey import Survey
from tests.support.api import COPIED, definition
from tests.support.combined import COMBINING, HARMED, HIT, when

OPTIONS = {"yes_no": ["yes", "no"], "scale": ["a", "b", "c"], "multi_choice": ["a", "b"]}
NOT_ASKED = "not asked"


def copies(*questions):
    survey = Survey.parse(definition(*questions, levels=[{"id": "one", "epsilon": 1}]))
    promise = Promise(survey, survey.levels[0])
    return {own.id: promise.question_epsilon(own) for own in survey.questions if not own.plain}


def random_question(rng, earlier):
    def condition(source):
        options = source.get("options", ["yes", "no"])
        return when(source["id"], *rng.sample(options, rng.randint(1, len(options) - 1)))

    kind = rng.choice([*OPTIONS, "any_of", "any_of", "score"] if earlier else list(OPTIONS))
    question = {"id": f"q{len(earlier)}", "type": kind, "text": "?"}
    question |= rng.choice([{}, {}, {"stored": False}, {"stored": False}, {"randomized": False}])
    if earlier and rng.random() < 0.4:
        question["show_if"] = condition(rng.choice(earlier))
    if kind in OPTIONS:
        question["optional"] = rng.random() < 0.2
        return question | ({} if kind == "yes_no" else {"options": OPTIONS[kind]})
    if kind == "any_of":
        sources = rng.sample(earlier, rng.randint(1, len(earlier)))
        return question | {"of": list(map(condition, sources))}
    scales = [own["id"] for own in earlier if own["type"] == "scale"]
    return question | {"of": scales, "at_least": rng.choice([None, 1, 2])}


def random_survey(rng):
    while True:
        questions = []
        for _ in range(rng.randint(3, 5)):
            questions.append(random_question(rng, questions))
        try:
            return questions, copies(*questions)
        except InvalidInput:
            continue


def holds(condition, world):
    answer = world[condition["question"]]
    return bool(set(answer if isinstance(answer, tuple) else [answer]) & {*condition["answers"]})


def possible_answers(question, world):
    if "show_if" in question and not holds(question["show_if"], world):
        return [NOT_ASKED]
    if question["type"] == "any_of":
        return ["yes" if any(holds(part, world) for part in question["of"]) else "no"]
    if question["type"] == "score":
        total = sum({"b": 1, "c": 2}.get(world[name], 0) for name in question["of"])
        least = question["at_least"]
        return [total if least is None else "yes" if total >= least else "no"]
    ticks = [(), ("a",), ("b",), ("a", "b")]
    answers = ticks if question["type"] == "multi_choice" else OPTIONS[question["type"]]
    return answers + [None] * question["optional"]


def items_that_differ(question, one, other):
    if not question.get("stored", True) or one == other:
        return 0
    if question["type"] != "multi_choice":
        return 1
    return len({*one} ^ {*other}) if isinstance(one, tuple) and isinstance(other, tuple) else 2


def most_items_changed(questions):
    """For each question, count the most items that change with it and with nothing needless.

    A change is needless if the same new answer can be had while changing fewer of the answers that
    the person was free to choose both times. Plain answers stay, as they are not protected.
    """
    worlds, most = [{}], {}
    for own in questions:
        worlds = [w | {own["id"]: answer} for w in worlds for answer in possible_answers(own, w)]
    plain = [own["id"] for own in questions if not own.get("randomized", True)]
    chosen = [own["id"] for own in questions if own["type"] in OPTIONS]
    for x in worlds:
        others = [
            (
                y,
                frozenset(n for n in chosen if x[n] != y[n] and NOT_ASKED not in (x[n], y[n])),
                sum(items_that_differ(q, x[q["id"]], y[q["id"]]) for q in questions),
            )
            for y in worlds
            if all(x[name] == y[name] for name in plain)
        ]
        for name in x:
            ways = {(y[name], changed, items) for y, changed, items in others if y[name] != x[name]}
            for answer, changed, items in ways:
                if not any(same == answer and fewer < changed for same, fewer, _ in ways):
                    most[name] = max(most.get(name, 0), items)
    return most


@pytest.mark.slow
def test_odds_stated_for_an_answer_are_a_bound_and_mostly_reached():
    rng, gaps, kinds = random.Random(10), [], set()
    for _ in range(200):
        questions, stated = random_survey(rng)
        kinds |= {(own["type"], own.get("stored", True), "show_if" in own) for own in questions}
        for name, items in most_items_changed(questions).items():
            assert stated[name] >= items, (name, questions)
            gaps.append(stated[name] - items)
    both = (True, False)
    assert kinds >= set(itertools.product([*OPTIONS, "any_of"], both, both))
    assert ("score", True, True) in kinds
    assert gaps.count(0) > 0.8 * len(gaps)


def test_each_link_of_a_chain_counts_the_earlier_ones_too():
    chain = [COPIED | {"id": "a"}]
    chain += [COPIED | {"id": own, "show_if": when(before)} for before, own in ("ab", "bc")]
    assert copies(*chain) == most_items_changed([own | {"optional": False} for own in chain])
    assert copies(*chain) == {"a": 3, "b": 3, "c": 3}


def test_follow_ups_of_a_plain_answer_do_not_count_against_each_other():
    after = [COPIED | {"id": name, "show_if": when("copied")} for name in "ab"]
    assert copies(COPIED | {"randomized": False}, *after) == {"a": 1, "b": 1}


def test_sources_cost_one_item_if_unstored_and_two_if_stored():
    sources = [HIT | {"id": name} for name in "abcde"]
    combined = HARMED | {"of": [when(name) for name in "abcde"]}
    assert copies(*sources, combined) == dict.fromkeys([*"abcde", "harmed"], 1)
    stored = [source | {"stored": True} for source in sources]
    assert copies(*stored, combined) == dict.fromkeys("abcde", 2) | {"harmed": 6}
    assert set(copies(*COMBINING).values()) == {2}
