"""What is on show before the first question, and how much all the pages weigh."""

import re

import pytest
from bs4 import BeautifulSoup

from dpsurvey.model.languages import OWN_LANGUAGES
from dpsurvey.model.levels import PRESETS
from tests.support import campus
from tests.support.api import COPIED, DRINKS, EVERY_TYPE, SCHOOL
from tests.support.organiser import Visitor

SLIDER = [level.model_dump() for level in PRESETS["slider"]]


def page_of(reply):
    return BeautifulSoup(reply.text, "html.parser")


def in_short(app):
    items = Visitor(app).visit("/s/campus").page.select(".in-short li")
    return [" ".join(item.text.split()) for item in items]


@pytest.mark.parametrize(
    ("settings", "place", "said", "unsaid"),
    [
        ({}, 0, "Your answers may be swapped at random, so", "device"),
        ({"questions": [COPIED, SCHOOL]}, 0, "Unless marked “Plain”", "device"),
        ({"randomize_on": "device"}, 0, "on your device", "Plain"),
        ({"questions": [SCHOOL]}, 0, "stored as you give them", "swapped"),
        ({}, 1, "can read each record and might guess which is yours", "only totals"),
        ({"sealed": True}, 1, "only totals, though small totals", "each record"),
        ({}, 2, "that you took part, and your level", "barely"),
        ({}, 2, "could see your true answers", "Plain"),
        ({"randomize_on": "device"}, 2, "could identify your record", "true answers"),
        ({"randomize_on": "device", "questions": [SCHOOL]}, 2, "could see your true", "level"),
        ({"questions": [COPIED, SCHOOL]}, 2, "your level, and “Plain” answers", "barely"),
        ({"questions": [SCHOOL]}, 2, "that you took part, and your stored answers", "Plain"),
        ({"delta": 0.001}, 2, "barely protected", "Plain"),
        ({"delta": 1e-6}, 2, "your level", "barely"),
        ({"levels": [{"id": "a", "epsilon": 1, "budget": 7}]}, 2, "barely protected", "level"),
    ],
)
def test_the_three_statements_are_true_of_this_survey(api, app, settings, place, said, unsaid):
    api.open(**settings)
    statements = in_short(app)
    assert len(statements) == 3
    assert said in statements[place]
    assert unsaid not in statements[place]


def test_with_nothing_randomized_there_is_no_choice_and_the_budget_is_the_smallest(api, app):
    levels = [{"id": name, "epsilon": 1, "budget": n} for name, n in (("a", 3), ("b", 0.5))]
    api.open(SCHOOL, levels=levels)
    person = Visitor(app).visit("/s/campus")
    assert not person.page.select("[type=radio]")
    assert person.value("level") == ["b"]
    assert "(ε = 0.5)" in person.text and "(ε = 3)" not in person.text


def test_with_one_level_there_is_no_choice(api, app):
    api.open(levels=[{"id": "only", "epsilon": 1.0986123}])
    person = Visitor(app).visit("/s/campus")
    assert not person.page.select("[type=radio]")
    assert "Keeps your answer 75 times in 100" in person.text


def test_the_example_is_drawn_at_the_rate_on_the_card(api, stranger):
    seven = DRINKS | {"options": list("abcdefg"), "optional": False}
    api.open(seven, levels=[{"id": "only", "epsilon": 1.0986123}])
    pages = [page_of(stranger.get("/s/campus")) for _ in range(40)]
    assert "33 times in 100" in pages[0].select_one(".level").text
    assert "33 times in 100" in pages[0].select_one(".example").text
    draws = [own.text for page in pages for own in page.select(".draws .tag")]
    # The mean is 267 and the deviation 13, so chance alone fails this once in 400 million runs.
    assert 187 < draws.count("0") < 347 and set(draws) == set("0123456")


def weight(stranger, slug, level, **sent):
    """The bytes of all three pages and of their files, uncompressed."""
    replies = [
        stranger.get(f"/s/{slug}"),
        stranger.post(f"/s/{slug}", data={"level": level, **sent}),
        stranger.get(f"/s/{slug}/thanks"),
    ]
    assert "asking" in replies[1].text
    tags = [tag for reply in replies for tag in page_of(reply).select("link, [src]")]
    files = {tag.get("src") or tag["href"] for tag in tags}
    assert all(re.match("/[a-z]", address) for address in files)
    return sum(len(reply.data) for reply in [*replies, *map(stranger.get, files)])


@pytest.mark.parametrize("language", OWN_LANGUAGES)
@pytest.mark.parametrize("mode", ["server", "device"])
def test_twelve_questions_and_the_slider_weigh_under_80_kb(api, stranger, language, mode):
    more = [COPIED | {"id": f"q{n}"} for n in range(6)]
    api.open(*EVERY_TYPE, *more, randomize_on=mode, levels=SLIDER, language=language)
    assert weight(stranger, "campus", "keep80") < 80_000


@pytest.mark.parametrize("mode", ["server", "device"])
def test_the_campus_survey_weighs_under_80_kb(api, stranger, mode):
    api.open(**campus.rebuilt(), randomize_on=mode, colour="#7a1f5c")
    assert weight(stranger, api.slug, "strong", scripted="1") < 80_000
