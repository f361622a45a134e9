"""What the dashboard says of a number follows from how sure it is."""

import pytest

from tests.support.api import CAUGHT, COPIED, DRINKS, HOURS, SCHOOL, USED, store_reports

PLAIN = {"randomized": False}


def page_of(organiser, question):
    return organiser.visit(f"/admin/s/campus/questions/{question}")


def bold(page):
    return [own.text for own in page.page.select("section.card strong")]


# At the level "strong", a true share s is reported as 0.25 + s / 2.
@pytest.mark.parametrize(
    ("yes", "no", "wording", "sentence", "line"),
    [
        (350, 650, "firm", "About 20% of respondents answered “Yes”. The true", "20% (14% to 27%)"),
        (80, 120, "range", "Very likely between 16% and 44% of respondents", "16% to 44%"),
        (240, 760, "at_most", "At most 6% of respondents answered “Yes”. This", "at most 6%"),
        (12, 9, "too_few", "Too few to tell how many of the respondents", "too few to tell"),
    ],
)
@pytest.mark.slow
def test_one_rule_words_the_sentence_the_overview_the_json_and_the_table(
    api, store, organiser, yes, no, wording, sentence, line
):
    api.open()
    store_reports(store, "campus", {(1, 0): yes, (1, 1): no})
    page = page_of(organiser, "copied")
    assert sentence in page.text
    assert bool(bold(page)) == (wording == "firm")
    assert ("cannot measure so small a share" in page.text) == (wording == "at_most")
    assert ("times as many responses" in page.text) == (wording == "too_few")
    assert line in organiser.visit("/admin/s/campus").page.select_one(".overview tbody td").text
    assert api.read("/estimates")["questions"]["copied"]["shares"][0]["wording"] == wording
    assert f",{wording}," in api.get("/estimates", format="csv").text.splitlines()[1]


@pytest.mark.parametrize(
    ("science", "said"),
    [(55, "another answer may be as common"), (150, "That is the most common answer")],
)
def test_leader_is_called_the_most_common_only_when_it_clearly_leads(
    api, store, organiser, science, said
):
    api.open(SCHOOL)
    store_reports(store, "campus", {(1, 0): 50, (1, 1): science})
    text = page_of(organiser, "school").text
    assert "answered “Science”" in text and said in text
    assert ("“Science” may lead" in organiser.visit("/admin/s/campus").text) == (science == 55)


def test_leading_box_is_not_called_the_most_common_answer(api, store, organiser):
    api.open(USED | PLAIN)
    store_reports(store, "campus", {(1, 0, 1): 60, (1, 1, 1): 140})
    text = page_of(organiser, "used").text
    assert "About 30% of respondents ticked “Notes”" in text
    assert "most common answer" not in text


def test_a_follow_up_leads_with_those_who_were_asked(api, store, organiser):
    api.open(COPIED | PLAIN, CAUGHT | PLAIN)
    store_reports(store, "campus", {(1, 0, 0): 110, (1, 0, 1): 106, (1, 1, 2): 784})
    page = page_of(organiser, "caught")
    assert page.page.select_one(".lead").text.startswith("About 51% of those who were asked")
    assert "Of all respondents: “Yes” 11%" in page.text


def test_the_organiser_names_the_answers_that_matter(api, store, organiser):
    api.open(DRINKS | PLAIN | {"optional": False}, COPIED | PLAIN)
    store_reports(store, "campus", {(1, 0, 0): 750, (1, 1, 1): 150, (1, 2, 1): 100})
    assert (
        "About 25% of respondents answered anything but “Never”"
        in page_of(organiser, "drinks").text
    )
    ever = {"answers": ["Monthly", "Weekly"], "label": "Ever"}
    organiser.press("Make this the headline", ever).resend()
    assert "About 25% of respondents answered “Ever” (Monthly or Weekly)" in organiser.text
    organiser.press("Make this the headline", {"answers": ["Weekly"], "label": "Hardly ever"})
    page_of(organiser, "copied").press("Make this the headline", {"answers": "no"})
    rows = organiser.visit("/admin/s/campus").page.select(".overview tbody tr")
    assert [(row.select_one(".soft").text, row.strong.text) for row in rows] == [
        ("“Weekly”", "10%"),
        ("“No”", "25%"),
    ]
    assert [own["answers"] for own in api.read()["merges"]] == [["Weekly"], ["no"]]
    assert "merged" not in api.read("/estimates")["questions"]["drinks"]


@pytest.mark.parametrize(
    ("question", "applies"),
    [
        (COPIED, ["Pooled estimate", "By privacy group"]),
        (HOURS, ["By privacy group"]),
        (COPIED | PLAIN, []),
    ],
)
def test_a_question_shows_only_what_applies(api, store, organiser, question, applies):
    api.open(question)
    store_reports(store, "campus", {(n, y): 500 + 1000 * y for n in (2, 3) for y in (0, 1)})
    page = page_of(organiser, question["id"])
    assert [own.text for own in page.page.select("details:not([id]) > summary")] == applies
    assert "bound" not in page.text
    assert ("The mean answer is about 8.2" in page.text) == (question == HOURS)
    assert "Pooled" not in organiser.visit("/admin/s/campus").text


def test_the_overview_sets_responses_against_the_plan_or_the_invitations(api, store, organiser):
    api.open(plan={"people": 4000}, access="invitation", sealed=False)
    store_reports(store, "campus", {(1, 0): 350, (1, 1): 650})
    text = organiser.visit("/admin/s/campus").text
    assert "1,000 responses 25% of the 4,000 that you planned for" in text
    assert "±5.9 points is the usual margin. With all 4,000: ±3.0 points" in text
    api.post("/invitations", {"count": 2000}).raise_for_status()
    assert "50% of the 2,000 invited" in organiser.visit("/admin/s/campus").text


def test_a_questions_page_keeps_the_seal_and_knows_only_its_own_questions(api, store, organiser):
    api.open(sealed=True)
    store_reports(store, "campus", {(1, 0): 350, (1, 1): 650})
    assert "This survey is sealed" in page_of(organiser, "copied").text
    assert "20%" not in organiser.text
    assert page_of(organiser, "nothing").status == 404
