"""Every number that a page states as a bound, read from the page, for small random surveys."""

import copy
import itertools
import math
import random
from contextlib import nullcontext
from decimal import ROUND_HALF_UP, ROUND_UP
from unittest import mock

import pytest
from bs4 import BeautifulSoup
from jinja2 import ChoiceLoader, DictLoader

from dpsurvey.model import links, promise, responses
from dpsurvey.model.survey import Survey
from dpsurvey.privacy.randomized_response import randomizer
from dpsurvey.service.surveys import life_cycle
from dpsurvey.web import formatting
from dpsurvey.web.respondent import arms
from tests.support.api import CAUGHT, COPIED, definition
from tests.support.form_bounds import FormBounds, at_least, check_rate, check_shift
from tests.support.stated import NUMBER, Statements, take_part
from tests.support.worst_case import ANSWERS, random_survey

pytestmark = pytest.mark.slow
# These pages also have estimates, so only a number beside one of these words must be a known bound.
_CLUES = r"ε|δ|[Oo]dds|[Ss]uspicion|[Bb]udget|chance|times(?! in 100,| as many responses)"
UNKNOWN_BOUND = rf"(?:{_CLUES})[^.:]{{0,40}}\d|\d[^.:]{{0,40}}(?:{_CLUES})"


def main_of(reply):
    assert reply.status_code == 200
    return BeautifulSoup(reply.text, "html.parser").main


def open_survey(api, survey):
    api.slug = api.create(survey.definition()).raise_for_status().json()["slug"]
    api.post("/open").raise_for_status()
    return FormBounds(survey)


def arms_and_draws(app, survey):
    """Find, for each arm of the survey's assigned question, a draw that puts somebody in it."""
    if not survey.assigned_questions:
        return [({}, "")]
    found = {}
    with app.app_context():
        stored = life_cycle.get(app.extensions["store"], survey.slug)
        for draw in map(str, range(100)):
            found[arms.arms_for(stored, draw)["arm"]] = draw
    assert found.keys() == survey.by_id["arm"].labels().keys()
    return [({"arm": arm}, draw) for arm, draw in found.items()]


def check_form(app, api, form):
    start = main_of(api.public.get(f"/s/{api.slug}"))
    for own_arms, draw in arms_and_draws(app, form.survey):
        for number, level in enumerate(form.survey.levels):
            page = main_of(
                api.public.post(f"/s/{api.slug}", data={"level": level.id, "draw": draw})
            )
            if number == 0:
                form.padding(copy.copy(start), page)
            form.questions(page, number, own_arms)
    take_part(start, ".padding")
    form.levels(start)
    form.rest(Statements(start, form.language))
    Statements(main_of(api.public.get(f"/s/{api.slug}/thanks"))).assert_no_more()


def rows_of(page, heading):
    """Cut out the tables with this heading, and list each row's level and cells."""
    tables = [own.extract() for own in page.select("table") if heading in own.text]
    rows = [row for table in tables for row in table.select("tr:has(td)")]
    return [(row.th.text, [Statements(cell) for cell in row.select("td")]) for row in rows]


def first_number(cell):
    return cell.take("%(n)s")[0]["n"]


def check_words(said, form):
    """Check the sentences that the ethics pack, the results and the reports share."""
    survey = form.survey
    budgets = [level.budget for level in survey.levels]
    odds, items = math.exp(max(budgets)), [math.log(worst.of_item) for worst in form.worst]
    bounds = {
        "shift the odds about one person by at most %(a)s times": [odds],
        "A suspicion of 1 in 10 could grow to at most %(a)s in 100.": [100 * odds / (odds + 9)],
        "is so large (ε = %(a)s)": [max(budgets)],
        "is so large (up to ε = %(a)s)": [max(budgets)],
        "may fail with a chance of %(a)s (δ)": [survey.delta],
        "with δ = %(a)s": [survey.delta],
        "with ε from %(a)s to %(b)s": [min(items), max(items)],
        "Everybody had ε = %(a)s": [max(items)],
        "ε at most %(a)s": [max(budgets)],
        "ε at most the budget of their level (%(a)s to %(b)s)": [min(budgets), max(budgets)],
    }
    for message, truths in bounds.items():
        for found in said.take(message):
            for stated, truth in zip(found.values(), truths, strict=True):
                at_least(stated, truth)
    for found in said.take("the survey had %(count)s of these"):
        assert found["count"] == len(form.worst[0].people[0].items)
    said.strike(rf"Privacy budget|\(e ε \+ k − 1\)|chose one of {NUMBER} privacy levels")
    said.assert_no_more(UNKNOWN_BOUND)


