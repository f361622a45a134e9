"""The public trend, which is made of releases only."""

import inspect
import re

import pytest

from dpsurvey.model import waves
from dpsurvey.service.publishing.public_trend import NO_FIGURE
from dpsurvey.web.charts import trends
from tests.support.api import (
    COPIED,
    DRINKS,
    HOURS,
    NEARLY_PLAIN,
    SCHOOL,
    store_reports,
)
from tests.support.organiser import Visitor
from tests.support.waves import next_wave


def publish(api, store, yes, **request):
    """Publish from 500 people in each school. So many in Arts say yes, and 100 in Science."""
    people = {(0, 0, 0): yes, (0, 1, 0): 500 - yes, (0, 0, 1): 100, (0, 1, 1): 400}
    store_reports(store, api.slug, people)
    api.post("/releases/joint", {"share": 1} | request).raise_for_status()


def read(app, slug, selector):
    page = Visitor(app).visit(f"/s/{slug}/report").page
    return [" ".join(own.text.split()) for own in page.select(selector)]


def everything_public(api, *slugs):
    paths = (f"/s/{slug}/{name}" for slug in slugs for name in ("results", "results.json"))
    return [api.public.get(path).raise_for_status().text for path in paths]


def trend_of(api, question="copied"):
    return next(own for own in api.results()["trend"]["questions"] if own["question"] == question)


@pytest.fixture
def first(api, store):
    api.open(COPIED, SCHOOL, levels=NEARLY_PLAIN)
    publish(api, store, 100, by=["school"])
    return api


def test_a_change_is_the_gap_between_releases_and_is_real_only_if_large(app, first, store):
    for slug, yes in (("second", 300), ("third", 310)):
        next_wave(first, slug)
        publish(first, store, yes)
    found = trend_of(first)
    shares = [own["shares"][0]["estimate"] for own in found["waves"]]
    assert shares == pytest.approx([0.2, 0.4, 0.41], abs=0.003)
    rise, flat = found["changes"]
    assert (rise["earlier"], rise["later"]) == ("campus", "second")
    assert rise["real"] and not flat["real"]
    margin = 1.96 * ((0.2 * 0.8 + 0.4 * 0.6) / 1000) ** 0.5
    assert [rise["low"], rise["high"]] == pytest.approx([0.2 - margin, 0.2 + margin], abs=0.005)

    rows = ["Wave 1", "Wave 2 up", "Wave 3 no clear change"]
    assert read(app, "campus", "#question-copied .trend tbody th") == rows
    assert read(app, "second", "#question-copied .trend .main th") == [rows[1]]
    assert "It has risen since wave 1" in read(app, "second", ".trend")[0]
    assert "no clear change since wave 2" in read(app, "third", ".trend")[0]


def test_it_is_the_same_whatever_happens_to_the_responses(first, store):
    next_wave(first, "second")
    publish(first, store, 300)
    before = everything_public(first, "campus", "second")
    for slug in ("campus", "second"):
        store_reports(store, slug, {(0, 0, 0): 700})
    assert everything_public(first, "campus", "second") == before
    assert all("second" in text and "campus" in text for text in before)


def test_a_wave_that_has_published_nothing_leaves_no_trace(first, store):
    alone = everything_public(first, "campus")
    next_wave(first, "secret")
    store_reports(store, "secret", {(0, 0, 0): 777})
    first.post("/waves", {"slug": "secret-draft"}).raise_for_status()
    assert everything_public(first, "campus") == alone
    assert "trend" not in first.results()

    next_wave(first, "later")
    publish(first, store, 300)
    among_others = everything_public(first, "campus", "later")
    assert [own["wave"] for own in first.results()["trend"]["waves"]] == [1, 2]
    assert "wave" not in first.results()["survey"] and first.results()["trend"]["budget"] == 200
    assert not any("secret" in text for text in among_others)


