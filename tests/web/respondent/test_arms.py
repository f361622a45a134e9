"""An experiment as a respondent without JavaScript meets it, and as its organiser previews it."""

import json
import re
from collections import Counter

import pytest

from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.respondent import arms
from tests.support.api import COPIED, NEARLY_PLAIN
from tests.support.crowds import answer_with_crowd
from tests.support.distributions import assert_frequencies
from tests.support.experiments import ARM, DIRECT, EXPERIMENT, VEILED
from tests.support.organiser import Visitor

AGREE, SEND = "I agree, show the questions", "Send my answers"
SPANISH = {"translations": {"es": {"title": "Vida"}}}


def arrive(app, link="/s/campus"):
    """Follow the first page to the address that keeps the arm, as a browser does."""
    visitor = Visitor(app).visit(link)
    address = visitor.page.select_one("noscript meta[http-equiv=refresh]")["content"]
    visitor.address = address.partition("url=")[2]
    return visitor.visit(visitor.address)


def asked(visitor):
    return [own["id"].removeprefix("question-") for own in visitor.page.select("fieldset.card")]


def in_arm(app, question):
    """This fails to find the arm once in 2 ** 60 times."""
    visitors = (arrive(app).press(AGREE) for _ in range(60))
    return next(own for own in visitors if question in asked(own))


def answer(visitor, question, label):
    labels = visitor.page.select(f"#question-{question} label")
    (box,) = (own.input for own in labels if own.text.strip() == label)
    return {box["name"]: box["value"]}


def test_all_combinations_of_arms_are_equally_likely(app, api, store):
    api.open(ARM, ARM | {"id": "order", "options": ["a", "b", "c"]}, COPIED)
    stored = life_cycle.get(store, "campus")
    with app.app_context():
        drawn = (arms.arms_for(stored, arms.new_draw()) for _ in range(30_000))
        counts = Counter(tuple(own.values()) for own in drawn)
    assert_frequencies(list(counts.values()), [1 / 6] * 6)


@pytest.mark.parametrize(("question", "arm"), [("direct", "open"), ("indirect", "veiled")])
def test_a_respondent_sees_only_their_arm_and_it_is_stored(app, api, question, arm):
    api.open(*EXPERIMENT, levels=NEARLY_PLAIN)
    visitor, (own, other) = in_arm(app, question), [DIRECT, VEILED][:: 1 if arm == "open" else -1]
    assert f"1. {own['text']}" in visitor.text
    for hidden in (other["text"], ARM["text"], "Bluntly", "Gently"):
        assert hidden not in visitor.response.text
    assert ("In your version, no answer is randomized" in visitor.text) == (arm == "open")
    assert ("We do the swapping" in visitor.text) == (arm == "veiled")
    visitor.press(SEND, answer(visitor, question, "Yes"))
    (report,) = api.read("/reports")["reports"]
    assert report["values"]["arm"] == arm
    assert report["values"]["direct"] == ("yes" if arm == "open" else "not_asked")


def test_the_arm_survives_a_reload_another_language_and_a_refused_form(app, api):
    api.open(*EXPERIMENT, levels=NEARLY_PLAIN, **SPANISH)
    for _ in range(8):
        visitor = arrive(app)
        assert not visitor.page.select("meta[http-equiv=refresh]")
        first = asked(visitor.press(AGREE))
        assert asked(visitor.resend()) == first
        assert visitor.press(SEND).status == 422 and asked(visitor) == first
        visitor.visit(visitor.address)
        for language in ("es", "en"):
            visitor.visit(visitor.page.select_one(f"nav a[lang={language}]")["href"])
        assert asked(visitor.press(AGREE)) == first
        assert "Set-Cookie" not in visitor.response.headers


def test_consent_is_the_same_in_every_arm_and_promises_none_of_them_randomizing(app, api):
    api.open(*EXPERIMENT, levels=NEARLY_PLAIN)
    welcomes = set()
    for question in ("direct", "indirect"):
        page = Visitor(app).visit(in_arm(app, question).address).page
        page.select_one(".draws").extract()
        welcomes.add(" ".join(page.text.split()))
    (welcome,) = welcomes
    assert "You get a random version" in welcome and "your version may have none" in welcome
    assert "What is randomized in one version may be plain in another" in welcome


def test_the_device_is_handed_the_arm_and_a_randomized_report_of_what_it_does_not_ask(app, api):
    api.open(*EXPERIMENT, randomize_on="device", levels=[{"id": "weak", "epsilon": 0.01}])
    seen = set()
    for _ in range(200):
        page = Visitor(app).client.post("/s/campus", data={"level": "weak"}).text
        config = json.loads(re.search("data-config='(.*?)'", page)[1])
        seen.add(tuple(sorted(config["settled"].items())))
        if len(seen) == 4:
            break
    blunt = {(("arm", "open"), ("indirect", own)) for own in ("yes", "no", "not_asked")}
    assert seen == {(("arm", "veiled"),), *blunt}


def test_simulated_people_are_spread_over_the_arms_and_answer_only_their_own(api, store):
    api.open(*EXPERIMENT)
    answer_with_crowd(store, "campus", 400)
    shares = api.read("/estimates")["questions"]
    blunt, not_asked = shares["arm"]["shares"][0], shares["direct"]["shares"][-1]
    assert blunt["estimate"] == pytest.approx(0.5, abs=0.08)
    assert not_asked["estimate"] == pytest.approx(1 - blunt["estimate"])


def test_the_preview_shows_each_arm_and_the_ethics_pack_all(api, organiser):
    api.draft(*EXPERIMENT, levels=NEARLY_PLAIN)
    assert asked(organiser.visit("/admin/s/campus/preview").press(AGREE)) == ["direct"]
    organiser.visit(organiser.page.find("a", string="Gently")["href"])
    assert asked(organiser.press(AGREE)) == ["indirect"]
    organiser.visit("/admin/s/campus/ethics")
    assert [" ".join(row.text.split()) for row in organiser.page.select(".arms tr")[1:]] == [
        "Bluntly 2. Did you ever cheat? (plain: stored as given)",
        "Gently 3. Have you bent the rules? (randomized)",
    ]
    assert asked(organiser) == ["direct", "indirect"]
