"""Several languages in one survey, links with slips in them, and error pages."""

import pytest

from dpsurvey.service.surveys import life_cycle
from tests.support.api import COPIED, NEARLY_PLAIN, SCHOOL
from tests.support.organiser import Visitor
from tests.support.questionnaire import LAYOUT, QUESTIONS

BUTTONS = {
    "en": ("I agree, show the questions", "Send my answers", "has been counted"),
    "es": ("Acepto, ver las preguntas", "Enviar mis respuestas", "Gracias"),
    "ar": ("أوافق، اعرض الأسئلة", "إرسال إجاباتي", "احتُسبت مشاركتك"),
}
ANSWERS = {"q.role": "Staff", "q.mocked": "Never", "q.shouted": "Never", "q.years": "3"}


def language_of(person):
    return person.page.html["lang"], person.page.html["dir"]


def test_every_language_goes_into_one_set_of_results_and_is_not_stored(api, app):
    api.open(*QUESTIONS, **LAYOUT, levels=NEARLY_PLAIN)
    links = Visitor(app).visit("/s/campus").page.select("main > nav:first-child a")
    assert [own.text for own in links] == ["English", "Español", "العربية"]
    for link, (language, (agree, send, thanks)) in zip(links, BUTTONS.items(), strict=True):
        person = Visitor(app).visit(link["href"]).press(agree)
        assert thanks in person.press(send, ANSWERS).text
        assert language_of(person) == (language, "rtl" if language == "ar" else "ltr")
        assert person.page.find("a", href=f"/s/campus/results?lang={language}")
        assert "Set-Cookie" not in person.response.headers
    reports = api.read("/reports")["reports"]
    assert {own["values"]["role"] for own in reports} == {"Staff"}
    assert all(own.keys() == {"level", "values", "count"} for own in reports)
    assert api.read("/count")["responses"] == 3


@pytest.mark.parametrize(
    ("query", "accepted", "shown"),
    [
        ("", "", "en"),
        ("", "de, es-MX;q=0.8, en;q=0.5", "es"),
        ("", "de", "en"),
        ("?lang=AR.", "es", "ar"),
        ("?lang=<b>", "", "en"),
    ],
)
def test_the_address_decides_the_language_and_then_the_browser(
    api, stranger, query, accepted, shown
):
    api.open(*QUESTIONS, **LAYOUT)
    page = stranger.get(f"/s/campus{query}", headers={"Accept-Language": accepted}).text
    assert f'<html lang="{shown}"' in page


def test_an_invitation_survives_the_choice_of_language(api, app):
    api.open(*QUESTIONS, **LAYOUT, access="invitation", levels=NEARLY_PLAIN)
    (invitation,) = api.post("/invitations", {"count": 1}).json()["invitations"]
    person = Visitor(app).visit(invitation["url"])
    agree, send, thanks = BUTTONS["es"]
    person.visit(person.page.find("a", lang="es")["href"]).press(agree)
    assert thanks in person.press(send, ANSWERS).text


def test_a_language_that_the_app_lacks_has_its_direction_and_our_text_marked_english(api, app):
    api.open(COPIED | {"text": "TikTok או Instagram: השתמשת השבוע?"}, language="he")
    person = Visitor(app).visit("/s/campus").press(BUTTONS["en"][0], {"level": "strong"})
    assert language_of(person) == ("he", "rtl")
    assert person.page.body["lang"] == "en" and "AI model" not in person.text
    assert person.page.select_one("legend span").attrs == {"lang": "he", "dir": "rtl"}


def test_text_in_the_other_direction_does_not_turn_the_layout_round(api, app):
    api.open(SCHOOL | {"text": "كم عمرك؟", "options": ["18-24", "أكثر من 24"]})
    person = Visitor(app).visit("/s/campus").press(BUTTONS["en"][0])
    turned = [(own.name, own.text) for own in person.page.body.select("[dir]")]
    assert turned == [("span", "كم عمرك؟"), ("span", "أكثر من 24")]


@pytest.mark.parametrize(
    "path", ["/s/campus/", "/s/campus.", "/s/Campus", "/S/CAMPUS/", "/s/campus)."]
)
def test_a_link_with_a_slip_in_it_opens_the_survey(api, app, path):
    api.open(access="invitation")
    (invitation,) = api.post("/invitations", {"count": 1}).json()["invitations"]
    for query in (
        f"?invitation={invitation['code']}",
        f"?invitation={invitation['code']}.".upper(),
    ):
        person = Visitor(app).visit(path + query)
        assert (person.status, person.value("invitation")) == (200, [invitation["code"]])


@pytest.mark.parametrize(
    ("accepted", "words"),
    [("de", "may not have opened yet"), ("fr-CA", "pas encore ouverte"), ("ar", "لم يُفتح بعد")],
)
def test_a_draft_and_a_wrong_address_get_one_kind_page(api, stranger, accepted, words):
    api.draft()
    draft, wrong = (
        stranger.get(path, headers={"Accept-Language": accepted}) for path in ("/s/campus", "/s/x")
    )
    assert (draft.status_code, draft.text) == (404, wrong.text)
    assert words in draft.text and "slug" not in draft.text


def test_an_error_page_has_the_surveys_language_its_contacts_and_the_way_out(api, app, stranger):
    api.open(language="fr", support_contacts="SOS Amitié")
    replies = {
        "introuvable": stranger.get("/s/campus/nothing"),
        "limite de 64 Kio": stranger.post("/s/campus", data={"level": "x" * 70_000}),
        "pas pu être lu": stranger.put("/s/campus"),
    }
    for words, reply in replies.items():
        assert all(own in reply.text for own in (words, "SOS Amitié", "Sortie rapide"))
    assert [reply.status_code for reply in replies.values()] == [404, 413, 405]


def test_a_fault_of_the_server_is_explained_in_the_readers_language(api, app, monkeypatch):
    api.open()
    app.config["PROPAGATE_EXCEPTIONS"] = False
    monkeypatch.setattr(life_cycle, "get_public", lambda *_: 1 / 0)
    reply = app.test_client().get("/s/campus?lang=es")
    assert reply.status_code == 500 and "El fallo es nuestro" in reply.text
