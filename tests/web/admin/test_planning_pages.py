import json
from urllib.parse import urlencode

import pytest
from click.testing import CliRunner

from dpsurvey.cli import main
from tests.support.api import COPIED, DRINKS, SCHOOL, assert_refused, definition

pytestmark = pytest.mark.slow

PLAN = "/admin/s/campus/plan"
NEED = {"people": 900, "rarest": 0.1}
FIXED = "Use this design: Randomized, at one level"
PLAIN = "Use this design: Plain, sealed, published with noise"


def begin(organiser, label, query="people=900&rarest=10&protect_from=server", **changed):
    page = organiser.visit(f"/admin/start?{query}").page
    names = ("starter", "people", "rarest", "smallest_group", "protect_from", "compared")
    sent = {name: value for name in names for value in organiser.value(name)} | changed
    sent["use"] = page.find("button", {"aria-label": label})["value"]
    return organiser.visit(f"/admin/start?{urlencode(sent)}")


def saved(api):
    (survey,) = api.http.get("/api/v1/surveys").json()["surveys"]
    return survey


def test_new_survey_keeps_its_needs_and_its_budget_follows_the_questions(api, organiser):
    begin(organiser, FIXED)
    assert api.http.get("/api/v1/surveys").json()["surveys"] == []
    builder = organiser.start_building("Campus")
    school = {"type": "choice", "options": ["Arts", "Science"], "randomized": False}
    builder.add("school", "Your school", **school).save().add("q1", "Have you copied?").save()
    assert "The survey has this design" in organiser.visit(PLAN).text
    one = saved(api)
    assert (one["sealed"], one["randomize_on"], len(one["levels"])) == (True, "device", 1)
    assert one["plan"].items() >= (NEED | {"design": "fixed"}).items()
    builder.add("q2", "Have you lied?").add("q3", "Have you stolen?").save()
    budget = saved(api)["levels"][0]["budget"]
    assert budget > one["levels"][0]["budget"]
    assert f"the budget is now {budget:g}" in builder.notes
    assert float(builder.work["levels"][0]["budget"]) == budget
    assert "The survey has this design" in organiser.visit(PLAN).text


def test_a_design_is_not_used_for_answers_that_changed_after_it_was_shown(organiser):
    begin(organiser, FIXED, "people=164&rarest=10", protect_from="server")
    assert "Choose again" in organiser.text
    assert organiser.value("protect_from") == ["server"]


def test_questions_written_under_the_plain_design_can_be_randomized_later(api, organiser):
    builder = begin(organiser, PLAIN).start_building("Campus")
    builder.add("q1", "Have you copied?", randomized=False)
    builder.add("q2", "School", options=["Arts", "Science"], randomized=False).save()
    builder.change("q2", type="choice").save()
    assert [question["randomized"] for question in saved(api)["questions"]] == [False, False]
    builder.change("q1", id="renamed").save()
    assert "Randomizes question 1." in organiser.visit(PLAN).text
    organiser.press(FIXED)
    assert [question["randomized"] for question in saved(api)["questions"]] == [True, False]


def test_starter_gets_the_design_and_keeps_its_plain_question_plain(api, organiser):
    begin(organiser, PLAIN, "starter=academic-integrity&people=900&rarest=10").start_building()
    assert saved(api)["plan"]["made_plain"] == ["copied", "outsourced"]
    organiser.visit("/admin/s/academic-integrity/plan").press(FIXED)
    assert [question["randomized"] for question in saved(api)["questions"]] == [True, True, False]


def test_levels_set_by_hand_are_left_alone(api, organiser):
    api.draft(plan=NEED)
    builder = organiser.visit(PLAN).press(FIXED).builder()
    builder.work["levels"][0]["budget"] = "2"
    assert "left to you" in builder.save(design=None).notes
    builder.add("q2", "Have you lied?").save()
    assert api.read()["levels"][0]["budget"] == 2


def test_changing_the_answers_changes_no_level_and_forgets_no_sensitive_question(api, organiser):
    api.draft(plan=NEED)
    organiser.visit(PLAN).press(PLAIN)
    before = api.read()
    organiser.press("Show the margins", {"people": "300"})
    assert "choose a design again" in organiser.text
    assert api.read() == before | {
        "plan": before["plan"] | {"people": 300, "protect_from": "organiser"}
    }


