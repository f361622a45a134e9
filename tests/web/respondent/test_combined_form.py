import pytest

from tests.support.api import COPIED, NEARLY_PLAIN, SCHOOL
from tests.support.combined import (
    ABUSE,
    COMBINING,
    HARMED,
    HIT,
    LOW,
    MOOD,
    SAD,
    TIRED,
    TOLD,
    plain,
    when,
)
from tests.support.organiser import Visitor

AGREE, SEND = "I agree, show the questions", "Send my answers"


@pytest.fixture
def at_questions(app):
    return lambda: Visitor(app).visit("/s/campus").press(AGREE, {"level": "strong"})


def about(person, name):
    return " ".join(person.page.find(id=f"about-{name}").text.split())


def test_first_page_counts_what_is_asked_and_what_is_stored(api, app):
    api.open(*COMBINING, SCHOOL, *plain(HARMED | {"id": "arty", "of": [when("school", "arts")]}))
    text = Visitor(app).visit("/s/campus").text
    assert "Up to 6 questions." in text
    assert "1 question is randomized" in text
    assert "For 4 questions, your answers are not stored" in text
    assert "3 combined answers are worked out from yours" in text
    assert "1 question is plain" in text
    assert "1 combined answer is worked out from plain ones" in text
    assert "All 4 together: by at most 81 times" in text


def test_form_shows_what_is_combined_and_asks_only_the_rest(api, at_questions):
    api.open(*COMBINING)
    person = at_questions()
    names = {control["name"] for control in person.page.select("input[name^='q.']")}
    assert names == {"q.hit", "q.abuse", "q.told", "q.sad", "q.tired"}
    assert about(person, "hit") == (
        "Not stored It only affects other answers, which are randomized. "
        "The server uses this answer and then discards it. It counts towards "
        "“3. Harmed in any way”. It affects which questions you are asked. Through what is "
        "stored, it can shift the odds about you by at most 9 times (ε = 2.2)."
    )
    assert "“Yes” to question 1 “Threats / Insults” to question 2" in about(person, "harmed")
    assert "skip or are not asked adds nothing" in about(person, "harmed")
    assert "Only if number 3 comes to “Yes” for you" in person.page.find(id="question-told").text
    assert "towards “7. Mood score”, “8. Low mood”. Through" in about(person, "sad")
    assert "rounded at random to 0 or 4" in about(person, "mood")
    assert "“Yes” if the sum is 3 or more" in about(person, "low")
    assert "4 randomized answers are stored" in person.text


def test_only_the_device_promises_that_an_answer_is_not_sent(api, app, at_questions):
    api.open(*COMBINING, randomize_on="device")
    assert "not stored are never sent" in Visitor(app).visit("/s/campus").text
    assert "never leaves your device" in about(at_questions(), "hit")


def test_form_warns_that_a_plain_source_can_give_a_randomized_answer_away(api, at_questions):
    inner = HARMED | {"id": "inner", "stored": False, "of": [when("hit")]}
    api.open(*plain(HIT), inner, HARMED | {"of": [when("inner")]}, SAD, TIRED, MOOD)
    person = at_questions()
    assert "may give it away" in about(person, "harmed")
    assert "may give it away" not in about(person, "mood")


def test_follow_up_states_the_odds_of_its_whole_chain(api, at_questions):
    after = [COPIED | {"id": own, "show_if": when(before)} for before, own in ("ab", "bc")]
    api.open(COPIED | {"id": "a"}, *after)
    person = at_questions()
    for name in "abc":
        assert "by at most 27 times" in about(person, name)


def test_without_scripts_a_follow_up_of_a_combined_answer_is_required_only_if_it_applies(
    api, at_questions
):
    api.open(*COMBINING, levels=NEARLY_PLAIN)
    typed = {"q.hit": "no", "q.abuse": ["Insults"], "q.sad": "Never"}
    person = at_questions().press(SEND, typed)
    assert [link["href"] for link in person.page.select(".bad a")] == ["#question-told"]
    assert person.ticked("q.abuse") == ["Insults"]
    assert "has been counted" in person.press(SEND, {"q.abuse": ["Teasing"]}).text
    (report,) = api.read("/reports")["reports"]
    assert list(report["values"]) == ["harmed", "told", "mood", "low"]


