"""Three ordinary studies, each from its first question to its report, on the pages alone.

The randomizing is real, so each effect that is asserted is over eight standard errors large.
"""

import csv
import re
from contextlib import closing
from itertools import cycle

import pytest
from playwright.sync_api import expect

from dpsurvey.store import open_store
from tests.support import building
from tests.support.browsing import DESKTOP, check_page, follow, press, sign_in
from tests.support.crowds import answer_with


@pytest.fixture
def page(server, new_page):
    return sign_in(new_page(viewport=DESKTOP), server)


def crowd(server, slug, kinds):
    """Let people answer, at the two lightest levels. `kinds` pairs a count with its answers."""
    people = [answers for count, answers in kinds for _ in range(count)]
    with closing(open_store(server.data)) as store:
        answer_with(store, slug, zip(cycle((2, 3)), people))


def seal(page, smallest):
    building.open_entry(page, "Privacy")
    page.get_by_label("Sealed").check()
    building.field(page, "Smallest group").fill(str(smallest))
    building.saved(page)


def open_survey(page):
    follow(page, "Open")
    press(page, "Open the survey")


def close_survey(page):
    follow(page, "Share")
    page.get_by_label("I understand").check()
    press(page, "Close the survey")


def run_again(page):
    follow(page, "Manage")
    page.get_by_role("button", name="Run this again").dblclick()
    expect(page.locator("#toolbar")).to_be_visible()


def row(page, words):
    return page.locator(".chart tbody tr:visible", has_text=words).first


def students(men_harassed, women_harassed):
    """Women and graduates answer more readily than others, and 60 fail the attention check."""
    sizes = {("Undergraduate", "Woman"): 700, ("Undergraduate", "Man"): 300}
    sizes |= {("Graduate", "Woman"): 400, ("Graduate", "Man"): 200}
    yield 60, {"q1": "Graduate", "q2": "Man", "q3": "yes", "q4": "Red"}
    for (level, gender), size in sizes.items():
        yes = round(size * (women_harassed if gender == "Woman" else men_harassed))
        answers = {"q1": level, "q2": gender, "q4": "Blue"}
        yield from ((yes, answers | {"q3": "yes"}), (size - yes, answers | {"q3": "no"}))


def test_a_sealed_yearly_campus_survey_is_weighted_to_enrolment(server, page, new_page):
    building.start_survey(page, "Campus")
    for text, options in (
        ("Your level", ["Undergraduate", "Graduate"]),
        ("Your gender", ["Woman", "Man"]),
    ):
        building.add_question(page, text, "choice", options, protection="plain")
    building.add_question(page, "Were you harassed this year?")
    building.add_question(page, "Please pick blue", "choice", ["Red", "Blue"], protection="plain")
    seal(page, 20)

    follow(page, "Weights")
    for words, counts in (
        ("1. Your level", "Level\tStudents\nUndergraduate\t8,000\nGraduate\t2,000"),
        ("2. Your gender", "5000\n4000"),
    ):
        page.locator("summary", has_text=words).click()
        page.get_by_label(f"Counts for question {words[0]}").fill(counts)
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("10,000 for “Your level”, but to 9,000")
    page.get_by_label("Counts for question 2").fill("Woman: 5000\nMan: 5000")
    page.get_by_text("Count only those who answered").click()
    page.get_by_label("Blue", exact=True).check()
    press(page, "Save")
    check_page(page, "weights")
    open_survey(page)
    crowd(server, "campus", students(0.2, 0.7))
    close_survey(page)

    follow(page, "Estimates")
    expect(page.locator("#notices")).to_contain_text("That leaves out 60.")
    expect(row(page, "Your level")).to_contain_text(re.compile(r"80%.*unweighted: 6[23]%"))
    page.get_by_text("Filter: show only some people").click()
    page.get_by_label("Undergraduate").check()
    press(page, "Apply the filter")
    expect(page.get_by_text("1,000 responses", exact=True)).to_be_visible()
    check_page(page, "weighted-overview")
    page.go_back()
    follow(page, "Compare")
    page.get_by_label("Question", exact=True).select_option(label="Were you harassed this year?")
    page.get_by_label("And then by").select_option(label="Your gender")
    press(page, "Compare")
    expect(row(page, "Undergraduate · Woman")).to_contain_text("700 people")
    expect(
        page.get_by_text("higher in Undergraduate · Woman than in Undergraduate · Man").or_(
            page.get_by_text("more common in Undergraduate · Woman than in Undergraduate · Man")
        )
    ).to_be_visible()
    check_page(page, "two-questions")

    run_again(page)
    open_survey(page)
    crowd(server, "campus-2", students(0.05, 0.2))
    close_survey(page)
    follow(page, "Report")
    press(page, "Open the internal report")
    expect(page.locator("#notices").first).to_contain_text("Weighted to the population")
    expect(page.locator(".first-page")).to_contain_text("harassed this year?” is down")
    expect(page.locator("#question-q3")).to_contain_text("It has fallen since wave 1")
    check_page(page, "weighted-report")


