"""The pages for waves, weights and filters, used without scripts."""

from copy import copy

import pytest

from tests.support.staff import PEOPLE, answer, put, run
from tests.support.waves import next_wave

GRADES = "Junior: 300\nSenior: 700"


def test_counts_are_saved_shown_again_and_removed(api, store, organiser):
    run(api, store)
    page = organiser.visit("/admin/s/campus/weights")
    page.press("Save", {"counts-grade": "junior\t300\nsenior\t700", "trim": "2,5"})
    assert "design effect is 1.54" in page.text and page.value("counts-grade") == [GRADES]
    assert api.read("/study")["weights"] == {
        "totals": {"grade": {"Junior": 300, "Senior": 700}},
        "trim": 2.5,
    }
    assert "unweighted: 5" in organiser.visit("/admin/s/campus/questions/happy").text
    sales = organiser.visit("/admin/s/campus/compare?question=happy&by=team").text
    assert "120 people, worth 77 (design effect 1.55)" in sales
    organiser.visit("/admin/s/campus/weights").press("Stop weighting")
    assert api.read("/study")["weights"] is None


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        ({"counts-grade": "Junior: <b>few"}, "Counts for question 2: “Junior: <b>few” must end in"),
        ({"counts-grade": "Junior: 0\nSenior: 0"}, "Counts for question 2: needs a count above 0"),
        ({"counts-grade": "Junior: -1e99"}, "Counts for question 2"),
        ({"counts-grade": "Junior: 1e99"}, "Counts for question 2"),
        ({"counts-grade": GRADES, "counts-team": "1\n2\n3"}, "Population counts: they add up to"),
        ({"counts-grade": "Junior: 300"}, "needs counts for at least two answers"),
        ({"counts-grade": GRADES, "counts-team": "Sales: 900\nLegal: 200"}, "but to 1,000"),
        ({"counts-grade": GRADES, "trim": "1"}, "Largest weight:"),
    ],
)
def test_a_refusal_keeps_what_was_typed(api, store, organiser, typed, words):
    run(api, store)
    page = organiser.visit("/admin/s/campus/weights").press("Save", typed)
    assert page.status == 422 and words in page.text
    assert {name: page.value(name)[0] for name in typed} == typed
    assert api.read("/study")["weights"] is None


def test_a_second_tab_cannot_change_the_cuts_of_a_survey_that_has_closed(api, store, organiser):
    run(api, store, sealed=True, smallest_group=10)
    page = organiser.visit("/admin/s/campus/weights")
    api.post("/close")
    page.press("Save", {"only": "grade=Junior"})
    assert page.status == 409 and "are fixed" in page.text and not page.ticked("only")


def test_one_button_saves_everything_and_an_older_tab_erases_nothing(api, store, organiser):
    run(api, store)
    older = copy(organiser.visit("/admin/s/campus/weights"))
    counts = {"counts-grade": GRADES, "counts-team": "Sales: 600\nLegal: 370"}
    organiser.visit("/admin/s/campus/weights").press("Save", counts | {"only": "happy=yes"})
    saved = api.read("/study")
    assert len(saved["weights"]["totals"]) == 2 and saved["cuts"]["only"]
    older.press("Save", {"only": "grade=Junior"})
    assert older.status == 409 and "another tab" in older.text and api.read("/study") == saved
    older.press("Save")
    assert api.read("/study")["cuts"]["only"] == [{"question": "grade", "answers": ["Junior"]}]


def test_a_filtered_chart_says_so_on_the_page_and_in_its_file(api, store, organiser):
    run(api, store)
    page = organiser.visit("/admin/s/campus/compare?question=happy&by=team&where=grade=Junior")
    assert page.page.select_one(".chart .main th").text.strip() == "All of these"
    address = "/admin/s/campus/compare" + page.page.select_one(".chart a[download]")["href"]
    assert "“Your grade” is “Junior”" in organiser.visit(address).response.text


