"""What pages say that a budget promises follows its size."""

import math

import pytest

from tests.support.organiser import Visitor

LITTLE, NOTHING = "say little about any one person", "promises next to nothing"


@pytest.mark.parametrize(
    ("budgets", "delta", "words"),
    [
        ([math.log(3)], 0, LITTLE),
        ([math.log(3)], 0.1, "at most 3 times. A suspicion of 1 in 10 could grow to at most 25 in"),
        ([1, math.log(19)], 0, "at most 19 times, or less at some levels. A suspicion"),
        ([69.71], 0, f"is so large (ε = 69.71) that it {NOTHING}"),
        (
            [1, 7],
            0,
            f"some levels the publication budget is so large (up to ε = 7) that it {NOTHING}",
        ),
    ],
)
def test_words_follow_the_size_of_the_budget(app, api, organiser, budgets, delta, words):
    levels = [{"id": f"l{n}", "epsilon": 1, "budget": own} for n, own in enumerate(budgets)]
    api.open(levels=levels, delta=delta)
    api.respond({"copied": "no"}, "l0")
    api.release().raise_for_status()
    for path in ("/s/campus/results", "/s/campus/report", "/admin/s/campus/ethics"):
        text = organiser.visit(path).text
        assert words in text
        assert (LITTLE in text, NOTHING in text) == (words == LITTLE, NOTHING in words)
    for level in levels:
        person = Visitor(app).visit("/s/campus")
        assert (NOTHING in person.text) == (NOTHING in words)
        person.press("I agree, show the questions", {"level": level["id"]})
        assert (NOTHING in person.text) == (level["budget"] > math.log(1000))