@pytest.mark.parametrize(
    ("questions", "ending"),
    [
        (
            [COPIED],
            "; against anyone who has the stored answers, only the randomizing protects you.",
        ),
        (
            [COPIED, SCHOOL],
            "only the randomizing protects you, and nothing protects plain answers.",
        ),
        ([SCHOOL], "only those results, and not the stored answers."),
    ],
)
def test_form_says_whom_the_publication_limit_holds_against(api, at_questions, questions, ending):
    api.open(*questions)
    text = at_questions().text
    assert "holds against people who see only those results" in text
    assert ending in text


@pytest.mark.parametrize(
    ("language", "word"), [("es", "«Sí» a la pregunta 1"), ("zh", "第 1 题答“是”")]
)
def test_combined_questions_are_explained_in_the_surveys_language(api, stranger, language, word):
    api.open(*COMBINING, language=language)
    assert word in stranger.post("/s/campus", data={"level": "strong"}).text


def test_ethics_pack_counts_and_explains_what_is_combined(api, organiser):
    followed = [
        HIT,
        ABUSE | {"show_if": when("hit")},
        HARMED,
        TOLD,
        SAD,
        TIRED | {"show_if": when("hit")},
        MOOD,
        LOW,
    ]
    api.draft(*followed, SCHOOL, randomize_on="device")
    text = organiser.visit("/admin/s/campus/ethics").text
    assert "Questions: 1 randomized, 1 plain and 4 asked but not stored." in text
    assert "Combined answers, which are not asked: 3 randomized and 0 plain." in text
    assert "not stored never leave the browser" in text
    assert "counts as no, so the share of yes is a lower bound" in text
    assert "counts as 0, so the mean is a lower bound" in text
    assert "only the randomizing's promise, and nothing for plain answers" in text
    assert "There is nothing to answer here" in text


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["server", "device"])
def test_text_that_is_quoted_in_a_combined_question_stays_text(api, organiser, at_questions, mode):
    mark = "'\"><blink>%(x)s {{ 7 }}"
    source = SAD | {"text": mark, "options": ["No", mark]}
    harmed = HARMED | {"text": mark, "of": [when("sad", mark)]}
    api.open(source, harmed, TOLD, MOOD | {"text": mark, "of": ["sad"]}, randomize_on=mode)
    reports = {"harmed": "no", "told": "no", "mood": "low"}
    sent = {"reports": reports} if mode == "device" else {"answers": {"sad": "No"}}
    api.respond(**sent).raise_for_status()
    person = at_questions()
    assert f"“{mark}” to question 1" in about(person, "harmed")
    assert f"“2. {mark}”" in about(person, "sad")
    assert not person.page.select("blink")
    for page in ("/questions/harmed", "/ethics", "/report"):
        assert f"answered “{mark}” to “{mark}”" in organiser.visit(f"/admin/s/campus{page}").text
        assert not organiser.page.select("blink")


@pytest.mark.parametrize(
    ("settings", "words", "shown"),
    [
        ({}, "the estimates for everybody are shown however few answer", True),
        ({"smallest_group": 5}, "If fewer answer in all, nothing is shown or published", False),
    ],
)
def test_ethics_pack_says_what_a_seal_does_to_one_response(api, organiser, settings, words, shown):
    api.open(SCHOOL, sealed=True, **settings)
    api.respond({"school": "arts"})
    api.post("/close")
    assert words in organiser.visit("/admin/s/campus/ethics").text
    assert ("Withheld" not in organiser.visit("/admin/s/campus").text) == shown
    assert api.release("school").is_success == shown
