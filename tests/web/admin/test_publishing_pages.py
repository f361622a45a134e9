import json
import math
from typing import get_args

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from dpsurvey.cli import main
from dpsurvey.model.releases import MechanismName
from dpsurvey.service.publishing.mechanisms import MECHANISMS
from tests.support import site
from tests.support.api import (
    COPIED,
    DRINKS,
    HOURS,
    NEARLY_PLAIN,
    SCHOOL,
    USED,
    definition,
    store_reports,
)
from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in

PLAIN_HOURS = HOURS | {"randomized": False}
PREVIEW = "See the cost and margin"


@pytest.fixture
def campus(api, store):
    api.open(COPIED, DRINKS, PLAIN_HOURS, SCHOOL)
    store_reports(store, "campus", {(n, n % 2, 1, 900, n % 2): 60 for n in range(4)})
    return api


def test_every_mechanism_that_can_be_asked_for_has_its_code_and_its_words(app):
    assert set(MECHANISMS) == set(get_args(MechanismName))
    with app.test_request_context():
        for name in MECHANISMS:
            words = app.jinja_env.get_template(f"mechanisms/{name}.html").module
            assert {"kind", "label", "hint", "expect", "result"} <= set(vars(words))
            assert str(words).strip().endswith(".")  # its sentence in the methods section


def test_several_questions_go_in_one_step_with_the_grouping_chosen_last(campus, organiser):
    typed = {"also": ["copied", "hours"], "share": "50"}
    organiser.visit("/admin/s/campus/publish?single").press(PREVIEW, typed)
    assert "one group would cost less" in organiser.text
    organiser.press("Go back").press(PREVIEW, {"also": ["drinks"]})
    organiser.press("Go back").press(PREVIEW, {"also": []}).press("Switch to one group")
    organiser.press("Go back").press(PREVIEW, typed).press("Publish for good").resend()
    found = [(r["mechanism"], len(r["groups"])) for r in campus.results()["releases"]]
    assert found == [("laplace", 1), ("mean", 1)]


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"question": "drinks", "mechanism": "median", "also": "copied"}, "(“Have you copied?”)"),
        ({"mechanism": "above_threshold"}, "Split by: is required"),
        ({"mechanism": "exponential", "by": "school"}, "Split by: does not go with this kind of"),
        ({"mechanism": "gaussian"}, "What to publish: Gaussian noise needs"),
        ({"share": "nan", "also": "drinks"}, "must be from 0.01 to 100"),
        ({"question": "nothing"}, "Question: is not one"),
        ({"mechanism": "magic"}, "What to publish: choose"),
    ],
    ids=str,
)
@pytest.mark.slow
def test_form_refuses_in_its_own_words(campus, organiser, typed, words):
    organiser.visit("/admin/s/campus/publish?single").press(PREVIEW, typed)
    assert (organiser.status, organiser.text.count(words)) == (422, 1)


def test_report_has_one_sentence_for_each_mechanism_that_was_used(api, store, stranger):
    api.open(delta=1e-6)
    store_reports(store, "campus", {(0, 0): 50})
    api.release()
    api.release()
    report = stranger.get("/s/campus/report").text
    assert report.count("Shares were published with discrete Laplace noise.") == 1
    assert "discrete Gaussian" not in report
    api.release(mechanism="gaussian")
    assert stranger.get("/s/campus/report").text.count("Some shares were published with") == 2


def test_labels_in_a_release_by_subgroup_are_shown_as_typed(api, store, stranger):
    label = "<i>100%s</i> & co"
    options = {"options": [label, "other"]}
    api.open(DRINKS | options, SCHOOL | options, levels=NEARLY_PLAIN)
    store_reports(store, "campus", {(0, 0, 0): 50})
    api.release("drinks", by="school", share=0.5)
    api.release("drinks", "above_threshold", 0.5, by="school", value=label, threshold=0.2)
    page = BeautifulSoup(stranger.get("/s/campus/results").text, "html.parser")
    assert not page.select("i")
    assert f"{label} about " in page.text
    assert f"“{label}”, among those who answered" in page.text


def test_viewer_sees_the_ledger_and_no_form(campus, app, organiser):
    campus.release()
    viewer = site.signed_in(app, "viewer", "viewer").visit("/admin/s/campus/publish?single")
    assert "Shares (Laplace)" in viewer.text
    assert PREVIEW not in viewer.text


