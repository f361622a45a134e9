"""The Publish tab knows what is left, what has been published, and what is not worth its cost."""

import itertools
import random
import re
from fractions import Fraction
from urllib.parse import urlencode

import pytest

from dpsurvey.service.publishing.mechanisms import MECHANISMS
from dpsurvey.service.publishing.remainder import Remainder
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web.admin import fields
from tests.support.api import COPIED, DRINKS, HOURS, SCHOOL, store_reports
from tests.support.browsing import DESKTOP, check_page, press, sign_in
from tests.support.organiser import Visitor

TAB, CONFIRM, ALL = "/admin/s/campus/publish", "Publish for good", "Use all that is left"
SINGLE, SEE_ONE, SEE_ALL = TAB + "?single", "See the cost and margin", "See the margins"
NOTHING = "This would tell you nothing"
SEARCH = {"mechanism": "above_threshold", "by": "school"}
both_forms = pytest.mark.parametrize(
    ("tab", "see"), [(TAB, SEE_ALL), (SINGLE, SEE_ONE)], ids=["joint", "single"]
)


@pytest.fixture
def opened(api, store):
    def open_survey(budget=5, people=200, **settings):
        levels = [{"id": f"level-{n}", "epsilon": n + 1, "budget": budget * n} for n in (1, 2)]
        levels = [level | {"label": name} for level, name in zip(levels, "AB", strict=True)]
        api.open(COPIED, DRINKS, HOURS | {"randomized": False}, SCHOOL, levels=levels, **settings)
        store_reports(store, "campus", {(n, n, 1, 900, n): people for n in range(2)})
        return api

    return open_survey


def ledger(store):
    key = life_cycle.get(store, "campus").key
    with store.read() as transaction:
        return max(transaction.ledger.spent(key).values())


def is_quiet(organiser):
    return organiser.page.select_one("[name=confirm]").get("class") == ["quiet"]


def test_no_figure_for_what_is_left_is_more_than_there_is():
    draw = random.Random(5)
    hard = [Fraction(2, 3), Fraction(29, 30), 1 - Fraction(repr(0.1 + 0.2)), Fraction(1, 10_000)]
    for left in [*hard, *(Fraction(draw.randint(10**17, 10**21), 10**21) for _ in range(500))]:
        remainder, parts = Remainder(left), draw.randint(1, 100)
        assert 0.99 * left < Fraction(repr(fields.percentage(remainder.percent))) <= left
        each = Fraction(repr(fields.percentage(remainder.percent_for_each(parts))))
        assert 0 <= left - parts * each < Fraction(1, 10**14)


@both_forms
def test_what_is_shown_as_left_can_be_typed_and_spent(opened, organiser, store, tab, see):
    opened().release("school", share=0.3333, grouping="minimum").raise_for_status()
    assert "66.6% is left" in organiser.visit(tab).text and "66.7" not in organiser.text
    organiser.press(see, {"share": "66.7"})
    assert organiser.status == 409
    alert = organiser.page.select_one("[role=alert]").text.strip()
    assert alert == "That would overspend the budget. Only 66.6% is left."
    assert organiser.press(see, {"share": "66.6"}).press(CONFIRM).status == 200
    assert ledger(store) == Fraction("0.9993")


@pytest.mark.parametrize("delta", [0, 1e-6])
@pytest.mark.parametrize(
    ("tab", "typed"), [(TAB, {}), (SINGLE, {"question": "school", "also": ["drinks", "hours"]})]
)
@pytest.mark.slow
def test_one_button_spends_all_that_a_search_has_left(opened, organiser, store, delta, tab, typed):
    api = opened(delta=delta)
    # A thirtieth, or half of it if the search stops early, leaves no round figure.
    api.release(**SEARCH, threshold=0.9, max_hits=2, share=1 / 30).raise_for_status()
    organiser.visit(tab).press(ALL, typed | ({"grouping": "minimum"} if typed else {}))
    assert "This uses up the budget" in organiser.text
    organiser.press(CONFIRM)
    assert 0 <= 1 - ledger(store) < Fraction(1, 10**14)
    assert "The budget is spent" in organiser.text
    assert min(level["remaining"] for level in api.results()["budget"]["levels"]) == 0


def test_a_refusal_never_gives_one_figure_for_what_is_needed_and_what_is_left(opened):
    api = opened()
    api.release("school", share=1 / 30).raise_for_status()
    assert "It needs 96.6667%, and 96.6666% is left" in api.release("school", share=0.966667).text


