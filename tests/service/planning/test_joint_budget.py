import json

import pytest
from click.testing import CliRunner

from dpsurvey.cli import main
from dpsurvey.model.promise import WEAK_EPSILON
from dpsurvey.model.survey import Survey
from dpsurvey.service.planning import advice
from tests.support.api import COPIED, DRINKS, SCHOOL, USED, definition, store_reports
from tests.support.needs import reference_file

pytestmark = pytest.mark.slow


def many(count, question=COPIED):
    return [question | {"id": f"q{n}"} for n in range(count)]


def review(*questions, budget=None, **plan):
    levels = {"levels": [{"id": "a", "epsilon": 1, "budget": budget}]} if budget else {}
    return advice.review(Survey.parse(definition(*questions, plan=plan, **levels)))


@pytest.mark.parametrize("rounds", [1, 3])
def test_joint_budget_is_the_least_that_keeps_the_ratio(rounds):
    questions, plan = [*many(8), DRINKS, USED, SCHOOL], {"people": 900, "rounds": rounds}
    proposed = review(*questions, budget=1, **plan).forecast.joint.proposed_budget

    def worst_ratio(budget):
        found = [
            review(*questions, budget=budget, expected_share=share, **plan).forecast
            for share in (0.1, 0.5, 0.9)
        ]
        return max(
            joint.released / own.dashboard
            for forecast in found
            for joint, own in zip(forecast.joint.questions, forecast.questions, strict=True)
        )

    assert worst_ratio(proposed) <= 1.25 < worst_ratio(0.98 * proposed)


def test_plan_of_two_rounds_states_the_margin_of_the_second(api, store):
    api.open(*many(4), levels=[{"id": "a", "epsilon": 1}])
    store_reports(store, "campus", {(0, 0, 1, 0, 1): 500})
    joint = api.post("/plan", {"people": 500, "rounds": 2}).json()["forecast"]["joint"]
    margins = []
    for _ in range(2):
        preview = api.post("/releases/joint/preview", {"share": joint["share"]}).json()
        margins.append(preview["releases"][0]["margin"])
        api.post("/releases/joint", {"share": joint["share"]}).raise_for_status()
    assert margins[0] < margins[1] == pytest.approx(joint["questions"][0]["released"])


def test_campus_survey_needs_a_budget_of_at_most_5():
    survey = Survey.parse(json.loads(reference_file("surveys/campus-climate.json").read_text()))
    forecast = advice.review(survey).forecast
    assert forecast.joint.proposed_budget == pytest.approx(3.9, abs=0.1)
    assert (forecast.joint.warning, bool(forecast.warning)) == (None, True)
    for joint, own in zip(forecast.joint.questions, forecast.questions, strict=True):
        assert joint.released_if_proposed <= 1.25 * own.dashboard


def test_budget_that_promises_nothing_is_never_proposed_without_saying_so(api, organiser, tmp_path):
    questions = many(30, SCHOOL)
    api.draft(*questions, plan={"people": 100})
    forecast = api.post("/plan", {"people": 100}).json()["forecast"]
    budgets = forecast["joint"]["proposed_budget"], forecast["proposed_budgets"]["strong"]
    file = tmp_path / "survey.json"
    file.write_text(json.dumps(definition(*questions)))
    printed = CliRunner().invoke(main, ["plan", str(file), "--people", "100"]).stdout
    page = organiser.visit("/admin/s/campus/plan").text
    for budget, warning in zip(
        budgets, (forecast["joint"]["warning"], forecast["warning"]), strict=True
    ):
        assert budget > WEAK_EPSILON
        for text in (warning, printed, page):
            assert f"A budget of {budget:g} promises next to nothing" in text


def test_advice_on_the_budget_is_about_a_joint_release():
    def remedies(budget):
        found = review(*many(12), budget=budget, people=900).concerns
        return [concern.remedy for concern in found if concern.kind == "budget"]

    forecast = review(*many(12), budget=1, people=900).forecast
    assert forecast.joint.proposed_budget < forecast.proposed_budgets["a"]
    assert remedies(forecast.joint.proposed_budget) == []
    assert "the plan proposes" in remedies(forecast.joint.proposed_budget / 2)[0]


def test_budget_covers_groups_unless_they_would_make_it_promise_nothing():
    def joint(count, **plan):
        return review(*many(count), SCHOOL, people=900, **plan).forecast.joint

    assert joint(3, smallest_group=300).by == "school"
    assert joint(3, smallest_group=300).proposed_budget > joint(3).proposed_budget
    assert joint(30, smallest_group=30) == joint(30)