def test_calculator_page_adds_up_a_plan_and_names_a_bad_field(organiser):
    organiser.visit("/admin/composition")
    assert all(figure in organiser.text for figure in ("2.500", "1.987", "1.921", "1.585"))
    organiser.visit("/admin/composition?gaussian=20&gaussian_each=20&delta=1e-6")
    assert "1.014" in organiser.text
    for query, words in (
        ("laplace=1&laplace_each=nan&delta=0", "Laplace, epsilon"),
        ("laplace=x&laplace_each=1&delta=0", "Laplace, how many"),
        ("laplace=1&laplace_each=1&delta=1", "Delta: must be from 0 to below 1"),
        ("delta=0", "at least one"),
    ):
        organiser.visit(f"/admin/composition?{query}")
        assert organiser.status == 422
        assert words in organiser.page.select_one("[role=alert]").text


def test_planner_says_when_gaussian_noise_is_more_accurate(api, organiser, tmp_path):
    api.draft(SCHOOL | {"options": list("abc")}, levels=[{"id": "a", "epsilon": 1}])

    def advice(rounds):
        return api.post("/plan", {"people": 2000, "rounds": rounds}).json()["forecast"]["noise"]

    # Variances are 2 (2k)^2 and k / rho, so they meet at k = 1 / (8 rho) = 7.2. Laplace noise
    # has heavier tails, so the margins meet a little earlier.
    rho = (math.sqrt(math.log(1e6) + 1) - math.sqrt(math.log(1e6))) ** 2
    assert advice(1)["gaussian_from"] == math.floor(1 / (8 * rho)) == 7
    assert [advice(n)["more_accurate"] for n in (6, 7)] == ["laplace", "gaussian"]
    typed = {"people": "2000", "rounds": "20"}
    organiser.visit("/admin/s/campus/plan").press("Show the margins", typed)
    assert "Gaussian noise is more accurate" in organiser.text
    file = tmp_path / "survey.json"
    file.write_text(json.dumps(definition(delta=1e-6)))
    printed = CliRunner().invoke(main, ["plan", str(file), "--people", "900"]).stdout
    assert "Laplace noise is more accurate" in printed


@pytest.mark.slow
def test_planner_sets_budget_aside_for_a_mean_that_it_is_told_of(api):
    api.draft(COPIED, PLAIN_HOURS)
    found = api.post("/plan", {"people": 200, "publish": ["copied", "hours"]}).json()["forecast"]
    hours = found["questions"][1]
    assert found["share_per_release"] == 0.5
    assert hours["released_if_proposed"] <= 1.25 * hours["dashboard"] < hours["released"]


def test_each_kind_of_release_in_a_browser(server, new_page):
    api = server.api()
    levels = [{"id": f"L{n}", "epsilon": n + 1, "budget": 30 * (n + 1)} for n in range(3)]
    schools = SCHOOL | {"optional": True}
    api.draft(COPIED, DRINKS, USED, PLAIN_HOURS, schools, levels=levels, delta=1e-6)
    page = sign_in(new_page(viewport=DESKTOP), server)
    page.goto(f"{server.url}/admin/s/campus/plan")
    page.get_by_label("How many people").fill("300")
    press(page, "Show the margins")
    check_page(page, "plan-noise")
    page.get_by_text("Advanced: power").click()
    follow(page, "How releases add up")
    page.get_by_label("How many").first.fill("100")
    press(page, "Add it up")
    check_page(page, "composition")
    api.post("/open")
    for n in range(300):
        answers = {"copied": "yes" if n % 2 and n % 5 else "no", "drinks": "Monthly", "used": []}
        answers |= {"hours": n % 17, "school": "arts" if n % 2 else "science"}
        api.respond(answers, f"L{n % 7 % 3}").raise_for_status()
    page.goto(f"{server.url}/admin/s/campus/publish?single")
    check_page(page, "publish-advanced")
    for name, question, mechanism, by, also in (
        ("several", "copied", "The share of each", "", ["Hours of study", "Used which?"]),
        ("by", "copied", "The share of each", "school", ["How often do you drink?"]),
        ("median", "drinks", "The middle answer", "", []),
        ("above", "copied", "Which subgroups", "school", []),
    ):
        page.get_by_text("Advanced").click()
        page.get_by_label("Question", exact=True).select_option(question)
        page.get_by_role("radio", name=mechanism).check()
        page.get_by_label("Split by", exact=True).select_option(by)
        page.get_by_label("Part of the budget to use").fill("14")
        page.get_by_text("More questions in the same step").click()
        for label in also:
            page.get_by_role("checkbox", name=label).check()
        press(page, PREVIEW)
        check_page(page, f"confirm-{name}")
        press(page, "Publish for good")
    made = [release["mechanism"] for release in api.results()["releases"]]
    assert made == [*["gaussian"] * 2, "mean", *["gaussian"] * 2, "median", "above_threshold"]
    follow(page, "public results page")
    check_page(page, "results-every-kind")