def check_ethics_pack(page, form):
    survey, printed = form.survey, page.select_one(".printed").extract()
    form.levels(printed)
    form.questions(printed, max(form.offered, key=lambda own: survey.levels[own].epsilon))
    rows = rows_of(page, "The most that the odds")
    for (_, cells), level, worst in zip(rows, survey.levels, form.worst, strict=True):
        ratios = [worst.of_item, worst.of_all, math.exp(level.budget)][-len(cells) :]
        for cell, ratio in zip(cells, ratios, strict=True):
            (found,) = cell.take("ε = %(epsilon)s")
            check_shift(found | (cell.take("%(odds)s times") or [{}])[0], ratio)
    take_part(page, "code, .arms")
    for advice in take_part(page, ".note.warn"):
        for found in advice.take("add up to ε = %(a)s"):
            at_least(found["a"], math.log(max(worst.of_all for worst in form.worst)))
        for found in advice.take("is ε = %(a)s"):
            at_least(found["a"], max(level.budget for level in survey.levels))
        advice.assert_no_more("ε")
    said = Statements(page)
    for found in said.take("in at most 1 case in %(many)s"):
        assert found["many"] <= 50
    for found in said.take("group of fewer than %(count)s people"):
        assert found["count"] == (survey.smallest_group or 20)
    check_words(said, form)


def check_levels_table(page, form):
    rows = rows_of(page, "Privacy levels")
    assert len(rows) == len(form.survey.levels)
    for name, cells in rows:
        level = form.survey.level_number(name)
        if form.worst[level].people[0].items:
            at_least(first_number(cells.pop(0)), math.log(form.worst[level].of_item))
        at_least(first_number(cells[0]), form.survey.levels[level].budget)


def check_published(page, form, spent, releases):
    """`spent` is the ledger's exact part of each level's budget."""
    check_levels_table(page, form)
    rows = rows_of(page, "Share left")
    for (_, cells), level, part in zip(rows, form.survey.levels, spent, strict=True):
        budget, used, left, share = map(first_number, cells)
        assert part <= 1
        at_least(budget, level.budget)
        at_least(used + 1e-10, part * level.budget)
        if part:
            at_least((1 - part) * level.budget + 1e-10, left)
        assert left == pytest.approx((1 - part) * level.budget, rel=0.01, abs=1e-9)
        at_least(100 * (1 - part) + 1e-10, share)
        assert share == pytest.approx(100 * (1 - part), rel=0.01, abs=1e-9)
    listed = []
    for entry in page.select(".entry"):
        ends = [int(found["n"]) for found in Statements(entry.h3).take("%(n)s")]
        own = releases[ends[0] - 1 : ends[-1]]
        listed += own
        groups = [first_number(cells[1]) for _, cells in rows_of(entry, "Runs at ε")]
        for release in own:
            for stated, group in zip(groups, release.get("groups") or (), strict=True):
                at_least(stated, group["epsilon"])
        (said,) = take_part(entry, "p:-soup-contains('Charged, in ε')")
        for found, level in zip(said.take("%(n)s"), form.survey.levels, strict=True):
            at_least(found["n"] + 1e-10, sum(release["charged"][level.id] for release in own))
    assert listed == releases
    check_words(Statements(page), form)


def check_internal_report(page, form):
    check_levels_table(page, form)
    rates = take_part(page, "p:-soup-contains('the true outcome was kept')")
    for said, name in zip(rates, form.worst[0].keep_rates(), strict=True):
        (found,) = said.take("kept %(a)s to %(b)s times") or said.take("kept %(a)s times")
        chances = [worst.keep_rates()[name] for worst in form.worst]
        check_rate(found["a"], min(chances))
        check_rate(found.get("b", found["a"]), max(chances))
    check_words(Statements(page), form)


def check_documents(api, organiser, store, form, rng):
    """Collect responses, publish until the budget refuses, and check what then stands written."""
    survey = form.survey
    check_ethics_pack(main_of(organiser.client.get(f"/admin/s/{api.slug}/ethics")), form)
    for number, level in enumerate(survey.levels * 6):
        given = rng.choice(form.worst[0].people).given
        if survey.randomize_on == "server":
            api.respond(given, level.id).raise_for_status()
        else:
            report = responses.Answers(survey, given).randomize(number % len(survey.levels))
            reports = report.values(survey)
            reports |= {q.id: given[q.id] for q in survey.questions if q.plain and q.id in given}
            api.respond(None, level.id, reports=reports).raise_for_status()
    api.post("/close")
    api.post("/releases/joint", {"share": 0.3137})
    for question in rng.choices(survey.stored_questions, k=3):
        api.release(question.id, "laplace" if question.rows else "mean", 0.2871)
    key, releases = life_cycle.get(store, api.slug).key, api.results()["releases"]
    assert releases
    with store.read() as transaction:
        spent = list(map(transaction.ledger.spent(key).__getitem__, range(len(survey.levels))))
    for name in ("results", "report"):
        # This reads the English page. test_results_languages.py compares the others with it.
        with mock.patch("dpsurvey.web.results_language.own_language", return_value="en"):
            page = main_of(api.public.get(f"/s/{api.slug}/{name}"))
        check_published(page, form, spent, releases)
    check_internal_report(main_of(organiser.client.get(f"/admin/s/{api.slug}/report")), form)


