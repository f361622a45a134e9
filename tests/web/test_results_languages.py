"""The public results in the reader's language."""

import re
import xml.etree.ElementTree as ET
from datetime import date
from decimal import Decimal

import pytest
from bs4 import BeautifulSoup

from dpsurvey.model.survey import Survey
from dpsurvey.web import typography
from dpsurvey.web.results_language import reading_in
from tests.support.api import COPIED, DRINKS, NEARLY_PLAIN, SCHOOL, definition, store_reports
from tests.support.every_release import KINDS, QUESTIONS, publish_everything, publish_study

pytestmark = pytest.mark.usefixtures("seeded_noise")
# The signs between thousands and before decimals.
SIGNS = {"en": ",.", "es": ".,", "zh": ",.", "fr": "\u202f,", "ar": ",."}
EVERY_LANGUAGE = {tag: {} for tag in SIGNS if tag != "en"}
BLOCKS = "title, main :is(h1, h2, h3, h4, p, dt, dd, caption, th, td, summary, nav.soft, text)"
BLOCKS += ", .waves li"


def page_of(api, lang=None, name="results"):
    reply = api.public.get(f"/s/{api.slug}/{name}", params={"lang": lang} if lang else None)
    assert "set-cookie" not in reply.raise_for_status().headers
    return BeautifulSoup(reply.text, "html.parser")


def seen(element):
    """Return an element's text without the invisible marks of direction."""
    return re.sub("[ \n]+", " ", re.sub("[\u200e\u200f\u2066-\u2069]", "", element.text)).strip()


def read(page, selector):
    return [seen(own) for own in page.select(selector)]


def numbers(text, language):
    thousands, point = SIGNS[language]
    text = re.sub(r"\d{4}-\d\d-\d\d|\d+ (de )?[^\W\d]+ (de )?20\d\d|\d+年\d+月\d+日", "", text)
    pattern = rf"[-−±]?\d+(?:[{thousands}]\d\d\d)*(?:[{point}]\d+)?(?:e-\d+)?(?:\s?%)?"
    plain = str.maketrans({thousands: "", point: ".", "\xa0": "", "\u202f": ""})
    return sorted(own.translate(plain) for own in re.findall(pattern, text))


def english_left(page, english, language):
    """List the Latin words on a Chinese or Arabic page, or else words of the English page."""
    labels = [own["aria-label"] for own in page.select("[aria-label]")]
    texts = read(page, BLOCKS) + labels
    if language in ("zh", "ar"):
        words = set(re.findall("[A-Za-z]{2,}", " ".join(texts)))
        return words - {"dpsurvey", "JSON", "PDF", "SVG", "zCDP"}
    ours = " | ".join(read(english, BLOCKS))
    pairs = {own for text in texts for own in re.findall(r"(?=\b([A-Za-z]{2,} [a-z]{2,})\b)", text)}
    whole = {own for own in texts if re.search("[a-z]{3}", own)} & set(read(english, BLOCKS))
    return {own for own in pairs if re.search(rf"\b{own}\b", ours)} | whole - {"Budget (ε)"}


@pytest.mark.slow
@pytest.mark.parametrize("kind", [*KINDS, "study"])
def test_every_language_has_the_same_numbers_in_the_same_places_and_no_english(api, store, kind):
    if kind == "study":
        publish_study(api, store)
    else:
        publish_everything(api, store, kind)
    english = page_of(api)
    for language in EVERY_LANGUAGE:
        page = page_of(api, language)
        for ours, theirs in zip(read(english, BLOCKS), read(page, BLOCKS), strict=True):
            assert numbers(theirs, language) == numbers(ours, "en"), (ours, theirs)
        assert english_left(page, english, language) == set()
        assert not re.search("[\u0660-\u0669]", page.text)
        assert page.footer and not english.footer
    assert english_left(english, english, "es") and english_left(english, english, "ar")


def test_bounds_are_rounded_the_safe_way_in_every_language(api, store):
    api.open(levels=[{"id": "a", "epsilon": 1, "budget": 1.2341}], translations=EVERY_LANGUAGE)
    store_reports(store, "campus", {(0, 0): 40})
    charged = api.release(share=0.3333).json()["charged"]["a"]
    for language in SIGNS:
        page = page_of(api, language)
        cells = read(page.select_one("#appendix table"), "td")[:3]
        budget, spent, left = (Decimal(*numbers(own, language)) for own in cells)
        assert budget == Decimal("1.24") and spent > charged and left < 1.2341 - charged
        # e ** 1.2341 is 3.435, and 3.435 / (3.435 + 9) is 0.276.
        assert numbers(read(page, ".note")[0], language) == ["1", "10", "100", "28", "3.5"]


@pytest.fixture
def drinking(api, store):
    """A French survey with some of its words in Spanish and German."""
    german = {"text": "Wie oft?", "options": {"Never": "Nie", "Weekly": "Wöchentlich"}}
    spanish = {"options": {"Monthly": "Cada mes", "Weekly": "Cada semana"}}
    api.open(
        DRINKS | {"translations": {"de": german, "es": spanish}},
        SCHOOL | {"translations": {"es": {"text": "Su facultad", "options": {"arts": "Letras"}}}},
        language="fr",
        levels=[NEARLY_PLAIN[0] | {"label": "Strong"}, NEARLY_PLAIN[0] | {"id": "own"}],
        translations={"es": {"title": "El campus", "levels": {"own": "Propio"}}, "de": {}},
        merges=[{"question": "drinks", "answers": ["Monthly", "Weekly"]}],
    )
    people = {(0, 0): 600, (0, 1): 100, (0, 2): 100, (0, 3): 50}
    store_reports(store, "campus", {(*k, s): n for k, n in people.items() for s in (0, 1)})
    api.release("drinks", share=0.5).raise_for_status()
    api.release("drinks", share=0.5, by="school").raise_for_status()
    return api