def staff(sales_happy):
    for team, size, share in (("Sales", 80, sales_happy), ("Legal", 14, 0.5), ("Post", 12, 0.5)):
        yes = round(size * share)
        for count, answer in ((yes, "yes"), (size - yes, "no")):
            yield count, {"q1": team, "q2": answer, "q3": "no"}


def test_a_quarterly_pulse_follows_each_team(server, page):
    building.start_survey(page, "Pulse")
    building.add_question(
        page, "Your team", "choice", ["Sales", "Legal", "Post"], protection="plain"
    )
    building.add_question(page, "Is your workload fair?", protection="plain")
    building.add_question(page, "Have you been bullied?")
    building.saved(page)
    for slug, share in (("pulse", 0.8), ("pulse-2", 0.8), ("pulse-3", 0.4)):
        if slug != "pulse":
            run_again(page)
        if slug == "pulse-3":
            building.open_entry(page, "bullied")
            building.field(page, "Question text").fill("Have you been bullied or threatened?")
            building.saved(page)
        open_survey(page)
        crowd(server, slug, staff(share))

    follow(page, "Trend")
    expect(page.get_by_text("1 of 2 questions")).to_be_visible()
    expect(row(page, "bullied")).to_contain_text("In wave 2, its wording differs")
    check_page(page, "trend-overview")
    follow(page, "Is your workload fair?")
    page.get_by_label("Split by").select_option(label="Your team")
    press(page, "Show")
    follow(page, "Merge small subgroups")
    for team in ("Legal", "Post"):
        page.locator("#answers").get_by_label(team, exact=True).check()
    page.get_by_label("Label (optional)").fill("Small teams")
    press(page, "Merge these")
    expect(page.get_by_text("It has fallen since wave 2")).to_be_visible()
    expect(row(page, "Sales")).to_contain_text("down by 25\N{EN DASH}53")
    expect(row(page, "Small teams")).to_contain_text(re.compile("no clear change|too few to tell"))
    expect(row(page, "78 responses in 3 waves")).to_contain_text("Small teams")
    check_page(page, "trend-by-team")
    with page.expect_download() as download:
        page.get_by_role("link", name="This trend as CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        changes = {(r["subgroup"], r["wave"]): r["estimate"] for r in csv.DictReader(file)}
    assert float(changes["Sales", "pulse-3 minus pulse-2"]) == pytest.approx(-0.4)

    follow(page, "Report")
    page.get_by_label("Also split by").select_option(label="Your team")
    press(page, "Open the internal report")
    expect(page.locator("#question-q2")).to_contain_text("Change from wave 2 to wave 3")
    expect(page.locator("#question-q3")).to_contain_text("Wave 1 is not compared: its wording")
    check_page(page, "pulse-report")


def panel():
    for arm, question, yes in (("Directly", "q2", 40), ("In confidence", "q3", 220)):
        for count, answer in ((yes, "yes"), (400 - yes, "no")):
            yield count, {"q1": arm, question: answer, "q4": "Blue"}
        yield 20, {"q1": arm, question: "yes", "q4": "Red"}


def test_a_panel_experiment_compares_asking_directly_with_randomizing(server, page, new_page):
    building.start_survey(page, "Asking")
    building.add_arms(page, "Way of asking", ["Directly", "In confidence"])
    for arm, protection in (("Directly", "plain"), ("In confidence", "")):
        building.add_question(page, "Have you cheated?", protection=protection)
        building.show_in(page, arm)
    building.add_question(page, "Please pick blue", "choice", ["Red", "Blue"], protection="plain")
    building.add_completion_codes(page, "PAID", ("OUT", "pick blue", ["Red"]))
    building.saved(page)
    follow(page, "Plan")
    page.get_by_label("How many people").fill("800")
    press(page, "Show the margins")
    expect(page.get_by_text("Smallest gap, found 80% of the time")).to_be_visible()
    open_survey(page)

    member = new_page()
    member.goto(page.get_by_label("Send people here").input_value() + "?PROLIFIC_PID=member7")
    member.get_by_role("radio", name="Moderate").check()
    press(member, "I agree, show the questions")
    for answer in ("No", "Red"):
        member.get_by_label(answer, exact=True).check()
    press(member, "Send my answers")
    expect(member.get_by_text("OUT", exact=True)).to_be_visible()
    crowd(server, "asking", panel())

    follow(page, "Weights")
    page.get_by_text("Count only those who answered").click()
    page.get_by_label("Blue", exact=True).check()
    press(page, "Save")
    follow(page, "Estimates")
    expect(page.get_by_role("link", name="Have you cheated? (In confidence)")).to_be_visible()
    follow(page, "Compare")
    press(page, "Compare")
    expect(page.get_by_text("The versions get different answers")).to_be_visible()
    expect(row(page, "A, asked directly")).to_contain_text(re.compile(r"400 people\s+10%"))
    expect(page.locator("#notices")).to_contain_text("That leaves out 41.")
    check_page(page, "versions")
    follow(page, "Report")
    press(page, "Open the internal report")
    expect(page.get_by_text("The versions get different answers")).to_be_visible()
    check_page(page, "experiment-report")