def test_the_form_states_no_bound_below_the_worst_case_and_most_are_reached(app, api):
    rng, gaps, kinds = random.Random(10), [], set()
    for number in range(140):
        form = open_survey(api, random_survey(rng, slug=f"s{number}"))
        check_form(app, api, form)
        gaps += form.gaps
        kinds |= {(own.type, own.stored, own.is_follow_up) for own in form.survey.questions}
    both = (True, False)
    assert kinds >= set(itertools.product([*ANSWERS.keys() - {"number"}, "any_of"], both, both))
    assert kinds >= set(itertools.product(["number", "score"], [True], both))
    assert sum(gap < 0.0101 for gap in gaps) > 0.7 * len(gaps)


def test_no_arm_is_told_a_bound_below_its_worst_case_and_most_totals_are_reached(app, api):
    rng, reached, below_the_sum = random.Random(12), 0, 0
    for number in range(30):
        form = open_survey(api, random_survey(rng, with_arms=True, slug=f"s{number}"))
        check_form(app, api, form)
        stated = promise.Promise(form.survey, form.survey.levels[0])
        reached += stated.total_epsilon < math.log(form.worst[0].of_all) + 0.01
        below_the_sum += stated.total_epsilon < stated.randomized_items * stated.level.epsilon
    assert reached > 15 and below_the_sum > 3


def test_the_ethics_pack_and_reports_state_no_bound_below_the_worst_case(api, organiser, store):
    rng = random.Random(11)
    for number in range(11):
        settings = [{}, {"sealed": True, "smallest_group": 5}, {"plan": {"people": 300}}][
            number % 3
        ]
        survey = random_survey(rng, with_arms=number >= 9, slug=f"s{number}", **settings)
        form = open_survey(api, survey)
        check_documents(api, organiser, store, form, rng)


def reword(template, old, new):
    def plant(app, _):
        env = app.jinja_env
        source = env.loader.get_source(env, template)[0]
        assert old in source
        env.loader = ChoiceLoader([DictLoader({template: source.replace(old, new)}), env.loader])

    return plant


def replace(owner, name, value):
    return lambda _, monkeypatch: monkeypatch.setattr(owner, name, value)


_FORM, _MORE = "respondent/promises.html", "It shifts the odds by 2 at most."
FAULTS = {
    "earlier answers left out": replace(
        links, "changing_with", lambda questions, own: links.affected_by(questions, [own.id])
    ),
    "odds rounded to the nearest": replace(promise, "_round_up", round),
    "budgets rounded to the nearest": replace(formatting, "ROUND_UP", ROUND_HALF_UP),
    "what is left rounded up": replace(formatting, "ROUND_DOWN", ROUND_UP),
    "too little randomizing": replace(
        responses, "randomizer", lambda e, k: randomizer(1.02 * e, k)
    ),
    "delta halved": replace(promise.Promise, "failure_odds", 2_000_000),
    "a stray yes claimed": replace(promise.Promise, "chance_of_a_stray_yes", 1),
    "the wrong number": reword(
        _FORM, "shift(promise.level.budget)", "shift(promise.level.epsilon)"
    ),
    "a new bound on the form": reword(
        _FORM, "{% macro consent() %}", "{% macro consent() %}" + _MORE
    ),
    "a new bound in the ethics pack": reword("admin/ethics.html", "<h2>3.", _MORE + "<h2>3."),
    "a new bound in the report": reword("report.html", "</section>", _MORE + "</section>"),
}


@pytest.mark.parametrize("fault", [None, *FAULTS])
def test_a_planted_fault_is_caught(app, api, organiser, store, monkeypatch, fault):
    levels = [{"id": "u", "epsilon": 2.001, "budget": 69.71}]
    survey = Survey.parse(definition(COPIED, CAUGHT, levels=levels, delta=1e-6))

    if fault:
        FAULTS[fault](app, monkeypatch)
    form = open_survey(api, survey)

    def check():
        check_form(app, api, form)
        check_documents(api, organiser, store, form, random.Random(0))

    with pytest.raises(AssertionError) if fault else nullcontext():
        check()
