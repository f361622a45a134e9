"""The Look tab, and what may and may not change once a survey has opened."""

from contextlib import closing

import pytest

from dpsurvey.service import backups
from dpsurvey.service.access import log
from dpsurvey.service.surveys import life_cycle, look
from dpsurvey.store import open_store
from dpsurvey.web import create_app
from tests.support import site
from tests.support.pictures import lettering, saved, upload
from tests.support.questionnaire import LAYOUT, QUESTIONS

PAGE = "/admin/s/campus/look"


def definition(store):
    return life_cycle.get(store, "campus").survey.definition()


def logo(store, slug="campus"):
    return look.logo(store, life_cycle.get(store, slug))


@pytest.mark.parametrize("is_closed", [False, True])
def test_words_are_corrected_in_each_language_and_each_change_is_logged(
    api, store, organiser, is_closed
):
    api.open(*QUESTIONS, **LAYOUT)
    if is_closed:
        api.post("/close").raise_for_status()
    typed = {"title-en": "Mended", "support_contacts-es": "Llame\r\nal 024", "title-ar": ""}
    assert organiser.visit(PAGE).press("Save", typed | {"logo": upload()}).status == 200
    survey = life_cycle.get(store, "campus").survey
    assert survey.title == survey.in_language("ar").title == "Mended"
    assert survey.in_language("es").support_contacts == "Llame\nal 024"
    assert survey.in_language("es").title == "Vida en el campus"
    organiser.press("Save")  # This changes nothing, so it is not logged.
    assert {(entry.actor, entry.action) for entry in log.newest(store, 4)} == {
        ("account organiser", action)
        for action in (
            "correct title (en)",
            "correct contacts (es)",
            "correct title (ar)",
            "change logo",
        )
    }


def test_nothing_else_changes_whatever_the_form_sends(api, store, organiser):
    words = {"title": "Vida", "closing_words": "Gracias", "levels": {"strong": "Fuerte"}}
    settings = LAYOUT | {"translations": {"es": words, "ar": {}}, "completion": {"code": "C1"}}
    api.open(*QUESTIONS, **settings, access="invitation", smallest_group=9, closing_words="Bye")
    before = definition(store)
    organiser.visit(PAGE)
    sent = {name: organiser.value(name)[0] for name in ("csrf_token", "seen")}
    for name in (*type(life_cycle.get(store, "campus").survey).model_fields, "questions.0.text"):
        sent |= {f"{name}{ending}": "7" for ending in ("", "-en", "-es", "-ar", "-fr")}
    assert organiser.client.post(PAGE, data=sent | {"colour": "#123456"}).status_code == 303
    corrected = dict.fromkeys(("title", "description", "support_contacts"), "7")
    translations = {"es": words | corrected, "ar": corrected}
    changes = corrected | {"colour": "#123456", "translations": translations}
    assert definition(store) == before | changes


def test_a_refusal_saves_nothing_and_keeps_what_was_typed(api, store, organiser):
    api.open(*QUESTIONS, **LAYOUT)
    before = definition(store)
    for wrong, message in (
        ({"logo": upload(b"<svg/>")}, "Logo: must be a whole PNG"),
        ({"title-en": " "}, "Title: must not be empty"),
        ({"support_contacts-es": "\a"}, "Spanish, support contacts: must not contain"),
        ({"colour": "red"}, "Colour: must be a colour"),
    ):
        organiser.visit(PAGE).press("Save", {"description-en": "New words"} | wrong)
        assert (organiser.status, organiser.value("description-en")) == (422, ["New words"])
        assert message in organiser.text
    assert (definition(store), logo(store)) == (before, None)


def test_an_older_tab_does_not_undo_a_correction_unseen(app, api, store, organiser):
    api.open()
    organiser.visit(PAGE)
    site.sign_in(app).visit(PAGE).press("Save", {"title-en": "Newer title"})
    assert organiser.press("Save", {"description-en": "Mine"}).status == 409
    assert "Newer title" in organiser.page.select_one("form .note.warn").text
    assert definition(store)["description"] == ""
    assert organiser.press("Save", {"title-en": "Newer title"}).status == 200
    assert definition(store)["description"] == "Mine"


def test_the_page_says_that_a_colour_is_corrected_and_the_look_can_be_removed(
    api, store, organiser
):
    api.draft()
    organiser.visit(PAGE).press("Save", {"colour": "#ffdd00", "logo": upload()})
    assert "on a light page, so it is corrected to the darker" in organiser.text
    assert organiser.press("Save").page.select("img.logo")
    organiser.press("Save", {"standard_colour": "on", "remove_logo": "on"})
    assert ("colour" in definition(store), logo(store)) == (False, None)


def test_another_worker_shows_a_correction_at_once(api, data, organiser):
    api.open()
    worker = create_app({"DATA": data})
    with closing(worker.extensions["store"]):
        assert "Mended" not in worker.test_client().get("/s/campus").text
        organiser.visit(PAGE).press("Save", {"title-en": "Mended"})
        assert "Mended" in worker.test_client().get("/s/campus").text


@pytest.mark.parametrize("state", ["draft", "open"])
def test_the_look_survives_a_copy_and_a_restore(api, store, data, tmp_path, organiser, state):
    getattr(api, state)()
    organiser.visit(PAGE).press("Save", {"colour": "#7a0019", "logo": upload()})
    organiser.visit("/admin/s/campus/manage").press("Make a copy")
    backups.back_up(data, tmp_path / "backup.db")
    backups.restore(tmp_path / "new", tmp_path / "backup.db")
    with closing(open_store(tmp_path / "new")) as restored:
        for slug in ("campus", "campus-2"):
            assert logo(restored, slug) == logo(store) is not None
            assert life_cycle.get(restored, slug).survey.colour == "#7a0019"


def test_a_restored_draft_has_the_logo_and_the_unfinished_work_of_its_backup(
    api, store, data, tmp_path, organiser
):
    api.draft()
    organiser.visit(PAGE).press("Save", {"logo": upload()})
    first, key = logo(store), life_cycle.get(store, "campus").key
    backups.back_up(data, tmp_path / "backup.db")
    organiser.press("Save", {"logo": upload(saved(lettering("red")))})
    with store.write() as transaction:
        transaction.surveys.set_unfinished(key, "{}")
    backups.restore(data, tmp_path / "backup.db")
    with store.read() as transaction:
        assert (logo(store), transaction.surveys.unfinished(key)) == (first, None)


def test_an_older_backup_undoes_no_correction_and_gives_no_budget_back(
    api, store, data, tmp_path, organiser, stranger
):
    api.open()
    for _ in range(5):
        api.respond({"copied": "no"}).raise_for_status()
    backups.back_up(data, tmp_path / "backup.db")
    organiser.visit(PAGE).press("Save", {"title-en": "Mended", "logo": upload()})
    api.release().raise_for_status()
    before = stranger.get("/s/campus/results.json").json
    restored = backups.restore(data, tmp_path / "backup.db", trust_ledger=True)
    after = stranger.get("/s/campus/results.json").json
    assert restored.surveys == [("campus", "ledger_kept")]
    assert (after["budget"], after["releases"]) == (before["budget"], before["releases"])
    assert (len(after["releases"]), after["survey"]["title"]) == (1, "Mended")
    assert logo(store) and len(life_cycle.get_all(store)) == 1
