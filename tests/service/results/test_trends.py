"""Waves of a survey: their trend, their changes and their pooled responses."""

import math

import pytest
from scipy.stats import binomtest

from tests.support.api import COPIED, assert_refused, definition
from tests.support.staff import (
    GRADE,
    HAPPY,
    PEOPLE,
    QUESTIONS,
    TEAM,
    answer,
    happy,
    put,
    run,
    warned,
)

GLOOMY = PEOPLE | {(0, 0): (20, 60)}


def again(api, store, slug, people=PEOPLE, questions=None, **settings):
    api.post("/waves", {"slug": slug}).raise_for_status()
    api.slug = slug
    if questions:
        put(api, "", definition(*questions, slug=slug, **settings)).raise_for_status()
    api.post("/open").raise_for_status()
    answer(store, slug, people)


def test_the_next_wave_is_a_draft_with_the_same_questions_and_weights(api, store):
    run(api, store)
    put(api, "/weights", {"totals": {"grade": {"Junior": 3, "Senior": 7}}})
    first, study, made = api.read(), api.read("/study"), api.post("/waves", {"slug": "second"})
    assert made.status_code == 201 and made.json()["state"] == "draft"
    assert made.json()["questions"] == first["questions"]
    for wrong, status in (("second", 409), ("Not a slug", 422), (None, 422)):
        assert_refused(api.post("/waves", {"slug": wrong}), status, "slug")
    api.slug = "second"
    assert api.read("/study") == study


def test_a_real_change_is_told_from_none(api, store):
    run(api, store)
    again(api, store, "second")
    again(api, store, "third", GLOOMY)
    found = api.read("/trend", question="happy")
    assert [(own["slug"], own["responses"], happy(own)) for own in found["waves"]] == [
        ("campus", 200, 0.525),
        ("second", 200, 0.525),
        ("third", 200, 0.325),
    ]
    none, fall = found["changes"]
    assert (none["estimate"], none["real"], none["wording"]) == (0, False, "unclear")
    assert (fall["earlier"], fall["later"], fall["real"]) == ("second", "third", True)
    later, earlier = (binomtest(yes, 200).proportion_ci(method="wilson") for yes in (65, 105))
    below = math.hypot(0.325 - later.low, earlier.high - 0.525)
    above = math.hypot(later.high - 0.325, 0.525 - earlier.low)
    newcombe = (-0.2 - below, -0.2 + above)
    assert (fall["low"], fall["high"]) == pytest.approx(newcombe, abs=0.002)
    api.slug = "campus"
    assert api.read("/trend", question="happy")["changes"] == found["changes"]


def test_a_change_is_found_in_the_team_that_changed_and_in_no_other(api, store):
    run(api, store)
    again(api, store, "second", GLOOMY)
    found = api.read("/trend", question="happy", by="team")["by"]
    assert {own["label"]: own["changes"][0]["real"] for own in found} == {
        "Sales": True,
        "Legal": False,
        "Post": False,
    }


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"text": "Are you content?"}, "its wording differs"),
        ({"type": "choice", "options": ["Very", "No"]}, "its answers differ"),
        ({"randomized": True}, "randomized in only one"),
        ({"optional": True}, "skipped in only one"),
        ({"show_if": {"question": "grade", "answers": ["Junior"]}}, "skip logic differs"),
    ],
)
def test_a_changed_question_is_not_compared_and_the_reply_says_why(api, store, change, reason):
    run(api, store)
    again(api, store, "second", questions=[TEAM, GRADE, HAPPY | change, COPIED])
    found = api.read("/trend", question="happy")
    assert [own["slug"] for own in found["waves"]] == ["second"] and not found["changes"]
    assert reason in found["not_compared"][0]["reason"]
    assert len(api.read("/trend", question="copied")["waves"]) == 2


def test_pooling_narrows_an_interval_only_as_far_as_repeats_allow(api, store):
    run(api, store)
    for slug in ("second", "third", "fourth"):
        again(api, store, slug)

    def errors(question, **query):
        found = api.read("/trend", question=question, **query)
        assert found["pooled"]["responses"] == 800
        return found["pooled"]["shares"][0]["se"] / found["waves"][0]["shares"][0]["se"]

    assert errors("happy", different_people="true") == pytest.approx(0.5, abs=0.01)
    # The same people with the same plain answers tell nothing new. Their noise is fresh, though.
    assert errors("happy") == pytest.approx(1, abs=0.01)
    assert errors("copied") == pytest.approx(math.sqrt((0.25 + 0.75 / 4) / 1), abs=0.02)
    assert "same people" in warned(api.read("/trend", question="happy"), "same_people")


def test_each_wave_is_weighted_to_its_own_counts(api, store):
    run(api, store)
    put(api, "/weights", {"totals": {"grade": {"Junior": 3, "Senior": 7}}})
    again(api, store, "second")
    put(api, "/weights", {"totals": {"grade": {"Junior": 7, "Senior": 3}}})
    found = api.read("/trend", question="happy", weighted="true")
    expected = [share * 86 / 130 + (1 - share) * 19 / 70 for share in (0.3, 0.7)]
    assert list(map(happy, found["waves"])) == pytest.approx(expected)
    assert found["waves"][0]["shares"][0]["unweighted"]["estimate"] == 0.525
    assert found["changes"][0]["estimate"] == pytest.approx(expected[1] - expected[0])
    assert "second minus campus" in api.get("/trend", question="happy", format="csv").text


def test_waves_that_leave_out_other_people_are_compared_with_a_warning(api, store, organiser):
    run(api, store)
    again(api, store, "second")
    assert not warned(api.read("/trend", question="happy"), "unlike_waves")
    put(api, "/cuts", {"only": [{"question": "grade", "answers": ["Junior"]}]})
    assert "same people" in warned(api.read("/trend", question="happy"), "unlike_waves")
    for path in ("trend", "trend?question=happy", "report"):
        assert "may come from that alone" in organiser.visit(f"/admin/s/second/{path}").text


def test_a_trend_shows_nothing_that_a_wave_s_seal_withholds(api, store):
    run(api, store, sealed=True, smallest_group=25)
    api.post("/close")
    again(api, store, "second", PEOPLE | {(2, 0): (30, 30)})
    found = api.read("/trend", question="happy")
    assert [own["slug"] for own in found["waves"]] == ["campus"]
    assert found["pooled"]["slugs"] == ["campus"] and "closed" in found["not_compared"][0]["reason"]
    api.post("/close")
    post = api.read("/trend", question="happy", by="team")["by"][2]
    assert [(own["responses"], happy(own)) for own in post["waves"]] == [(None, None), (70, 0.5)]
    assert post["pooled"]["slugs"] == ["second"] and not post["changes"]


def test_waves_stay_together_when_the_first_is_deleted_and_a_copy_is_no_wave(api, store):
    run(api, store)
    again(api, store, "second")
    again(api, store, "third")
    assert api.http.delete("/api/v1/surveys/campus").is_success
    api.open(*QUESTIONS)
    api.slug = "third"
    found = api.read("/trend", question="happy")
    assert [(own["slug"], own["wave"]) for own in found["waves"]] == [("second", 2), ("third", 3)]