@pytest.mark.parametrize("name", ["results", "report"])
def test_the_page_is_in_the_first_language_unless_another_on_offer_is_asked_for(drinking, name):
    asked = {"es": "es", None: "fr", "ES": "es", "zh": "fr", "en": "fr", "<b>\0": "fr"}
    for tag, language in asked.items():
        page = page_of(drinking, tag, name)
        assert page.html["lang"] == page.select_one("[aria-current]")["lang"] == language
    links = [(own["href"], own.text) for own in page.select("a[hreflang]")]
    assert links == [("?lang=fr", "Français"), ("?lang=es", "Español"), ("?lang=de", "Deutsch")]


def test_the_organisers_words_are_translated_where_they_can_be_and_marked(drinking):
    page = page_of(drinking, "es")
    assert read(page, ":is(h1, h4) bdi:not([lang])") == ["El campus", "Su facultad"]
    assert read(page, ".question h3 [lang=fr]") == [DRINKS["text"]]
    answers, by_school = page.select(".chart")[:2]
    assert read(answers, "tbody th > :first-child") == [
        *("Never", "Cada mes", "Cada semana", "Cada mes o Cada semana")
    ]
    assert read(by_school, "tbody th > :first-child") == ["Todas las personas", "Letras", "Science"]
    assert read(page.select_one("#appendix table"), "[scope=row]") == ["Alto", "Propio"]
    assert "«Prefiero no decirlo»" in seen(page) and "1.700 respuestas" in seen(page)


def test_a_language_without_our_text_gets_english_and_the_same_headline(drinking):
    page = page_of(drinking, "de")
    assert (page.html["lang"], page.html["dir"], page.footer) == ("en", "ltr", None)
    assert read(page, ".findings [lang=de]") == ["Wie oft?"]
    # Nothing tells the app that "Nie" is "Never", so the first language has to choose the headline.
    assert read(page, ".findings strong, .subject") == ["25%", "answered anything but “Nie”"]


def test_the_organisers_pages_and_the_json_stay_in_english(drinking, organiser):
    before = drinking.results()
    page_of(drinking, "es")
    assert drinking.public.get("/s/campus/results.json?lang=es").json() == before
    assert before["releases"][0]["merged"][0]["label"] == "Monthly or Weekly"
    text = seen(organiser.visit("/admin/s/campus/report?lang=es").page)
    assert "1,700 responses" in text and "About 25% of those who answered said" in text


@pytest.mark.parametrize(
    ("people", "said"),
    [(1, "ردّ واحد (1)"), (2, "ردّان (2)"), (3, "3 ردود"), (11, "11 ردًّا"), (100, "100 ردّ")],
)
def test_arabic_counts_take_their_own_forms(api, store, people, said):
    api.open(language="ar")
    store_reports(store, "campus", {(0, 0): people})
    api.release().raise_for_status()
    page = page_of(api)
    assert read(page, ".who strong") == [said] and not page.select("a[hreflang]")


def test_a_right_to_left_chart_is_mirrored_on_the_page_and_in_its_file(api, store):
    arabic = {"ar": {"title": "الحياة & الجامعة"}}
    api.open(COPIED, levels=NEARLY_PLAIN, translations=arabic)
    store_reports(store, "campus", {(0, 0): 300, (0, 1): 700})
    api.release(share=1).raise_for_status()
    english, page = page_of(api), page_of(api, "ar")
    assert page.html["dir"] == "rtl"

    def places(page, name):
        return [float(own[name][:-1]) for own in page.select(f".chart :is(line, text)[{name}]")]

    for name in ("x", "x1", "x2"):
        assert places(page, name) == pytest.approx([100 - own for own in places(english, name)])
    bar = page.select_one(".chart rect")
    assert float(bar["x"][:-1]) + float(bar["width"][:-1]) == pytest.approx(100)
    file = ET.fromstring(api.public.get("/s/campus/results" + page.tfoot.a["href"]).content)
    text = "".join(file.itertext())
    assert file.get("direction") == "rtl" and "نعم" in text and "الحياة & الجامعة" in text
    assert "interval" not in text


def test_dates_and_signs_follow_the_language(app):
    survey, written = Survey.parse(definition(translations=EVERY_LANGUAGE)), {}
    with app.test_request_context():
        for tag in SIGNS:
            with reading_in(survey, tag):
                share = typography.per_cent(typography.local("2.5"))
                written[tag] = typography.day(date(2030, 3, 9)), typography.local("−1,200.5"), share
    assert written == {
        "en": ("9 March 2030", "−1,200.5", "2.5%"),
        "es": ("9 de marzo de 2030", "−1.200,5", "2,5\xa0%"),
        "zh": ("2030年3月9日", "−1,200.5", "2.5%"),
        "fr": ("9 mars 2030", "−1\u202f200,5", "2,5\xa0%"),
        "ar": ("9 مارس 2030", "\u2066−1,200.5\u2069", "\u20662.5%\u2069"),
    }


@pytest.mark.parametrize("optional", [True, False])
def test_a_page_explains_a_combined_question_in_the_words_of_the_exports(app, optional):
    questions = [own | {"optional": optional} if own["id"] == "often" else own for own in QUESTIONS]
    survey = Survey.parse(definition(*questions))
    with app.test_request_context():
        explain = app.jinja_env.get_template("report/question_types.html").module.explanation
        for name in ("any", "sum", "high"):
            question = survey.question(name)
            assert explain(survey, question).split() == question.explanation.split()
