"""Sections, grids and notes without scripts, in the preview, and in the ethics pack."""

import pytest

from tests.support.api import NEARLY_PLAIN
from tests.support.combined import when
from tests.support.organiser import Visitor
from tests.support.questionnaire import LAYOUT, QUESTIONS

AGREE, SEND = "I agree, show the questions", "Send my answers"
CALM = {"q.role": "Student", "q.mocked": "Never", "q.shouted": "Never", "q.years": "3"}


def words(element):
    return " ".join(element.text.split())


@pytest.fixture
def at_questions(app):
    return lambda: Visitor(app).visit("/s/campus").press(AGREE)


def test_without_scripts_all_sections_are_one_page_with_their_conditions_in_words(
    api, at_questions
):
    api.open(*QUESTIONS, **LAYOUT, levels=NEARLY_PLAIN)
    person = at_questions()
    assert len(person.page.select(".step:not([hidden])")) == 4
    conditions = {
        "section-after": "Only if number 4 comes to “Yes” for you.",
        "note-help": "Only if you answered “No” to question 5.",
        "question-tutor": "Only if you answered “Student” to question 1. "
        "Only if you answered “Yes” to question 5.",
    }
    for name, said in conditions.items():
        assert words(person.page.select_one(f"#{name} > .unscripted")) == said
    assert words(person.page.select_one("#question-mocked legend")) == "2. mocked you?"
    assert person.page.select_one("#question-role .written strong").text == "most"
    person.press(SEND, CALM | {"q.shouted": "Often"})
    assert [own["id"] for own in person.page.select(".faulty")] == ["question-told"]
    assert "has been counted" in person.press(SEND, {"q.shouted": "Never", "q.told": "yes"}).text


def test_a_condition_on_any_of_several_answers_is_listed(api, at_questions):
    either = {"any": [when("role", "Staff"), when("mocked", "Sometimes", "Often")]}
    api.open(*QUESTIONS[:-1], QUESTIONS[-1] | {"show_if": either}, **LAYOUT, levels=NEARLY_PLAIN)
    assert words(at_questions().page.select_one("#question-years .unscripted")) == (
        "Only if you gave at least one of these answers: "
        "“Staff” to question 1 “Sometimes / Often” to question 2"
    )


@pytest.mark.parametrize(
    "rows",
    [
        [{}, {}],
        [{"stored": True}, {"stored": True, "optional": True}],
        [{"stored": True, "randomized": False}, {}],
    ],
)
@pytest.mark.parametrize("has_follow_up", [False, True])
def test_a_grid_makes_every_claim_that_its_rows_would_make_alone(api, app, rows, has_follow_up):
    rows = [row | own for row, own in zip(QUESTIONS[1:3], rows, strict=True)]
    rest = [QUESTIONS[3], QUESTIONS[4] | {"show_if": when("shouted", "Often")}][: 1 + has_follow_up]
    bare = [own | {"section": None, "translations": None} for own in rows + rest]
    pages = []
    for slug, grids in (("grid", [{"id": "often", "text": "How often"}]), ("apart", None)):
        questions = bare if grids else [own | {"grid": None} for own in bare]
        api.open(*questions, slug=slug, grids=grids, levels=[{"id": "one", "epsilon": 1}])
        pages.append(Visitor(app).visit(f"/s/{slug}").press(AGREE).page)
    for row in rows:
        grid, apart = (page.find(id=f"question-{row['id']}")["aria-describedby"] for page in pages)
        said = words(pages[0].find(id=grid.split()[0]))
        alone = pages[1].find(id=apart.split()[0])
        assert all(words(own) in said for own in alone.select("summary, p") or [alone])


@pytest.mark.parametrize(("epsilon", "is_warned"), [(2.3, False), (2.31, True)])
def test_odds_of_over_1000_for_one_answer_are_not_folded_away(
    api, at_questions, epsilon, is_warned
):
    api.open(*QUESTIONS, **LAYOUT, levels=[{"id": "one", "epsilon": epsilon}])
    page = at_questions().page
    for own in page.select("details"):
        own.extract()
    # Each of these can change three stored answers, and e ** (3 * 2.303) is 1,000.
    warned = {own["id"] for own in page.select(".card") if "may give this one away" in own.text}
    linked = ("mocked", "shouted", "harmed", "told", "tutor")
    assert warned == {f"question-{name}" for name in linked if is_warned}


def test_the_preview_opens_at_a_part_in_any_language(api, organiser):
    api.draft(*QUESTIONS, **LAYOUT)
    organiser.visit("/admin/s/campus/preview?at=role&lang=es")
    assert organiser.page.find(id="asking")["data-at"] == "role"
    assert "¿Cuál es su función?" in organiser.text and "Leave the preview" not in organiser.text
    assert organiser.visit("/admin/s/campus/preview?at=welcome").page.find(id="welcome")


def lines(page):
    for own in page.select("title, .draws, noscript, .languages"):
        own.extract()
    return {" ".join(line.split()) for line in page.stripped_strings}


@pytest.mark.parametrize("mode", ["server", "device"])
@pytest.mark.slow
def test_the_ethics_pack_has_every_line_of_every_page_in_every_language(api, app, organiser, mode):
    ending = {"completion": {"code": "C0DE", "url": "https://panel.example/done"}}
    api.open(*QUESTIONS, **LAYOUT, **ending, access="invitation", randomize_on=mode)
    (invitation,) = api.post("/invitations", {"count": 1}).json()["invitations"]
    given = {"role": "Staff", "years": 3, "mocked": "Never", "shouted": "Never"}
    reports = {"role": "Staff", "harmed": "no", "told": "no", "tutor": "no", "years": "low"}
    sent = {"answers": given} if mode == "server" else {"reports": reports}
    counted, used = (api.respond(**sent, invitation=invitation["code"]) for _ in range(2))
    copies = organiser.visit("/admin/s/campus/ethics").page.select(".printed")
    ids = [own["id"] for own in organiser.page.select("[id]")]
    assert len(ids) == len(set(ids))
    for language, printed in zip(("en", "es", "ar"), copies, strict=True):
        person, shown = Visitor(app), set()
        paths = [invitation["url"], counted.json()["next"], used.headers["Location"]]
        for path in [*paths, "/s/campus?", "/s/campus/declined?"]:
            shown |= lines(person.visit(f"{path}&lang={language}").page)
        fields = {"level": "light", "invitation": invitation["code"]}
        person._arrive(person.client.post(f"/s/campus?lang={language}", data=fields))
        assert person.page.find(id="asking")
        assert {own for own in shown | lines(person.page) if own not in words(printed)} == set()
        assert "https://panel.example/done" in printed.text and printed.select(".draws")
