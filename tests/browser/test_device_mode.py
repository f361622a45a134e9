import json
import math
from decimal import Decimal
from itertools import pairwise

import pytest
from playwright.sync_api import Error, expect

from tests.support.api import COPIED, EVERY_TYPE, NEARLY_PLAIN, ODDS
from tests.support.browsing import check_page, press
from tests.support.distributions import assert_frequencies, assert_randomized

AGREE, SEND = "I agree, show the questions", "Send my answers"
# Every draw is 0, so the randomizer always reports the outcome after the true one, and a number
# is rounded up.
ALWAYS_SWAP = "crypto.getRandomValues = (array) => array.fill(0)"


def to_questions(page, link, level="Strong"):
    page.goto(link)
    if level:
        page.get_by_role("radio", name=f"{level} Keeps").check()
    press(page, AGREE)


def answer_every_type(page):
    page.locator("#question-copied").get_by_label("Yes").check()
    page.locator("#question-caught").get_by_label("Yes").check()
    page.get_by_label("Monthly").check()
    page.get_by_label("Phone").check()
    page.get_by_label("Hours of study").fill("31.37")
    page.get_by_label("Science").check()


def record(page):
    requests = []
    page.context.on("request", requests.append)
    return requests


def test_every_request_holds_reports_only(live, new_page):
    api, link = live(*EVERY_TYPE, randomize_on="device")
    page = new_page()
    page.add_init_script(ALWAYS_SWAP)
    requests = record(page)
    to_questions(page, link)
    before_answering = len(requests)
    press(page, SEND)
    expect(page.get_by_text("Please answer this question.")).to_have_count(4)
    check_page(page, "device-faults")
    answer_every_type(page)
    page.get_by_label("Hours of study").press("Enter")
    assert not [r.url for r in requests[before_answering:] if "/static/" not in r.url]
    press(page, SEND)
    expect(page.get_by_text("Your response has been counted")).to_be_visible()

    reports = {
        "copied": "no",
        "caught": "no",
        "drinks": "Weekly",
        "used": {"Notes": "yes", "Phone": "no"},
        "hours": "low",
        "school": "science",
    }
    level_step, submission = [request for request in requests if request.post_data]
    first = level_step.post_data_json
    assert set(first) == {"submission_id", "level", "edition", "scripted"}
    known = {"submission_id": first["submission_id"], "level": "strong", "invitation": None}
    assert json.loads(submission.post_data) == known | {"reports": reports}
    others = {r.url.split("?proof=")[0] for r in requests if "/static/" not in r.url}
    assert others == {link, f"{link}/thanks", submission.url}
    assert all(request.url.startswith(link.split("/s/")[0]) for request in requests)
    assert api.read("/reports")["reports"] == [{"level": "strong", "values": reports, "count": 1}]
    assert page.evaluate("[localStorage.length, sessionStorage.length, document.cookie]") == [
        0,
        0,
        "",
    ]


def test_silences_are_randomized_on_the_device_too(live, new_page):
    api, link = live(*EVERY_TYPE, randomize_on="device")
    page = new_page()
    page.add_init_script(ALWAYS_SWAP)
    to_questions(page, link)
    answer_every_type(page)
    page.locator("#question-copied").get_by_label("No").check()
    page.get_by_label("Prefer not to say").check()
    press(page, SEND)
    page.wait_for_url("**/thanks?*")
    values = api.read("/reports")["reports"][0]["values"]
    assert (values["caught"], values["drinks"]) == ("yes", "Never")


@pytest.mark.parametrize("failure", ["blocked", "altered", "no JavaScript"])
def test_nothing_can_be_sent_when_the_script_does_not_run(live, new_page, failure):
    api, link = live(*EVERY_TYPE, randomize_on="device")
    page = new_page(java_script_enabled=failure != "no JavaScript")
    if failure == "blocked":
        page.route("**/device.js*", lambda route: route.abort())
    if failure == "altered":
        page.route(
            "**/device.js*",
            lambda r: r.fulfill(response=(real := r.fetch()), body=real.text() + " "),
        )
    to_questions(page, link)
    expect(page.get_by_text("nothing can be sent")).to_be_visible()
    expect(page.get_by_role("button", name=SEND)).to_be_disabled()
    expect(page.get_by_label("Hours of study")).to_be_disabled()
    assert page.locator("form").count() == 0
    assert api.read("/count")["responses"] == 0


