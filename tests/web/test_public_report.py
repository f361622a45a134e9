"""What the public report leads with, and how it words it."""

import pytest

from tests.support.api import CAUGHT, COPIED, DRINKS, NEARLY_PLAIN, SCHOOL, store_reports
from tests.support.organiser import Visitor

pytestmark = pytest.mark.usefixtures("seeded_noise")
# Answers are kept 3 times in 4, and publishing adds next to no noise.
STRONG = [{"id": "strong", "epsilon": 1.0986122886681098, "budget": 100}]


@pytest.fixture
def read(app):
    """Gives the text of each part of the public report that matches a selector."""

    def texts(selector):
        page = Visitor(app).visit("/s/campus/report").page
        return [" ".join(own.text.split()) for own in page.select(selector)]

    return texts


def test_a_share_too_small_to_measure_is_an_upper_bound(api, store, read):
    api.open(levels=STRONG)
    # A quarter of the reports are yes if nobody's answer is.
    store_reports(store, "campus", {(0, 0): 370, (0, 1): 1130})
    api.release(share=1).raise_for_status()
    assert read(".findings .figure")[0].startswith("at most ")
    assert "cannot measure it: it could be that high" in read(".first-page")[0]
    assert "cannot measure so small a share" in read(".question")[0]
    assert read(".findings strong, .question strong") == []


def test_a_subgroup_whose_interval_says_nothing_gets_no_figure(api, store, read):
    api.open(COPIED, SCHOOL, levels=STRONG)
    store_reports(store, "campus", {(0, 0, 0): 12, (0, 1, 0): 9, (0, 0, 1): 900, (0, 1, 1): 1100})
    api.release(share=1, by="school").raise_for_status()
    assert "too few to tell" in read("tr:-soup-contains('Arts')")[0]
    assert read("tr:-soup-contains('Arts') :is(strong, rect)") == []
    assert read("tr:-soup-contains('Science') strong") == ["40%"]


def test_a_follow_up_leads_with_those_asked_and_nothing_is_folded(api, store, read):
    api.open(COPIED, CAUGHT, SCHOOL, levels=NEARLY_PLAIN)
    people = {(0, 0, 0): 102, (0, 0, 1): 98, (0, 1, 2): 700}
    store_reports(store, "campus", {(*k, s): n for k, n in people.items() for s in (0, 1)})
    api.release("caught", share=0.5).raise_for_status()
    api.release("caught", share=0.5, by="school").raise_for_status()
    assert read(".findings strong, .findings .subject") == ["51%", "of those asked answered “Yes”"]
    assert read(".question .lead")[0].startswith("About 51% of those who were asked")
    assert len(read(".question table")) == 2 and read("details") == []


def test_the_answers_that_matter_lead_a_scale(api, store, read):
    merge = {"question": "drinks", "answers": ["Monthly", "Weekly"], "label": "Ever"}
    api.open(DRINKS, levels=NEARLY_PLAIN)
    store_reports(store, "campus", {(0, 0): 750, (0, 1): 150, (0, 2): 100})
    api.release("drinks", share=1).raise_for_status()
    api.http.put(api.path("/merges"), json={"merges": [merge | {"headline": True}]})
    assert read(".findings strong, .findings .subject") == [
        "25%",
        "answered “Ever” (Monthly or Weekly)",
    ]
    assert read(".question .lead")[0].startswith("About 25% of those who answered said “Ever”")


def test_skipping_is_not_called_the_most_common_answer(api, store, read):
    api.open(DRINKS | {"type": "choice"}, levels=NEARLY_PLAIN)
    store_reports(store, "campus", {(0, 0): 50, (0, 1): 310, (0, 3): 640})
    api.release("drinks", "exponential", 0.5).raise_for_status()
    api.release("drinks", share=0.5).raise_for_status()
    shares, pick = read(".question .lead")
    assert "“Monthly”" in shares and "most common of the answers given" in shares
    assert "skipped this question" in pick and "most common" not in pick


def test_a_pick_that_is_mostly_noise_is_not_bold(api, store, read):
    api.open(SCHOOL)
    store_reports(store, "campus", {(0, 0): 10})
    api.release("school", "exponential", 0.01).raise_for_status()
    assert read(".question .lead") == ["Too few to tell which answer is the most common."]
    assert read(".question strong") == []


def test_results_follow_the_survey_and_the_most_precise_leads(api, store, read):
    api.open(COPIED, SCHOOL, levels=NEARLY_PLAIN)
    store_reports(store, "campus", {(0, 0, 0): 300, (0, 1, 1): 700})
    for question, share in [("school", 0.1), ("copied", 0.5), ("copied", 0.0001)]:
        api.release(question, share=share).raise_for_status()
    assert read(".question h3") == ["1. Have you copied?", "2. Your school"]
    assert read(".findings strong") == ["30%"]
    precise, noisy = read("#question-copied .result")
    assert precise.startswith("About 30%") and noisy.startswith("Also published")


def test_with_nothing_chosen_the_report_picks_sensitive_questions_that_tell(api, store, read):
    faith = SCHOOL | {"id": "faith", "text": "Your faith", "randomized": True}
    api.open(SCHOOL, faith, DRINKS, COPIED, CAUGHT, levels=NEARLY_PLAIN)
    store_reports(
        store, "campus", {(0, 0, 0, 0, 1, 2): 900, (0, 1, 1, 1, 0, 0): 1, (0, 1, 1, 1, 0, 1): 1}
    )
    api.post("/releases/joint", {"share": 1}).raise_for_status()
    assert read(".findings h3") == [COPIED["text"], DRINKS["text"]]
    assert read(".first-page h2")[0] == "At a glance picked automatically"
    assert read(".entry h3") == ["Releases 1 to 5: Shares (joint)"]


def test_only_the_internal_report_says_how_many_were_invited(api, store, read, organiser):
    api.open(access="invitation")
    api.post("/invitations", {"count": 137}).raise_for_status()
    store_reports(store, "campus", {(0, 0): 40})
    api.post("/close")
    api.release().raise_for_status()
    assert "137" not in read(".who")[0]
    first = organiser.visit("/admin/s/campus/report").page.select_one(".first-page").text
    assert "137 invited (29%)" in first and "Internal: not covered" in first


def test_a_later_step_with_subgroups_gives_its_figure_for_everybody_once(api, store, stranger):
    api.open(COPIED, SCHOOL, levels=[{"id": "a", "epsilon": 2, "budget": 4}])
    store_reports(store, "campus", {(0, y, school): 200 for y in (0, 1) for school in (0, 1)})
    for step in ({"share": 0.9}, {"share": 0.1, "questions": ["copied"], "by": ["school"]}):
        api.post("/releases/joint", step).raise_for_status()
    text = stranger.get("/s/campus/results").text
    assert "Everybody" in text and "Also published" not in text
