"""What the Plan tab's buttons keep, and what it says of follow-ups."""

import pytest

from tests.support.api import COPIED
from tests.support.combined import when
from tests.support.questionnaire import LAYOUT, QUESTIONS

pytestmark = pytest.mark.slow

PLAN, BUDGET = "/admin/s/campus/plan", "Use the proposed budget"
FIXED = "Use this design: Randomized, at one level"
PLAIN = "Use this design: Plain, sealed, published with noise"
NEED = {"people": 900, "rarest": 0.1}


def test_taking_the_budget_keeps_a_new_number_of_people(api, organiser):
    api.draft(plan={"people": 900})
    organiser.visit(PLAN).press(BUDGET, {"people": "200"})
    proposed = api.post("/plan", {"people": 200}).json()["forecast"]["joint"]["proposed_budget"]
    assert (api.read()["plan"]["people"], api.read()["levels"][0]["budget"]) == (200, proposed)
    assert f"a budget of {proposed:g}" in organiser.text


def test_a_design_is_not_applied_for_answers_that_were_just_changed(api, organiser):
    draft = api.draft(plan=NEED)
    assert "Choose again" in organiser.visit(PLAN).press(FIXED, {"people": "300"}).text
    assert (api.read()["plan"]["people"], api.read()["levels"]) == (300, draft["levels"])


def test_the_open_tab_does_not_call_the_proposed_budget_weak(api, organiser):
    questions = (COPIED | {"id": f"q{n}", "randomized": False} for n in range(12))
    api.draft(*questions, plan={"people": 60, "rounds": 3})
    assert "promises next to nothing" in organiser.visit(PLAN).text
    organiser.press(BUDGET).visit("/admin/s/campus/open")
    assert api.read()["levels"][0]["budget"] == 6.9  # just under ln 1000
    assert not organiser.page.select("#promise, [value=raise_budget]")


def shown(survey):
    """All but the settings that a design is meant to change."""
    kept = {name: survey[name] for name in LAYOUT}
    return kept, [own | {"randomized": None, "stored": None} for own in survey["questions"]]


def test_designs_keep_the_layout_and_the_translations(api, organiser):
    draft = api.draft(*QUESTIONS, **LAYOUT, plan=NEED)
    for design in (PLAIN, FIXED):
        assert "The design is applied" in organiser.visit(PLAN).press(design).text
        assert shown(api.read()) == shown(draft)
    assert api.read()["questions"] == draft["questions"]


@pytest.mark.parametrize("last_section", [{}, {"show_if": when("role", "Staff")}])
@pytest.mark.parametrize("button", ["Store it instead of them", "Store it as well"])
def test_combining_keeps_the_layout_and_the_translations(api, organiser, button, last_section):
    role, mocked, shouted, *_, years = QUESTIONS
    rows = [own | {"stored": True} for own in (mocked, shouted)]
    you, events, _, end = LAYOUT["sections"]
    notes = [{"id": "help", "text": "Talk to us.", "after": "shouted"}]
    layout = LAYOUT | {"sections": [you, events, end | last_section], "notes": notes}
    draft = api.draft(role, *rows, years, **layout, plan=NEED)
    assert "is added" in organiser.visit(PLAN).press(button).text
    after = api.read()
    assert "Alguna de estas" in after["questions"].pop(3)["translations"]["es"]["text"]
    assert shown(after) == shown(draft)


def test_a_follow_up_is_planned_among_those_asked(api, organiser):
    questions = (COPIED, COPIED | {"id": "told", "show_if": when("copied")})
    api.draft(*questions, plan={"people": 900, "subgroup": 0.4})
    found = api.post("/plan", {"people": 900, "subgroup": 0.4}).json()["forecast"]["questions"][1]
    margins, needed = (
        [hint.find_parent("tr").text for hint in organiser.visit(PLAN).page.select("th .hint")][n]
        for n in (0, 2)
    )
    assert "among those asked, if 40% are" in margins
    assert f"±{100 * found['among_asked']['dashboard']:.0f}" in margins
    assert f"{found['among_asked']['power']:.0%}" in needed
    assert "If 40% are asked question 2" in organiser.visit("/admin/s/campus/open").text