@both_forms
def test_the_form_suggests_no_more_than_is_left(opened, organiser, tab, see):
    api = opened()
    api.release("school", share=0.9333).raise_for_status()
    assert organiser.visit(tab).value("share") == ["6.67"]
    assert organiser.press(see).status == 200
    api.release("school", share=0.06665).raise_for_status()
    assert "The budget is spent" in organiser.visit(tab).text
    assert not organiser.page.select("[name=share]")


def test_what_other_levels_have_beyond_the_first_is_not_shown_as_left(opened, organiser):
    # In one group, the level with twice the budget pays half of it.
    opened().release("school", share=1, grouping="minimum").raise_for_status()
    assert "Nothing that can be spent" in organiser.visit(TAB).text
    assert "50%" not in organiser.text


@both_forms
def test_publishing_the_same_again_is_announced_first(opened, organiser, store, tab, see):
    opened()
    typed = {"share": "40"} | ({"questions": ["copied"]} if tab == TAB else {})
    assert not is_quiet(organiser.visit(tab).press(see, typed))
    assert "Already published" not in organiser.text
    confirmation = organiser.response.request.full_path
    assert "Published as release 1." in organiser.press(CONFIRM).text
    assert is_quiet(organiser.visit(confirmation))
    assert "Already published as release 1. No more responses have come since." in organiser.text
    store_reports(store, "campus", {(0, 0, 0, 0, 0): 3})
    assert "release 1. 3 more responses have come since." in organiser.visit(confirmation).text
    organiser.press(CONFIRM).visit(confirmation)
    assert "Already published as release 2." in organiser.text
    assert not organiser.page.select("[name=confirm], [role=alert]")


def test_only_the_same_result_counts_as_published_before(opened, organiser):
    api = opened()
    api.release(**SEARCH, threshold=0.2).raise_for_status()
    api.release("drinks").raise_for_status()
    for typed, expected in (
        (SEARCH | {"threshold": "20"}, True),
        (SEARCH | {"threshold": "30"}, False),
        (SEARCH | {"threshold": "20", "value": "no"}, False),
        ({}, False),
        ({"question": "drinks"}, True),
        ({"question": "drinks", "by": "school"}, False),
        ({"question": "drinks", "mechanism": "median"}, False),
    ):
        organiser.visit(SINGLE).press(SEE_ONE, typed)
        assert (organiser.status, "Already published" in organiser.text) == (200, expected), typed
    organiser.visit(TAB).press(SEE_ALL)
    assert "1 of these 3 results was already published as release 2." in organiser.text


@both_forms
@pytest.mark.slow
def test_a_second_tab_publishes_nothing_until_it_has_been_told(opened, organiser, store, tab, see):
    opened()
    second = Visitor(organiser.client.application)
    second.client = organiser.client
    typed = {"questions": ["school"]} if tab == TAB else {"question": "school"}
    organiser.visit(tab).press(see, typed | {"share": "30"})
    second.visit(tab).press(see, typed | {"share": "20"})
    organiser.press(CONFIRM)
    assert "published and charged nothing" in second.press(CONFIRM).text
    assert "Already published as release 1" in second.text and ledger(store) == Fraction("0.3")
    outdated = second.response.request.full_path
    second.press(CONFIRM)
    assert ledger(store) == Fraction("0.5")
    assert "charged nothing" not in second.visit(outdated).text


def test_a_program_can_still_post_for_the_confirmation_and_then_confirm(opened, organiser):
    api, post = opened(), organiser.client.post
    sent = {"csrf_token": organiser.visit(TAB).value("csrf_token")[0], "share": "50"}
    sent |= {"question": "copied", "mechanism": "laplace"}
    assert CONFIRM in post(TAB, data=sent).text
    assert [post(TAB, data=sent | {"confirm": "a"}).status_code for _ in range(2)] == [303, 303]
    assert post(TAB, data=sent | {"confirm": "b", "share": "60"}).status_code == 409
    organiser.visit(f"{TAB}?preview&confirm=c&question=drinks&mechanism=laplace&share=10")
    assert len(api.results()["releases"]) == 1