def test_the_internal_report_takes_a_lone_second_split_and_keeps_a_refused_one(
    api, store, organiser
):
    run(
        api,
        store,
        {(0, 0): (30, 30), (1, 0): (30, 30), (1, 1): (2, 1)},
        sealed=True,
        smallest_group=10,
    )
    api.post("/close")
    assert "Sales" in organiser.visit("/admin/s/campus/report?then_by=team").text
    page = organiser.visit("/admin/s/campus/report?by=team&then_by=grade")
    assert page.status == 409 and "sealed" in page.text and page.value("then_by") == ["grade"]


def test_the_trend_does_not_count_a_question_that_the_weights_fix(api, store, organiser):
    run(api, store)
    put(api, "/weights", {"totals": {"grade": {"Junior": 3, "Senior": 7}}})
    next_wave(api, "second")
    answer(store, "second", PEOPLE)
    rows = organiser.visit("/admin/s/second/trend").page.select(".changes tbody a")
    assert len(rows) == 3 and "Your grade" not in [own.text for own in rows]
    page = organiser.visit("/admin/s/second/questions/happy")
    assert "Weighted to the population: About" in page.text


def test_running_again_twice_makes_one_wave(api, store, organiser):
    run(api, store)
    organiser.visit("/admin/s/campus/manage").press("Run this again").resend()
    page = organiser.visit("/admin/s/campus/manage").press("Run this again")
    assert "Wave 2 is still a draft" in page.text
    assert organiser.visit("/admin").text.count("Campus life") == 2
    assert (
        "Wave 2 is not compared: it has not opened" in organiser.visit("/admin/s/campus/trend").text
    )


@pytest.mark.parametrize("path", ["", "/questions/happy", "/trend", "/compare"])
def test_a_filter_stays_on_from_page_to_page(api, store, organiser, path):
    run(api, store)
    api.post("/waves", {"slug": "second"})
    page = organiser.visit(f"/admin/s/campus{path}?where=team=Post")
    kept = [own.text for own in page.page.select(".tabs a") if "team%3DPost" in own["href"]]
    assert kept == ["Estimates", "Trend", "Compare"]
    assert path == "/compare" or "“Your team” is “Post”" in page.text


@pytest.mark.parametrize(
    "path", ["?", "/questions/happy?", "/trend?", "/trend?question=happy&", "/report?"]
)
@pytest.mark.parametrize(("where", "status"), [("team=Post", 409), ("team=None", 422)])
def test_a_refused_filter_gives_a_reason_and_no_figure(api, store, organiser, path, where, status):
    run(api, store, sealed=True, smallest_group=25)
    api.post("/close")
    page = organiser.visit(f"/admin/s/campus{path}where={where}")
    assert page.status == status and not page.page.select(".chart")
    assert ("sealed" if status == 409 else "Filter: names an option") in page.text


def test_every_page_of_results_opens_for_a_wave_that_nobody_has_answered(api, store, organiser):
    run(api, store)
    put(api, "/weights", {"totals": {"grade": {"Junior": 3, "Senior": 7}}})
    api.post("/waves", {"slug": "second"})
    api.slug = "second"
    api.post("/open")
    paths = [
        "",
        "/weights",
        "/trend",
        "/trend?question=happy&by=team&then_by=grade",
        "/report?by=team",
    ]
    for _ in range(2):
        for slug in ("campus", "second"):
            assert {organiser.visit(f"/admin/s/{slug}{own}").status for own in paths} == {200}
        answer(store, "second", {(0, 0): (1, 0)})


def test_a_viewer_sees_the_counts_and_cannot_change_them(api, store, viewer):
    run(api, store)
    put(api, "/weights", {"totals": {"grade": {"Junior": 300, "Senior": 700}}})
    page = viewer.visit("/admin/s/campus/weights")
    assert page.value("counts-grade") == [GRADES] and not page.page.select("main button")
