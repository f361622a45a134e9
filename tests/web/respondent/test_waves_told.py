"""What respondents and the ethics board are told when a survey is run again."""

import math

import pytest

from dpsurvey.service.surveys import life_cycle
from tests.support.api import CAUGHT, COPIED, definition
from tests.support.experiments import open_next_wave
from tests.support.organiser import Visitor

FIRST = [{"id": "a", "epsilon": math.log(3), "budget": math.log(2)}]
SECOND = [{"id": "b", "epsilon": math.log(2), "budget": math.log(5)}, *FIRST]


@pytest.fixture
def two_waves(api):
    """Odds of 3 and then 3 x 3 from randomizing, and of 2 and then 5 from releases."""
    api.open(COPIED, levels=FIRST, delta=1e-6)
    api.post("/waves", {"slug": "again"}).raise_for_status()
    api.slug = "again"
    changed = definition(COPIED, CAUGHT, slug="again", levels=SECOND, delta=3e-6)
    api.http.put(api.path(), json=changed).raise_for_status()
    api.post("/open").raise_for_status()
    api.post("/waves", {"slug": "a-later-draft"}).raise_for_status()


def said(visitor, selector):
    return " ".join(visitor.page.select_one(selector).text.split())


def test_the_form_adds_up_waves_that_differ_in_levels_and_questions(app, two_waves):
    visitor = Visitor(app).visit("/s/again")
    assert "Your privacy losses add up." in said(visitor, ".in-short")
    told = said(visitor, ".waves")
    assert "The same people may answer again, and their privacy losses add up." in told
    assert "answers together can shift the odds by at most 27 times (ε = 3.3)" in told
    assert "results together can shift the odds by at most 10 times (ε = 2.31)" in told
    assert "1 in 250,000" in told and "deleted" not in told
    assert said(Visitor(app).visit("/s/campus"), ".waves") == told


def test_a_draft_of_a_second_wave_adds_nothing_even_once_it_is_deleted(app, api, store):
    api.open(COPIED, levels=FIRST)
    api.post("/waves", {"slug": "again"}).raise_for_status()
    assert "losses add up" not in Visitor(app).visit("/s/campus").text
    life_cycle.delete(store, "again")
    assert "losses add up" not in Visitor(app).visit("/s/campus").text
    assert api.post("/waves", {"slug": "again"}).json()["wave"] == 2


def test_deleting_the_latest_wave_is_owned_up_to(app, api, store, two_waves):
    for slug in ("a-later-draft", "again"):
        life_cycle.delete(store, slug)
    api.slug = "campus"
    assert "the real loss may be greater" in Visitor(app).visit("/s/campus").text
    assert "the real loss may be greater" in Visitor(app).visit(f"/s/{open_next_wave(api)}").text
    assert api.read("")["wave"] == 3


@pytest.mark.parametrize("slug", ["campus", "again"])
def test_the_ethics_pack_of_each_wave_adds_up_those_so_far(organiser, two_waves, slug):
    told = said(organiser.visit(f"/admin/s/{slug}/ethics"), "#waves")
    assert "The same people may answer again" in told and "Over the 2 waves so far" in told
    assert "27 times ε = 3.3" in told and "10 times ε = 2.31" in told and "1 in 250,000" in told


def test_a_deleted_wave_is_owned_up_to(app, api, organiser):
    api.open(COPIED, levels=FIRST)
    api.post("/close").raise_for_status()
    slug = open_next_wave(api)
    life_cycle.delete(app.extensions["store"], "campus")
    assert "the real loss may be greater" in Visitor(app).visit(f"/s/{slug}").text
    assert "1 other wave has been deleted" in organiser.visit(f"/admin/s/{slug}/ethics").text
