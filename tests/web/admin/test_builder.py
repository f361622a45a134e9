import io
import json

import pytest

from dpsurvey.service.access import log
from dpsurvey.service.surveys import definitions, life_cycle
from tests.support import site
from tests.support.api import CAUGHT, COPIED, DRINKS, EVERY_TYPE, HOURS, SCHOOL, definition
from tests.support.combined import COMBINING, when
from tests.support.organiser import Builder
from tests.support.questionnaire import LAYOUT, QUESTIONS

OLD = {
    "questions": EVERY_TYPE,
    "description": "Two\nlines",
    "access": "invitation",
    "sealed": False,
    "smallest_group": 7,
    "delta": 1e-6,
    "closes_at": "2999-01-01T10:00:00Z",
    "colour": "#123456",
    "completion": {"code": "C1"},
    "levels": [{"id": "a", "label": "A", "epsilon": 1.23456789, "budget": 0.987654321}],
    "plan": {"people": 100, "publish": ["used"]},
    "merges": [{"question": "drinks", "answers": ["Monthly", "Weekly"], "headline": True}],
}
# These are spelt in ways that the builder would not choose.
ODD = {
    "questions": [
        COPIED | {"text": "Have you: copied?", "grid": "copied", "section": "copied"},
        COPIED
        | {"id": "lied", "text": "I lied.", "grid": "copied", "section": "copied"}
        | {"translations": {"fr": {"text": "J'ai menti."}}},
        CAUGHT | {"show_if": {"any": [when("copied")]}, "randomized": False, "stored": False},
        HOURS | {"min": -0.25, "max": 1e9, "show_if": {"all": [when("caught")]}},
    ],
    "sections": [{"id": "copied", "title": "All"}],
    "grids": [{"id": "copied", "text": "Have you", "translations": {"fr": {"text": "Avez-vous"}}}],
    "notes": [
        {"id": "copied", "text": "Between the rows", "after": "copied"},
        {"id": "late", "text": "Before", "before": "hours"},
    ],
    "translations": {"fr": {"levels": {"strong": "Fort"}}},
    "minutes": 4,
}


def unfinished(store, slug="campus"):
    key = life_cycle.get(store, slug).key
    with store.read() as transaction:
        return transaction.surveys.unfinished(key)


@pytest.mark.parametrize(
    "given",
    [OLD, ODD, {"questions": COMBINING}, LAYOUT | {"questions": QUESTIONS}],
    ids=["old", "odd", "combined", "layout"],
)
def test_a_save_changes_only_what_was_edited(api, organiser, given):
    before = api.draft(**given)
    assert organiser.builder().save(title="Renamed").faults == {}
    assert api.read() == before | {"title": "Renamed"}


def test_invalid_work_is_kept_aside_until_it_is_valid(api, organiser, store):
    before = api.draft(COPIED, DRINKS)
    organiser.builder().add("q1", "Pet", type="choice", options=["Cat", ""]).save(title=" ")
    assert api.read() == before
    builder = organiser.builder()
    assert builder.faults == {
        ("welcome", "title"): "This must not be empty.",
        ("q1", "options"): "Give at least two options.",
    }
    builder["q1"]["options"][1]["label"] = "Dog"
    assert builder.save(title="Pets").faults == {}
    assert [own["id"] for own in api.read()["questions"][2]["options"]] == ["Cat", "Dog"]
    assert unfinished(store) is None


def test_what_refers_to_an_option_follows_it_when_it_is_reworded(api, organiser):
    often = DRINKS | {"options": ["Never", "Weekly", "Dialy"]}
    often["translations"] = {"es": {"options": {"Dialy": "A diario"}}}
    api.draft(
        often,
        SCHOOL,
        COPIED | {"show_if": {"all": [when("drinks", "Weekly", "Dialy"), when("school", "arts")]}},
        translations={"es": {}},
        merges=[{"question": "drinks", "answers": ["Weekly", "Dialy"]}],
        plan={"people": 100, "publish": ["drinks"]},
    )
    builder = organiser.builder()
    for typed in ("", "Weekly", "Daily"):
        builder["drinks"]["options"][2]["label"] = typed
        builder.save()
    builder["school"]["options"][0]["label"] = "Humanities"
    builder.change("drinks", id="alcohol").add("q1", "More?").save()
    survey = api.read()
    drinks, school, copied, _ = survey["questions"]
    assert copied["show_if"]["all"] == [when("alcohol", "Weekly", "Daily"), when("school", "arts")]
    assert drinks["translations"] == {"es": {"options": {"Daily": "A diario"}}}
    assert school["options"][0] == {"id": "arts", "label": "Humanities"}
    assert survey["merges"] == [{"question": "alcohol", "answers": ["Weekly", "Daily"]}]
    assert survey["plan"]["publish"] == ["alcohol"]


def test_a_row_stands_alone_in_each_language(api, organiser):
    api.draft(translations={"es": {}})
    builder = organiser.builder()
    rows = [builder.new("a", "lied?", words={"es": {"text": "mentido?"}}), builder.new("b", "")]
    builder.add("g", "Have you", "grid", rows=rows, words={"es": {"text": "¿Ha"}}).save()
    organiser.builder().change("g", text="Did you").change("a", text="lie?").save()
    _, row = api.read()["questions"]
    assert (row["text"], row["translations"]) == ("Did you lie?", {"es": {"text": "¿Ha mentido?"}})


def _moved_to_the_top(builder, name):
    entries = builder.work["entries"]
    entries.insert(0, entries.pop(entries.index(builder[name])))