def test_what_is_not_compared_is_named_with_its_reason(app, api, store):
    api.open(COPIED, SCHOOL, levels=NEARLY_PLAIN)
    publish(api, store, 100, questions=["copied"])
    next_wave(api, "second", questions=[COPIED | {"text": "Did you cheat?"}, SCHOOL])
    publish(api, store, 300)
    found = trend_of(api)
    assert [own["slug"] for own in found["waves"]] == ["second"] and found["changes"] == []
    assert read(app, "second", ".trend") == [
        "Wave 1: not compared, because its wording differs.",
        "Wave 1: not compared, because no figure for everybody was published.",
    ]


def test_every_reason_has_a_translation():
    reasons = re.findall(r'"((?:its?|a question) [a-z ]+)"', inspect.getsource(waves))
    assert len(reasons) >= 9
    for reason in (*reasons, NO_FIGURE):
        assert f'say("{reason}")' in inspect.getsource(trends.reason)


def test_a_trend_is_weighted_only_if_every_wave_is(app, first, store):
    def weigh(slug, arts):
        totals = {"totals": {"school": {"arts": arts, "science": 100 - arts}}}
        first.http.put(f"/api/v1/surveys/{slug}/weights", json=totals).raise_for_status()

    def shares():
        found = trend_of(first)
        return found["weighted_by"], [round(w["shares"][0]["estimate"], 2) for w in found["waves"]]

    next_wave(first, "second")
    weigh("second", 75)
    publish(first, store, 300, by=["school"])
    assert shares() == (None, [0.2, 0.4])
    weigh("campus", 60)
    assert shares() == ("school", [0.2, 0.5])
    assert "Weighted by “Your school”" in read(app, "second", "#question-copied .trend caption")[0]
    assert read(app, "second", ".trend .beside") == ["unweighted: 20%", "unweighted: 40%"]


def test_a_trend_is_not_weighted_by_a_question_that_has_changed(first, store):
    totals = {"totals": {"school": {"arts": 9, "science": 1}}}
    first.http.put(first.path("/weights"), json=totals).raise_for_status()
    next_wave(first, "second", questions=[COPIED, SCHOOL | {"text": "The school that you dislike"}])
    publish(first, store, 100, by=["school"])
    assert first.results()["releases"][-1]["weighted"] and not trend_of(first).get("weighted_by")


def test_earlier_waves_get_this_waves_merges_and_means_are_followed(app, api, store):
    api.open(DRINKS, HOURS | {"randomized": False}, levels=NEARLY_PLAIN)
    merges = [{"question": "drinks", "answers": ["Monthly", "Weekly"], "headline": True}]
    for slug, drinkers, hours in (("campus", 100, 1000), ("second", 300, 2000)):
        if slug != api.slug:
            next_wave(api, slug, merges=merges)
        people = {
            (0, 0, hours): 1000 - 2 * drinkers,
            (0, 1, hours): drinkers,
            (0, 2, hours): drinkers,
        }
        store_reports(store, slug, people)
        api.release("drinks", share=0.5).raise_for_status()
        api.release("hours", "mean", 0.5).raise_for_status()
    assert read(app, "second", "#question-drinks .trend td strong") == ["20%", "60%"]
    (change,) = trend_of(api, "hours")["changes"]
    assert change["estimate"] == pytest.approx(10, abs=0.1) and change["real"]


def test_the_appendix_adds_up_the_largest_budgets_and_rounds_up(app, api, store):
    def levels(*budgets):
        return [{"id": f"l{n}", "epsilon": 1, "budget": own} for n, own in enumerate(budgets)]

    api.open(COPIED, SCHOOL, levels=levels(0.5, 1.001), delta=1e-6)
    publish(api, store, 100)
    assert read(app, "campus", ".losses") == []
    next_wave(api, "second", levels=levels(2), delta=2e-6)
    publish(api, store, 100)
    for slug in ("campus", "second"):
        assert read(app, slug, ".losses")[0].endswith("at most ε = 3.01, with δ = 0.000003.")
