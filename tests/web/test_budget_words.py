"""What pages say that a budget promises follows its size."""

import math

import pytest
from bs4 import BeautifulSoup

from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import protection
from tests.support.api import SCHOOL, definition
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
@pytest.mark.slow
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


def test_what_is_shown_as_left_can_be_spent(api):
    def balance():
        page = BeautifulSoup(api.public.get("/s/campus/results").text, "html.parser")
        return [cell.text for cell in page.select("table:-soup-contains('Share left') td")]

    api.open(SCHOOL, levels=[{"id": "strong", "epsilon": 1, "budget": 2.345}])
    api.respond({"school": "arts"})
    assert balance() == ["2.35", "0", "2.35", "100%"]
    api.release("school", share=0.3333).raise_for_status()
    # 0.7815885 is spent, and 1.5634115 is left, which is 66.67%.
    assert balance() == ["2.35", "0.782", "1.56", "66.6%"]
    api.release("school", share=0.666).raise_for_status()


@pytest.mark.parametrize(
    ("epsilons", "holds", "warns"), [([6.9], True, False), ([1, 7], True, True), ([7], False, True)]
)
@pytest.mark.slow
def test_randomizing_that_swaps_next_to_nothing_is_no_protection(
    api, organiser, epsilons, holds, warns
):
    levels = [{"id": f"l{n}", "epsilon": own, "budget": 1} for n, own in enumerate(epsilons)]
    settings = {"levels": levels, "randomize_on": "device"}
    _, from_organiser, from_server = protection.protections(Survey.parse(definition(**settings)))
    assert (from_organiser.holds, from_server.holds) == (holds, holds)
    assert ("protects next to nothing" in from_organiser.promise) == warns
    api.draft(**settings)
    pack = organiser.visit("/admin/s/campus/ethics").text
    assert ("The randomizing protects next to nothing" in pack) == warns