def test_retry_sends_the_same_reports_and_shows_no_draw(live, new_page):
    questions = [COPIED | {"id": f"q{n}"} for n in range(40)]
    api, link = live(*questions, randomize_on="device")
    page, bodies = new_page(), []

    def unreliable(route):
        bodies.append(route.request.post_data)
        if len(bodies) == 1:
            route.fulfill(status=503)
        elif len(bodies) == 2:
            route.fetch()  # it arrives, and the answer is lost
            route.abort()
        else:
            route.continue_()

    page.route("**/responses", unreliable)
    to_questions(page, link, "Strongest")
    page.evaluate("document.querySelectorAll('[value=yes]').forEach(input => input.click())")
    shown = page.locator(".step").inner_text()
    for _ in range(2):
        press(page, SEND)
        expect(page.get_by_text("may or may not have been counted")).to_be_visible()
    assert page.locator(".step").inner_text() == shown
    assert page.locator("[value=yes]:checked").count() == 40
    press(page, SEND)
    page.wait_for_url("**/thanks?*")
    assert bodies == [bodies[0]] * 3
    assert api.read("/count")["responses"] == 1


def browser_counts(page, truth, outcomes, epsilon):
    return page.evaluate(
        """([truth, outcomes, epsilon]) => {
            const counts = Array(outcomes).fill(0);
            for (let n = 0; n < 20000; n++) counts[dpsurvey.randomize(truth, outcomes, epsilon)]++;
            return counts;
        }""",
        [truth, outcomes, epsilon],
    )


def test_browsers_randomizer_passes_the_servers_distribution_test(live, new_page):
    page = new_page()
    to_questions(page, live(randomize_on="device")[1])
    for odds in ODDS.values():
        for outcomes in (2, 3, 7):
            for truth in (0, outcomes - 1):
                assert_randomized(
                    browser_counts(page, truth, outcomes, math.log(odds)), truth, odds
                )
    with pytest.raises(AssertionError, match="at a chance of"):
        assert_randomized(browser_counts(page, 0, 2, 1.3 * math.log(3)), 0, 3)
    with pytest.raises(Error, match="RangeError"):
        browser_counts(page, -1, 2, 1)
    up = page.evaluate(
        "Array.from({length: 20000}, () => dpsurvey.roundAtRandom(3, 10)).filter(Boolean).length"
    )
    assert_frequencies([up, 20000 - up], [0.3, 0.7])


def test_browsers_thresholds_keep_the_ratio_within_the_stated_odds(live, new_page):
    page = new_page()
    to_questions(page, live(randomize_on="device")[1])
    first_draw_past = """([outcomes, epsilon, report]) => {
        let [low, high] = [0, 2 ** 48];
        while (low < high) {
            const draw = Math.floor((low + high) / 2);
            crypto.getRandomValues = () => [Math.floor(draw / 2 ** 32), draw % 2 ** 32];
            const own = dpsurvey.randomize(0, outcomes, epsilon);
            if (own && own <= report) low = draw + 1; else high = draw;
        }
        return low;
    }"""
    for epsilon in (0.01, 1.1000000005, 10, *map(math.log, ODDS.values())):
        for k in (2, 3, 5):
            ends = [page.evaluate(first_draw_past, [k, epsilon, n]) for n in range(k)] + [2**48]
            draws = [end - start for start, end in pairwise(ends)]
            ratio = Decimal(max(draws)) / min(draws) / Decimal(epsilon).exp()
            assert Decimal("0.999999") < ratio <= 1


def test_page_randomizes_at_the_level_that_was_chosen(live, new_page):
    boxes = {"type": "multi_choice", "text": "?", "options": list(map(str, range(30)))}
    api, link = live(*[boxes | {"id": f"q{n}"} for n in range(20)], randomize_on="device")
    page = new_page()
    to_questions(page, link, "Moderate")
    page.evaluate("document.querySelectorAll('[value=none]').forEach(input => input.click())")
    page.locator("#send").click()
    page.wait_for_url("**/thanks?*")
    (report,) = api.read("/reports")["reports"]
    stored = [value for boxes in report["values"].values() for value in boxes.values()]
    assert_randomized([stored.count("yes"), stored.count("no")], 1, 9)


def test_used_invitation_is_explained(live, new_page):
    api, _ = live(randomize_on="device", access="invitation", levels=NEARLY_PLAIN)
    (invitation,) = api.post("/invitations", {"count": 1}).json()["invitations"]
    for outcome in ("has been counted", "so this one was not counted"):
        page = new_page()
        to_questions(page, invitation["url"], level=None)
        page.get_by_label("Yes").check()
        press(page, SEND)
        expect(page.get_by_text(outcome)).to_be_visible()
    assert api.read("/count")["responses"] == 1


@pytest.mark.parametrize("mode", ["server", "device"])
def test_one_mistake_is_announced_and_a_mended_one_loses_its_mark(live, new_page, mode):
    _, link = live(*EVERY_TYPE, randomize_on=mode)
    page = new_page()
    to_questions(page, link)
    press(page, SEND)
    expect(page.locator(".faulty")).to_have_count(4)
    expect(page.locator("#asking .fault[role=alert]")).to_have_id("fault-copied")
    page.locator("#question-copied").get_by_label("Yes").check()
    page.get_by_label("Hours of study").fill("41")
    expect(page.locator(".fault:visible")).to_have_count(3)
    answer_every_type(page)
    expect(page.locator(".faulty, .fault:visible")).to_have_count(0)