@pytest.mark.parametrize(
    ("edit", "entry", "field", "words"),
    [
        (lambda b: b.change("told", text=""), "told", "text", "Write the question."),
        (lambda b: b.change("told", id="role"), "role", "id", "Another one has this id."),
        (lambda b: b.change("often", id="a b"), "a b", "id", "letters, digits"),
        (lambda b: b.change("you", id="?"), "?", "id", "letters, digits"),
        (lambda b: b.change("you", text=""), "you", "text", "Give the section a title."),
        (lambda b: b.change("often", options=[]), "often", "options", "at least two"),
        (lambda b: b.change("mocked", help="x" * 2001), "mocked", "help", "at most 2000"),
        (lambda b: b["years"]["settings"].update(max="x"), "years", "max", "must be a number"),
        (lambda b: b.change("role", words={"es": {"text": "\0"}}), "role", "es.text", "control"),
        (lambda b: b["role"]["options"][1].update(label="Student"), "role", "options", "Option 2"),
        (lambda b: b.change("role", type="yes_no"), "tutor", "conditions", "no longer there"),
        (lambda b: b["tutor"]["conditions"][1].update(answers=[]), "tutor", "conditions", "Tick"),
        (lambda b: b["help"]["conditions"].append({}), "help", "conditions", "Tick"),
        (lambda b: b.change("told", randomized=False), "after", "conditions", "5 is plain."),
        (lambda b: _moved_to_the_top(b, "tutor"), "tutor", "conditions", "an earlier question"),
        (lambda b: _moved_to_the_top(b, "help"), "help", "", "next to a question"),
        (lambda b: b.add("s", "Empty", "section"), "s", "", "Add a question to this section."),
        (lambda b: b.add("g", "Have you", "grid"), "g", "rows", "Write at least one row."),
        (lambda b: b.work.update(entries=[]), "", "questions", "Add a question."),
        (lambda b: b.work.update(minutes="0"), "welcome", "minutes", "must be at least 1"),
        (lambda b: b.work.update(completion_url="x"), "ending", "completion_url", "https://"),
        (
            lambda b: b.work["levels"][1].update(epsilon="x"),
            "privacy",
            "levels.1.epsilon",
            "number",
        ),
    ],
)
@pytest.mark.slow
def test_a_problem_is_put_beside_its_field(api, organiser, edit, entry, field, words):
    before = api.draft(*QUESTIONS, **LAYOUT)
    edit(builder := organiser.builder())
    assert words in builder.save().faults[entry, field]
    assert api.read() == before


def test_own_levels(api, organiser):
    api.draft()
    organiser.builder().save(levels=[{"id": "a", "label": "Mine", "epsilon": "1,5", "budget": "4"}])
    assert api.read()["levels"] == [{"id": "a", "label": "Mine", "epsilon": 1.5, "budget": 4}]


def test_an_emptied_address_is_made_from_the_title_and_may_be_the_drafts_own(api, organiser):
    api.draft()
    api.draft(slug="drinks", title="Drinks")
    builder = organiser.builder("drinks")
    assert builder.save(slug="").work["slug"] == "drinks"
    assert builder.save(slug="", title="Campus").reply["address"] == "/admin/s/campus-2/edit"
    assert builder.resend().reply["address"] == "/admin/s/campus-2/edit"


def test_a_sitting_is_one_entry_in_the_log(app, api, organiser, store):
    def edits():
        return [own.actor for own in log.newest(store, 99) if own.action == "edit survey"]

    api.draft()
    builder = organiser.builder().save()
    assert edits() == []
    for title in ("A", "", "AB"):
        builder.save(title=title)
    assert edits() == ["account organiser"]
    Builder(site.signed_in(app, "other", "owner").visit("/admin/s/campus/edit")).save(minutes="5")
    builder.save(title="ABC").save(title="ABCD")
    assert edits() == ["account organiser", "account other", "account organiser"]


def test_a_double_click_makes_one_survey_which_is_unfinished_while_empty(api, organiser, store):
    builder = organiser.visit("/admin/new").start_building("Año nuevo")
    organiser.resend()
    assert [own.survey.slug for own in life_cycle.get_all(store)] == ["ano-nuevo"]
    assert (builder.work["entries"], bool(unfinished(store, "ano-nuevo"))) == ([], True)
    builder.add("q1", "Why?").save()
    assert organiser.visit("/admin/new").start_building("Año nuevo").work["slug"] == "ano-nuevo-2"


@pytest.mark.parametrize("starter", definitions.starters())
@pytest.mark.slow
def test_starter_has_sections_and_a_grid_and_saves_as_it_is(api, organiser, starter):
    organiser.visit(f"/admin/new?starter={starter}").start_building().save(minutes="3")
    (saved,) = api.http.get("/api/v1/surveys").json()["surveys"]
    expected = definitions.starters()[starter].definition()
    assert {name: saved[name] for name in expected} == expected | {"slug": saved["slug"]}
    assert saved["sections"] and saved["grids"]


def _places(value):
    """List each place in a working copy that holds a text or a list."""
    for name, own in value.items() if isinstance(value, dict) else enumerate(value[:2]):
        if isinstance(own, str | list):
            yield value, name
        if isinstance(own, dict | list):
            yield from _places(own)


@pytest.mark.slow
def test_no_value_in_the_working_copy_gives_a_500(api, organiser):
    api.draft(*QUESTIONS, **LAYOUT)
    builder = organiser.builder()
    parts = [builder.work, *(builder[name] for name in ("often", "harmed", "help", "years"))]
    for holder, name in [place for part in parts for place in _places(part)]:
        before = holder[name]
        for value in ("", "\0{0}%s") if isinstance(before, str) else ([], before * 2):
            holder[name] = value
            assert builder.save().status in (200, 422), (name, value)
        holder[name] = before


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
        (b"title,question", "is not an Excel workbook, as an XLSForm is, and is not valid JSON"),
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
