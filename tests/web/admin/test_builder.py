import io
import json

import pytest

from dpsurvey.service.surveys import definitions
from tests.support.api import CAUGHT, COPIED, DRINKS, EVERY_TYPE, SCHOOL, definition

EDIT, SAVE = "/admin/s/campus/edit", "Save draft"


def test_saving_without_a_change_changes_nothing(api, organiser):
    before = api.draft(
        *EVERY_TYPE,
        description="Two\nlines",
        access="invitation",
        sealed=False,
        delta=1e-6,
        closes_at="2999-01-01T10:00:00Z",
        completion={"code": "C1"},
        levels=[{"id": "a", "label": "A", "epsilon": 1.23456789, "budget": 0.987654321}],
        plan={"people": 100, "publish": ["used"]},
    )
    assert "The draft is saved" in organiser.visit(EDIT).press(SAVE).text
    assert api.read() == before


def test_moving_copying_and_deleting_keep_typed_text_even_when_it_is_invalid(api, organiser):
    api.draft(COPIED, DRINKS, SCHOOL)
    organiser.visit(EDIT).press("Move up question 2", {"title": "", "questions.1.options": "Only"})
    organiser.press("Copy question 1", {"questions.0.text": "Typed"}).press("Delete question 3")
    assert [organiser.value(f"questions.{n}.text") for n in range(4)] == [
        ["Typed"],
        ["Typed"],
        ["Your school"],
        [],
    ]
    organiser.press(SAVE)
    assert organiser.status == 422
    assert "Title: must not be empty" in organiser.text
    assert "Question 2, options: needs at least 2" in organiser.text
    assert api.read()["title"] == "Campus life"
    organiser.press(
        SAVE, {"title": "T", "questions.0.options": "a\nb", "questions.1.options": "c\r\nd"}
    )
    assert [question["id"] for question in api.read()["questions"]] == ["drinks", "q1", "school"]


def test_skip_logic_follows_a_renamed_question_and_ends_with_a_deleted_one(api, organiser):
    api.draft(COPIED, CAUGHT)
    organiser.visit(EDIT).press(SAVE, {"questions.0.id": "renamed"})
    assert api.read()["questions"][1]["show_if"] == {"question": "renamed", "answers": ["yes"]}
    assert "comes before it" in organiser.visit(EDIT).press("Move up question 2").press(SAVE).text
    assert "now asked of everybody" in organiser.press("Delete question 2").text
    organiser.press(SAVE)
    assert "show_if" not in api.read()["questions"][0]


def test_own_levels(api, organiser):
    api.draft()
    organiser.visit(EDIT).press("One fixed level").press("Add a level")
    organiser.press(SAVE, {"levels.1.label": "Mine", "levels.1.epsilon": "eleven"})
    assert "Level 2, epsilon: must be a valid number" in organiser.text
    organiser.press(SAVE, {"levels.1.epsilon": "1,5", "levels.1.budget": "4"})
    assert api.read()["levels"][1] == {"id": "level1", "label": "Mine", "epsilon": 1.5, "budget": 4}


def test_edit_that_comes_after_opening_is_refused_and_keeps_its_text(api, organiser):
    api.draft()
    organiser.visit(EDIT)
    api.post("/open")
    organiser.press(SAVE, {"title": "Too late"})
    assert (organiser.status, organiser.value("title")) == (409, ["Too late"])
    assert api.read()["title"] == "Campus life"


@pytest.mark.parametrize("starter", definitions.starters())
@pytest.mark.slow
def test_starter_saves_as_it_is(api, organiser, starter):
    organiser.visit(f"/admin/new?starter={starter}").press(SAVE)
    (saved,) = api.http.get("/api/v1/surveys").json()["surveys"]
    expected = definitions.starters()[starter].definition()
    assert {name: saved[name] for name in expected} == expected | {"slug": saved["slug"]}


def upload(organiser, raw):
    organiser.visit("/admin")
    return organiser.press("Upload", {"definition": (io.BytesIO(raw), "survey.json")})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_downloaded_definition_uploads_as_the_same_survey(api, organiser, encoding):
    original = api.draft(*EVERY_TYPE, title="Año 调查")
    text = organiser.visit("/admin/s/campus/definition.json").response.text
    upload(organiser, text.encode(encoding))
    api.slug = "campus-2"
    assert api.read() == original | {"slug": "campus-2"}


@pytest.mark.parametrize(
    ("raw", "message"),
    [
        (b"title,question", "is not valid JSON"),
        ('{"title": "Año"}'.encode("cp1252"), "save it as UTF-8"),
        (json.dumps(definition(seald=True)).encode(), "seald: is not a known field"),
        (b" " * 2**20 + b"{}", "the limit is 1 MiB"),
    ],
    ids=range(4),
)
def test_bad_upload_says_why(organiser, raw, message):
    assert message in upload(organiser, raw).text
    assert organiser.status == 422


def test_preview_stores_nothing(api, organiser):
    api.open()
    organiser.visit("/admin/s/campus/preview").press(
        "I agree, show the questions", {"level": "light"}
    )
    assert "Thank you" in organiser.press("Send my answers", {"q.copied": "no"}).text
    assert api.read("/count")["responses"] == 0