def test_second_click_changes_nothing_and_a_stale_tab_is_refused(api, organiser):
    api.draft(COPIED, DRINKS, plan=NEED)
    organiser.visit(PLAN).press(PLAIN)
    once = api.read()
    assert (organiser.resend().status, api.read()) == (200, once)
    organiser.visit(PLAN)
    changed = api.http.put(api.path(), json=definition(plan=NEED | {"people": 100})).json()
    assert (organiser.press(FIXED).status, api.read()) == (409, changed)


def test_an_older_tab_does_not_undo_a_design(api, organiser):
    api.draft(plan=NEED)
    api.post("/design", NEED | {"design": "plain"}).raise_for_status()
    builder = organiser.builder()
    randomized = api.post("/design", NEED | {"design": "fixed"}).json()
    assert builder.save(title="Renamed").reply["changedElsewhere"]
    assert api.read() == randomized | {"title": "Renamed"}


def test_a_save_that_is_sent_twice_keeps_the_design(api, organiser):
    api.draft(plan=NEED)
    builder = organiser.visit(PLAN).press(FIXED).builder().add("q2", "Have you lied?").save()
    once = api.read()
    assert (builder.resend().status, api.read(), once["plan"]["design"]) == (200, once, "fixed")


def test_one_click_combines_questions_and_the_design_follows(api, organiser):
    api.draft(*(COPIED | {"id": f"q{n}"} for n in range(5)), plan=NEED)
    organiser.visit(PLAN).press(FIXED)
    before = api.read()["levels"][0]["budget"]
    assert "If questions 1 to 5 are about one matter" in organiser.text
    organiser.press("Store it instead of them").resend()
    after = api.read()
    assert [question["stored"] for question in after["questions"]] == [False] * 5 + [True]
    assert after["levels"][0]["budget"] < before


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("people=&rarest=5", "How many will answer: must be a whole number"),
        ("people=90&rarest=80", "Rarest thing: must be from 0.1 to 50"),
        ("people=90&rarest=5&smallest_group=91", "Smallest group: must not be more than"),
    ],
)
def test_bad_answer_is_named_and_what_was_typed_stays(organiser, query, message):
    assert message in organiser.visit(f"/admin/start?{query}").text
    assert organiser.status == 422
    assert f"rarest={organiser.value('rarest')[0]}" in query


def test_page_command_and_api_apply_the_same_design(api, organiser, tmp_path):
    file = tmp_path / "survey.json"
    file.write_text(json.dumps(definition(COPIED, SCHOOL)))
    flags = ["plan", str(file), "--people", "900", "--rarest", "0.1", "--protect-from", "server"]
    plan = NEED | {"protect_from": "server"}
    draft = api.draft(COPIED, SCHOOL, plan=plan)
    designs = api.post("/plan", plan).json()["designs"]
    assert json.loads(CliRunner().invoke(main, [*flags, "--json"]).stdout)["designs"] == designs
    printed = " ".join(CliRunner().invoke(main, flags).stdout.split())
    for offer in designs["offers"]:
        for text in (printed, organiser.visit(PLAN).text):
            assert offer["accuracy"]["example"] in text
            assert all(own["promise"] in text for own in offer["protections"])
    assert api.read() == draft
    organiser.press(PLAIN)
    by_page = api.read()
    api.http.put(api.path(), json=definition(COPIED, SCHOOL))
    assert api.post("/design", plan | {"design": "plain"}).json() == by_page
    result = CliRunner().invoke(main, [*flags, "--design", "plain"])
    assert json.loads(result.stdout) | {"state": "draft", "simulated": False} == by_page
    assert "does not protect" in result.stderr
    assert api.post("/design", plan | {"design": "fixed"}).json()["questions"] == draft["questions"]


def test_design_that_cannot_be_applied_is_refused_and_changes_nothing(api):
    draft = api.draft()
    assert_refused(api.post("/design", NEED), 422, "design")
    assert_refused(api.post("/design", {"people": 900, "design": "fixed"}), 422, "rarest")
    assert_refused(api.post("/design", NEED | {"people": 50, "design": "choice"}), 422, "design")
    assert api.read() == draft
    api.post("/open")
    assert_refused(api.post("/design", NEED | {"design": "plain"}), 409, "frozen")
