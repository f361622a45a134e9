import pytest

from dpsurvey.store.sqlite import connections
from tests.support.api import CAUGHT, COPIED, DRINKS, EVERY_TYPE, HOURS, SCHOOL, USED
from tests.support.organiser import Visitor

AGREE, SEND = "I agree, show the questions", "Send my answers"
FILLED = {
    "q.copied": "no",
    "q.drinks": "Weekly",
    "q.used": ["Notes", "Phone"],
    "q.hours": "7,5",
    "q.school": "arts",
}
LABELS = {"yes": "Yes", "no": "No", "arts": "Arts and Letters", "none": "None of these"}


@pytest.fixture
def at_questions(app):
    return lambda level="strong": Visitor(app).visit("/s/campus").press(AGREE, {"level": level})


def test_first_page_explains_levels_and_preselects_none(api, app):
    api.open(COPIED, DRINKS, SCHOOL)
    person = Visitor(app).visit("/s/campus")
    assert "3 questions. About 2 minutes." in person.text
    assert "1 question is plain" in person.text
    assert "Have you copied?" not in person.text
    assert person.value("level") == []
    for rate in (67, 75, 90, 95):
        assert f"Keeps your answer {rate} times in 100" in person.text
    assert "by at most 3 times (ε = 1.1). All 2 together: by at most 9 times" in person.text
    assert "Please choose a privacy level" in person.press(AGREE).text
    assert person.status == 422


def test_each_question_shows_its_own_rate_and_the_total_counts_every_item(api, at_questions):
    api.open(*EVERY_TYPE)
    person = at_questions()
    about = {q["id"]: person.page.find(id=f"about-{q['id']}").text for q in EVERY_TYPE}
    about = {name: " ".join(text.split()) for name, text in about.items()}
    assert "75 times in 100" in about["copied"]
    assert (
        "follow-up questions, this answer can shift the odds about you by at most 9"
        in about["copied"]
    )
    assert "60 times in 100" in about["caught"]
    assert "50 times in 100" in about["drinks"]
    assert "Together the boxes can shift the odds about you by at most 9" in about["used"]
    assert "rounded at random to 0 or 40" in about["hours"]
    assert "Stored exactly as you give it" in about["school"]
    assert "6 randomized answers are stored" in person.text
    assert "by at most 729 times (ε = 6.6)" in person.text
    assert "Please answer truthfully. We do the swapping" in person.text


def test_follow_ups_of_follow_ups_count_against_the_first_answer(api, at_questions):
    api.open(COPIED, CAUGHT, USED | {"show_if": {"question": "caught", "answers": ["no"]}})
    assert "at most 81 times" in " ".join(at_questions().page.find(id="about-copied").text.split())


def test_form_never_says_that_a_randomized_answer_is_always_kept(api, at_questions):
    api.open(levels=[{"id": "strong", "epsilon": 10}])
    assert "99.995 times in 100" in at_questions().text


def test_stray_yeses_are_mentioned_only_where_most_records_have_them(api, at_questions):
    api.open(*[COPIED | {"id": f"q{n}"} for n in range(3)])
    assert "most records hold some yeses" in at_questions("strong").text  # 1 - 0.75**3 = 0.58
    assert "most records hold some yeses" not in at_questions("moderate").text


@pytest.mark.parametrize(
    ("settings", "said", "unsaid"),
    [
        ({}, "randomizing happens on the server", "never sent"),
        ({"randomize_on": "device"}, "never sent", "happens on the server"),
        ({}, "This survey is not sealed", "only totals"),
        ({"sealed": True}, "This survey is sealed", "not sealed"),
        ({"sealed": True}, "shown however few people answer", "fewer than"),
        ({"sealed": True, "smallest_group": 7}, "group of fewer than 7 people", "however few"),
        ({"smallest_group": 7}, "This survey is not sealed", "fewer than"),
        ({"questions": [COPIED, CAUGHT]}, "counts as several answers", "next to nothing"),
        ({"levels": [{"id": "a", "epsilon": 7, "budget": 1}]}, "Almost no protection", "so high"),
        ({"questions": [COPIED, SCHOOL]}, "One randomized answer can", "One stored answer"),
        ({"questions": [SCHOOL], "delta": 1e-6}, "at most 1 in 1,000,000", "1e-06"),
        ({"questions": [SCHOOL]}, "stored exactly as you give it", "swapped"),
    ],
)
@pytest.mark.slow
def test_first_page_says_what_is_true_of_this_survey(api, app, settings, said, unsaid):
    api.open(**settings)
    text = Visitor(app).visit("/s/campus").text
    assert said in text
    assert unsaid not in text


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"q.copied": []}, "Please answer this question"),
        ({"q.copied": "yes"}, "Please answer this question"),
        ({"q.hours": "1,000"}, "Enter a number from 0 to 40"),
        ({"q.hours": "nan"}, "Enter a number from 0 to 40"),
        ({"instead.used": "none"}, "contradict each other"),
    ],
)
@pytest.mark.slow
def test_validation_error_loses_no_answer(api, at_questions, wrong, message):
    api.open(*EVERY_TYPE)
    person = at_questions().press(SEND, FILLED | wrong)
    assert person.status == 422
    assert message in person.text
    for name, value in (FILLED | wrong).items():
        values = value if isinstance(value, list) else [value]
        shown = person.value(name) if name == "q.hours" else person.ticked(name)
        assert shown == [LABELS.get(own, own) for own in values]
    assert api.read("/count")["responses"] == 0
    assert "has been counted" in person.press(SEND, FILLED | {"instead.used": []}).text