@pytest.mark.slow
def test_no_refusal_uses_a_name_from_the_api(opened, organiser):
    opened().release("school", share=0.5).raise_for_status()
    mixes = itertools.product(("copied", "hours", "school"), MECHANISMS, ("", "school"))
    mistakes = [dict(zip(("question", "mechanism", "by"), mix, strict=True)) for mix in mixes]
    names = ("share", "grouping", "min_group", "max_groups", "by", "value", "threshold", "max_hits")
    for name, wrong in itertools.product(names, ("-1", "99", "? ?")):
        mistakes.append({"question": "copied", "threshold": "20"} | SEARCH | {name: wrong})
    api_names = r"\w_\w|level-\d|laplace|gaussian|exponential|mechanism|\^|^(share|by|value)\b"
    refused = 0
    for mistake in mistakes:
        query = {"preview": "", "share": "10"} | mistake
        organiser.visit(f"{TAB}?{urlencode(query)}")
        assert organiser.status in (200, 409, 422)
        for sentence in organiser.page.select(".note.bad p"):
            refused += 1
            assert not re.search(api_names, sentence.text), sentence.text
    assert refused > 30


@pytest.mark.parametrize(
    "typed",
    [
        {},
        {"by": "school"},
        {"mechanism": "exponential"},
        {"mechanism": "median", "question": "drinks"},
        {"question": "hours"},
        SEARCH,
        None,
    ],
    ids=str,
)
@pytest.mark.slow
def test_a_hopeless_preview_says_so_and_gives_only_remedies_that_exist(opened, organiser, typed):
    api = opened(budget=0.01, people=20)
    tab, see = (TAB, SEE_ALL) if typed is None else (SINGLE, SEE_ONE)
    typed = (typed or {}) | {"share": "100"}
    form = organiser.visit(tab).press(see, typed).page.select_one("main form").text
    assert NOTHING in form and is_quiet(organiser) and "Wait for more responses" in form
    assert not re.search("±|points|times in 100|people more|Use more", form)
    api.post("/close").raise_for_status()
    remedies = organiser.resend().page.select("[role=alert] li")
    assert remedies and "Wait" not in organiser.text


@both_forms
@pytest.mark.parametrize(("budget", "helps"), [(5, True), (0.01, False)])
@pytest.mark.slow
def test_more_budget_is_advised_only_if_it_would_help(opened, organiser, tab, see, budget, helps):
    opened(budget)
    assert NOTHING in organiser.visit(tab).press(see, {"share": "0.1"}).text
    assert ("Use more of the budget: 100% is left" in organiser.text) == helps


@pytest.mark.parametrize(("budget", "bold"), [(50, ["Monthly", "Science"]), (0.01, [])])
def test_the_public_gets_a_bold_pick_only_where_it_means_something(opened, app, budget, bold):
    api = opened(budget)
    api.release("drinks", "median", 0.5).raise_for_status()
    api.release(**SEARCH, share=0.5, value="no", threshold=0.5).raise_for_status()
    public = Visitor(app).visit("/s/campus/results")
    assert sorted(own.text for own in public.page.select(".lead strong:has(bdi)")) == bold
    assert public.text.count("Too few responses to tell") == 2 - len(bold)


def test_a_joint_step_is_one_entry_in_the_ledger(opened, organiser):
    api = opened()
    for _ in range(2):
        api.post("/releases/joint", {"share": 0.3, "by": ["school"]}).raise_for_status()
    api.release("drinks", "median").raise_for_status()
    table = organiser.visit(TAB).page.select_one("h2:-soup-contains('Ledger') + table")
    rows = table.select("tr:has(td)")
    assert [re.findall(r"Releases? [\d to]+", row.text) for row in rows] == [
        ["Releases 1 to 5"],
        ["Releases 6 to 10"],
        ["Release 11"],
    ]
    assert [(len(row.select("li")), row.td.text) for row in rows[:2]] == [(3, "30%")] * 2


def test_back_reload_and_a_lost_reply_in_a_browser(server, new_page):
    api = server.api()
    api.open(COPIED, SCHOOL)
    api.respond({"copied": "no", "school": "arts"}).raise_for_status()
    page = sign_in(new_page(viewport=DESKTOP), server)
    page.goto(server.url + TAB)
    page.get_by_label("Part of the budget").fill("40")
    press(page, SEE_ALL)
    press(page, CONFIRM)
    page.get_by_role("heading", name="Ledger").wait_for()
    page.go_back()
    page.reload()
    page.get_by_text("Already published as releases 1 and 2.").wait_for()
    check_page(page, "confirm-again")

    def lose_the_reply(route):
        route.fetch(max_redirects=0)
        route.fulfill(status=504, content_type="text/html", body="The proxy gave up.")

    page.route(server.url + TAB, lose_the_reply, times=1)
    press(page, CONFIRM)
    page.get_by_text("The proxy gave up.").wait_for()
    page.reload()
    page.get_by_text("Published as releases 3 and 4.").wait_for()
    assert len(api.results()["releases"]) == 4