@pytest.mark.slow
def test_form_stores_what_was_meant_and_drops_follow_ups_that_do_not_apply(api, at_questions):
    api.open(*[question | {"randomized": False} for question in (COPIED, CAUGHT, USED, HOURS)])
    typed = {"q.copied": "no", "q.caught": "yes", "instead.used": "none", "q.hours": " ７,５ "}
    at_questions().press(SEND, typed)
    assert api.read("/reports")["reports"][0]["values"] == {
        "copied": "no",
        "caught": "not_asked",
        "used": {"Notes": "no", "Phone": "no"},
        "hours": 7.5,
    }


def test_reload_and_double_click_count_once(api, at_questions):
    api.open()
    person = at_questions()
    first_id = person.value("submission_id")
    assert person.resend().value("submission_id") == first_id
    assert "has been counted" in person.press(SEND, {"q.copied": "yes"}).resend().text
    assert api.read("/count")["responses"] == 1


def test_failed_attempt_sent_again_after_success_shows_no_answers(api, at_questions):
    api.open(COPIED, HOURS)
    person = at_questions().press(SEND, {"q.hours": "31"})
    failed = person._sent
    person.press(SEND, {"q.copied": "no"})
    person._sent = failed
    assert not person.resend().page.select("input")


def test_database_trouble_keeps_the_answers_in_the_form(api, at_questions, monkeypatch):
    api.open()
    person = at_questions()
    with monkeypatch.context() as patch:
        patch.setattr(connections.Connection, "begin_write", lambda db: db.run("BEGIN NONSENSE"))
        person.press(SEND, {"q.copied": "yes"})
    assert (person.status, person.ticked("q.copied")) == (503, ["Yes"])
    assert "has been counted" in person.press(SEND).text


def test_survey_that_closes_meanwhile_says_so(api, at_questions):
    api.open()
    person = at_questions()
    api.post("/close")
    assert "is closed" in person.press(SEND, {"q.copied": "no"}).text
    assert person.status == 409


def test_declining_stores_nothing(api, app):
    api.open(support_contacts="Call the nightline.")
    person = Visitor(app).visit("/s/campus")
    assert "Call the nightline." in person.visit("/s/campus/declined").text
    assert api.read("/count")["responses"] == 0


def test_completion_code_is_shown_only_after_a_response(api, at_questions, stranger):
    completion = {"code": "C0DE1234", "url": "https://panel.example/done?cc=C0DE1234"}
    api.open(completion=completion, closing_words="See you soon.")
    for path in ("", "/thanks", "/thanks?proof=é", "/declined", "/results", "/results.json"):
        assert "C0DE1234" not in stranger.get(f"/s/campus{path}").text
    person = at_questions().press(SEND, {"q.copied": "no"})
    assert "See you soon. Your completion code: C0DE1234" in person.text
    assert person.page.find("a", href=completion["url"])


def test_the_last_page_says_that_a_response_was_counted_only_after_one(api, app, at_questions):
    api.open(closing_words="See you soon.")
    for path in ("thanks", "thanks?proof=0", "thanks?used=yes"):
        text = Visitor(app).visit(f"/s/campus/{path}").text
        assert "cannot tell whether you have answered" in text
        assert not any(words in text for words in ("counted", "Thank you", "See you soon"))
    assert "has been counted" in at_questions().press(SEND, {"q.copied": "no"}).text


def test_starting_again_after_a_lost_reply_counts_once(api, at_questions):
    api.open()
    person = at_questions()
    unanswered = person.page
    person.press(SEND, {"q.copied": "no"})
    person.page = unanswered
    assert "has been counted" in person.press("Start again").text
    assert "If that was somebody else's, you can still answer" in person.text
    assert api.read("/count")["responses"] == 1


def test_starting_again_keeps_the_submission_and_offers_the_levels(api, at_questions):
    api.open()
    person = at_questions()
    before = person.value("submission_id")[0]
    assert person.press("Start again").value("submission_id") == [before]
    assert len(person.page.select("[type=radio][name=level]")) == 4


def test_a_used_invitation_is_named_as_the_cause_and_still_gives_the_code(api, app):
    api.open(access="invitation", completion={"code": "C0DE1234"})
    (invitation,) = api.post("/invitations", {"count": 1}).json()["invitations"]
    for status, words in ((200, "has been counted"), (403, "so this one was not counted")):
        person = Visitor(app).visit(invitation["url"])
        assert "C0DE1234" not in person.text
        person.press(AGREE, {"level": "strong"}).press(SEND, {"q.copied": "no"})
        assert person.status == status
        assert words in person.text and "C0DE1234" in person.text
    used, unknown = (
        api.respond({"copied": "no"}, invitation=code) for code in (invitation["code"], "i0")
    )
    assert (used.status_code, unknown.status_code) == (403, 403)
    assert "C0DE1234" in Visitor(app).visit(used.headers["Location"]).text
    assert "Location" not in unknown.headers
    assert api.read("/count")["responses"] == 1


def test_an_open_survey_ignores_an_invitation_in_its_link(api, app):
    api.open()
    person = Visitor(app).visit("/s/campus?invitation=x").press(AGREE, {"level": "strong"})
    assert "has been counted" in person.press(SEND, {"q.copied": "no"}).text


def test_the_organisers_own_none_and_prefer_not_to_say_are_not_doubled(api, at_questions):
    drinks = DRINKS | {"options": ["Never", "Often", "Prefer not to say"], "randomized": False}
    used = USED | {"options": ["Tea", "None of these", "I prefer not to answer"], "optional": True}
    api.open(drinks, used | {"randomized": False})
    person = at_questions()
    assert [own.text for own in person.page.select(".option")] == drinks["options"] + used[
        "options"
    ]
    assert person.press(SEND, {"q.used": ["Tea", "None of these"]}).status == 422
    assert "has been counted" in person.press(SEND, {"q.used": ["None of these"]}).text
